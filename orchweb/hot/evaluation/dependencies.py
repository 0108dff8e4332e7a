"""Finds the resources that an expression refers to."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.evaluation.expressions import Call, Expression, is_constant, outer_calls
from orchweb.hot.values import reveal


class Reference(Struct, frozen=True):
    resource: str
    how: str
    """The function or key that makes the reference."""
    source: SourceRef
    steps: Sequence[Expression] = ()
    """For `get_attr`: the attribute and the path into it."""


def references(expression: Expression, scope: Scope, *, every_branch: bool = False) -> Iterator[Reference]:
    """The references that are sure to be evaluated. Mistakes in them are left for evaluation to report."""
    for call in outer_calls(expression):
        if call.problem:
            continue
        argument = call.argument if every_branch else _reached_argument(call, scope)
        if not is_constant(argument):
            yield from references(argument, scope, every_branch=every_branch)
        if call.function.name == "Ref" and scope.has_resource(call.argument):
            yield Reference(call.argument, "Ref", call.source)
        elif call.function.name in ("get_attr", "get_resource"):
            target = call.argument[0] if call.function.name == "get_attr" else call.argument
            if isinstance(name := reveal(Evaluation(scope).value(target, call.source)), str):
                steps = call.argument[1:] if call.function.name == "get_attr" else ()
                yield Reference(name, call.function.name, call.source, steps)


def _reached_argument(call: Call, scope: Scope) -> Expression:
    if call.function.name != "if":
        return call.argument
    condition, if_true, if_false = (*call.argument, None)[:3]
    truth = Evaluation(scope).truth(condition, call.source)
    return (if_true if truth else if_false) if isinstance(truth, bool) else None
