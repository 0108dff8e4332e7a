"""Unquoted words that YAML 1.1 reads as numbers or booleans, and that are then used as different text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import yaml

from orchweb.hot import codes
from orchweb.hot.expressions import Call, Expression, outer_calls
from orchweb.hot.lints.walk import inside, parts, values_of
from orchweb.hot.places import Place
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value

if TYPE_CHECKING:
    from orchweb.hot.parameter_declarations import Parameter
    from orchweb.hot.schema import Property
    from orchweb.hot.template import Template


def as_text(value: Value, place: Place, *, hidden: bool = False) -> Iterator[Problem]:
    """Check a value that is about to become text. That `true` becomes `True` surprises nobody."""
    if not isinstance(value, int | float) or place.document.reconstructed:
        return
    if isinstance(node := place.node, yaml.ScalarNode) and node.value.lower() != str(value).lower():
        yield surprise(node.value, str(value), place, hidden=hidden)


def surprise(written: str, text: str, place: Place, *, hidden: bool = False) -> Problem:
    hint = "Put quotes around it to keep it as it is written."
    if hidden:
        message = "YAML reads this as a number or a boolean, which changes its text."
        return codes.YAML_SURPRISE(message, at=place, hint=hint)
    kind = "a boolean" if text.lower() in ("true", "false") else "a number"
    message = 'YAML reads {written} as {kind}, so the text becomes "{text}".'
    return codes.YAML_SURPRISE(message, written=written, kind=kind, text=text, at=place, hint=hint)


def lint_parameter_value(
    parameter: "Parameter", value: Value, place: Place, hidden: bool
) -> Iterator[Problem]:
    if parameter.type == "string":
        yield from as_text(value, place, hidden=hidden)
    elif parameter.type == "comma_delimited_list" and isinstance(value, list):
        for item, at in inside(value, place):
            yield from as_text(item, at, hidden=hidden)


def lint_property(expected: "Property", value: Expression, place: Place) -> Iterator[Problem]:
    if expected.type == "string":
        yield from as_text(value, place)
    elif (expected.keys or expected.items) and not isinstance(value, Call):
        for item, at in inside(value, place):
            if inner := expected.items or (expected.keys or {}).get(str(at.path[-1])):
                yield from lint_property(inner, item, at)


def lint_scalars(template: "Template") -> Iterator[Problem]:
    """The choices of text parameters, and what `str_replace` inserts."""
    if template.place.document.reconstructed:
        return  # How its words were written has been lost.
    for parameter in template.parameters.values():
        if parameter.type == "string" and parameter.constraints:
            written = template.place.document.data["parameters"][parameter.name]["constraints"]
            for choice, at in parts(written, parameter.place / "constraints"):
                if at.path[-2] == "allowed_values":
                    yield from as_text(choice, at, hidden=parameter.hidden)
    for expression, _ in values_of(template):
        yield from _inserted(expression)


def _inserted(expression: Expression) -> Iterator[Problem]:
    for call in outer_calls(expression):
        if call.function.name.startswith("str_replace") and isinstance(call.argument, dict):
            for value, at in inside(call.argument.get("params"), call.place / "params"):
                yield from as_text(value, at)
        yield from _inserted(call.argument)
