"""`if`, and the operators that conditions are made of."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from orchweb.hot import codes
from orchweb.hot.evaluation.evaluator import ABSENT, Invocation, Truth
from orchweb.hot.evaluation.expressions import Expression, is_constant
from orchweb.hot.functions.declare import function, malformed
from orchweb.hot.values import Unknown, Value
from orchweb.hot.versions import NEWTON, WALLABY

_operator = partial(function, since=None, in_conditions_since=NEWTON)


def _if_shape(argument: Expression, version: str) -> None:
    count = len(argument) if isinstance(argument, list) else 0
    if count != 3 and not (count == 2 and version >= WALLABY):
        hint = f"The last can be left out from heat_template_version {WALLABY}." if count == 2 else None
        raise malformed("[condition, value if true, value if false]", hint)


@function("if", "Chooses between two values by a condition.", since=NEWTON, shape=_if_shape, lazy=True)
def if_(argument: Expression, call: Invocation) -> Value:
    condition, if_true, if_false = (*argument, ABSENT)[:3]
    truth = call.evaluation.truth(condition, call.call.source / 0)
    if not isinstance(truth, Unknown):
        call.scope.passed_over[id(call.call)] = call.call, 2 if truth else 1
        return call.evaluation.evaluate(if_true if truth else if_false)
    with call.evaluation.uncertainly():
        outcomes = [call.evaluation.evaluate(branch) for branch in (if_true, if_false)]
    optional = any(value is ABSENT or (isinstance(value, Unknown) and value.optional) for value in outcomes)
    if optional:
        return replace(truth, optional=True, identity="")
    return replace(truth, optional=False).through(truth, outcomes)


def _pair(argument: Expression, version: str) -> None:
    if not isinstance(argument, list) or len(argument) != 2:
        raise malformed("a list of two values")


@_operator("equals", "Is true if two values are equal.", shape=_pair)
def equals(argument: Value, call: Invocation) -> bool:
    left, right = argument
    if (spelt := _spelt_as(left, right) or _spelt_as(right, left)) and not _is_deliberate(call):
        message = "{function} compares text with {kind}, and they are never equal."
        hint = "Check the parameter's type, and the quotes around the other value."
        call.report(codes.NEVER_EQUAL(message, kind=spelt, hint=hint))
    return bool(left == right)


def _is_deliberate(call: Invocation) -> bool:
    """Both values are written out, or each spelling is being tried in turn."""
    callers = call.evaluation.callers
    return is_constant(call.call.argument) or any(caller.function.name == "or" for caller in callers)


def _spelt_as(text: Value, scalar: Value) -> str | None:
    """The kind of `scalar`, if `text` only spells a value of that kind."""
    if not isinstance(text, str) or not isinstance(scalar, int | float):
        return None
    if isinstance(scalar, bool):
        return "a boolean" if text.lower() in ("true", "false") else None
    return "a number" if text.removeprefix("-").replace(".", "", 1).isdecimal() else None


def _condition(argument: Expression, version: str) -> None:
    if argument is None:
        raise malformed("a condition")


@_operator("not", "Is true if a condition is false.", shape=_condition, lazy=True)
def not_(argument: Expression, call: Invocation) -> Truth:
    truth = call.evaluation.truth(argument, call.call.source)
    return truth.through("not", truth) if isinstance(truth, Unknown) else not truth


def _conditions(argument: Expression, version: str) -> None:
    if not isinstance(argument, list) or len(argument) < 2:
        raise malformed("a list of two or more conditions")


@_operator("and", "Is true if every condition is.", shape=_conditions, lazy=True)
def and_(argument: Expression, call: Invocation) -> Truth:
    return _first(False, argument, call)


@_operator("or", "Is true if any condition is.", shape=_conditions, lazy=True)
def or_(argument: Expression, call: Invocation) -> Truth:
    return _first(True, argument, call)


def _first(deciding: bool, conditions: list[Expression], call: Invocation) -> Truth:
    """Every operand is evaluated, but those after the deciding one are not looked up as names."""
    evaluation, source = call.evaluation, call.call.source
    operands = [evaluation.value(condition, source / index) for index, condition in enumerate(conditions)]
    result: Truth = not deciding
    for index, operand in enumerate(operands):
        with evaluation.uncertainly() if isinstance(result, Unknown) else nullcontext():
            truth = evaluation.truth(operand, source / index)
        if truth is deciding:
            return deciding
        if isinstance(truth, Unknown):
            result = truth.through(deciding, result, truth)
    return result
