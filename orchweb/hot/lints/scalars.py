"""Unquoted words that YAML 1.1 reads as numbers or booleans, and that are then used as different text."""

from collections.abc import Iterator

import yaml

from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.expressions import Call, Expression, outer_calls
from orchweb.hot.lints.walk import inside, parts, values_of
from orchweb.hot.loading.builder import surprise
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.template.parameters import Parameter
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Value


def as_text(value: Value, source: SourceRef, *, hidden: bool = False) -> Iterator[Problem]:
    """Check a value that is about to become text. That `true` becomes `True` surprises nobody."""
    if not isinstance(value, int | float) or source.document.reconstructed:
        return
    if isinstance(node := source.node, yaml.ScalarNode) and node.value.lower() != str(value).lower():
        yield surprise(node.value, str(value), source, hidden=hidden)


def lint_parameter_value(
    parameter: Parameter, value: Value, source: SourceRef, hidden: bool
) -> Iterator[Problem]:
    if parameter.type == "string":
        yield from as_text(value, source, hidden=hidden)
    elif parameter.type == "comma_delimited_list" and isinstance(value, list):
        for item, at in inside(value, source):
            yield from as_text(item, at, hidden=hidden)


def lint_property(expected: Property, value: Expression, source: SourceRef) -> Iterator[Problem]:
    if expected.type == "string":
        yield from as_text(value, source)
    elif (expected.keys or expected.items) and not isinstance(value, Call):
        for item, at in inside(value, source):
            if inner := expected.items or (expected.keys or {}).get(str(at.path[-1])):
                yield from lint_property(inner, item, at)


def lint_scalars(template: Template) -> Iterator[Problem]:
    """The choices of text parameters, and what `str_replace` inserts."""
    if template.source.document.reconstructed:
        return  # How its words were written has been lost.
    for parameter in template.parameters.values():
        if parameter.type == "string" and parameter.constraints:
            written = template.source.document.data["parameters"][parameter.name]["constraints"]
            for choice, at in parts(written, parameter.source / "constraints"):
                if at.path[-2] == "allowed_values":
                    yield from as_text(choice, at, hidden=parameter.hidden)
    for expression, _ in values_of(template):
        yield from _inserted(expression)


def _inserted(expression: Expression) -> Iterator[Problem]:
    for call in outer_calls(expression):
        if call.function.name.startswith("str_replace") and isinstance(call.argument, dict):
            for value, at in inside(call.argument.get("params"), call.source / "params"):
                yield from as_text(value, at)
        yield from _inserted(call.argument)
