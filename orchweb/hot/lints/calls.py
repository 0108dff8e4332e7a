"""Maps that were meant as function calls, and that Heat takes as plain data."""

import hashlib
import re
from collections.abc import Iterator

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import NO_EXTRAS, Correction, Extras
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.diagnostics.spelling import Typos, is_slip
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.functions import FUNCTIONS, function_of
from orchweb.hot.lints.walk import values_of
from orchweb.hot.problems import Problem
from orchweb.hot.template.expression_parser import is_recognised
from orchweb.hot.template.reader import Template
from orchweb.hot.values import BROKEN, Value

_TYPOS = Typos(name for name in FUNCTIONS if name.islower())
_GUESSES = {
    "get_parameter": "get_param",
    "get_attribute": "get_attr",
    "get_attrib": "get_attr",
    "get_res": "get_resource",
    "str_join": "list_join",
    "string_replace": "str_replace",
}
_SEARCHED = (dict, list, Call)
_OPERATORS = ("equals", "not", "and", "or", "contains", "get_param")


def lint_calls(template: Template) -> Iterator[Problem]:
    values, conditions = _CallSearch(template, in_condition=False), _CallSearch(template, in_condition=True)
    for part in values_of(template):
        yield from values.within(*part)
    for part in template.conditions.values():
        yield from conditions.within(*part)
    for resource in template.resources.values():
        if resource.condition is not True:
            yield from conditions.within(resource.condition, resource.source / "condition")
    for output in template.outputs.values():
        yield from conditions.within(output.condition, output.source / "condition")
    for parameter in template.parameters.values():
        yield from lint_setting(parameter.default, parameter.source / "default")


def lint_setting(value: Value, source: SourceRef) -> Iterator[Problem]:
    """A parameter's default, or its value in an environment."""
    if (name := function_of(value)) and "_" in name:
        hint = "Functions work only in resources, outputs and conditions."
        yield _as_data(name, "is not evaluated in a parameter's value", source, hint)


def _as_data(key: str, reason: str, source: SourceRef, hint: str, extras: Extras = NO_EXTRAS) -> Problem:
    message = "{name} {reason}, so this map is taken as plain data."
    return codes.FUNCTION_AS_DATA(message, name=key, reason=reason, at=source / key, hint=hint, extras=extras)


class _CallSearch(Struct, frozen=True):
    template: Template
    in_condition: bool

    def within(self, expression: Expression, source: SourceRef) -> list[Problem]:
        found: list[Problem] = []
        if expression is BROKEN:  # The reader refused it as no call, and this may say why.
            expression = Selector(source.path).select(source.document.data)
        self._visit(expression, source.path, found)
        return found

    def _visit(self, expression: Expression, path: Path, found: list[Problem]) -> None:
        while isinstance(expression, Call):
            expression, path = expression.argument, expression.source.path
        if isinstance(expression, dict):
            if "heat_template_version" in expression:
                return  # The map is a template for some other stack.
            if len(expression) == 1 or not FUNCTIONS.keys().isdisjoint(expression):
                source = SourceRef(self.template.source.document, path)
                for key in expression:
                    if problem := self._check(key, expression, source):
                        found.append(problem)
                        return  # What is inside would be read differently once this is mended.
        elif not isinstance(expression, list):
            return
        for step, part in expression.items() if isinstance(expression, dict) else enumerate(expression):
            if isinstance(part, _SEARCHED):
                is_condition = step == 0 and path[-1:] == ("if",)
                search = _CallSearch(self.template, in_condition=True) if is_condition else self
                search._visit(part, (*path, step), found)

    def _check(self, key: str, entries: dict[str, Value], source: SourceRef) -> Problem | None:
        argument = entries[key]
        if key not in FUNCTIONS:
            return self._mistyped(key, argument, source) if len(entries) == 1 else None
        function = FUNCTIONS[key]
        if not self._fits(key, argument):
            return None
        if len(entries) > 1:
            neighbour = next(name for name in entries if name != key)
            if entries[neighbour] is None:
                hint = f"Put several arguments in brackets: {key}: [first, second]"
            else:
                hint = f"A call must be the only key of its map. Check the indentation of {neighbour}."
            return _as_data(key, f"has the key {neighbour} beside it", source, hint)
        if is_recognised(function, self.template.version, condition=self.in_condition):
            return None
        if function.since is None:
            hint = "To get its result as a value, write if: [the condition, true, false]"
            return _as_data(key, "works only in a condition", source, hint)
        hint = f"This template's version is {self.template.version}. Raise it to {function.since} or later."
        extras = Extras(since=function.since)
        return _as_data(key, f"needs heat_template_version {function.since}", source, hint, extras)

    def _mistyped(self, key: str, argument: Expression, source: SourceRef) -> Problem | None:
        if key.startswith("Fn::"):
            return _as_data(key, "belongs to CloudFormation", source, "Use one of HOT's own functions.")
        if argument is None and (word := re.split("[: ]", key)[0]) in FUNCTIONS and "_" in word:
            return _as_data(key, "is one long key", source, f"Put a colon and a space after {word}.")
        name = _GUESSES.get(key) or _TYPOS.meant(key)
        if name and self._fits(name, argument) and (FUNCTIONS[name].since or self.in_condition):
            correction = Correction(key, name, is_key=True, certain="_" in name and is_slip(key, name))
            hint = f"Did you mean {name}?"
            return _as_data(key, "is not a function", source, hint, Extras(correction=correction))
        return None

    def _fits(self, name: str, argument: Expression) -> bool:
        """A name that is also an ordinary word counts only with an argument in the function's own form."""
        match name, argument:
            case ("repeat", {"for_each": _}) | ("yaql", {"expression": _}):
                return True
            case ("equals", [_, _]) | ("filter", [list(), _]) | ("contains", [_, list() | Call()]):
                return True
            case "if", [condition, _, *rest]:
                return len(rest) < 2 and (isinstance(condition, str) or self._is_condition(condition))
            case "digest", [str() as algorithm, _]:
                return algorithm.lower() in hashlib.algorithms_guaranteed
            case "not", _:
                return self._is_condition(argument)
            case "and" | "or", [_, _, *_]:
                return all(map(self._is_condition, argument))
        return "_" in name or name.startswith("Fn::")

    def _is_condition(self, operand: Expression) -> bool:
        if isinstance(operand, dict):
            name = function_of(operand)
            return name in _OPERATORS and self._fits(name, operand[name])
        return isinstance(operand, Call) or (isinstance(operand, str) and operand in self.template.conditions)
