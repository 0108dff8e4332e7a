"""A group's `%index%`, where it is not yet replaced, or never will be.

A group replaces it in the values of its members' properties, after the functions there have run.
"""

from collections.abc import Iterator
from itertools import pairwise

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.expressions import INDEX, MEMBER, Call, Expression, outer_calls, variables_at
from orchweb.hot.lints.walk import inside, parts, values_of
from orchweb.hot.problems import Problem
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Secret, Value

_READERS = ("get_param", "get_attr", "get_resource", "get_file", "digest", "equals", "contains")
"""The functions that look at their argument's text, where others pass it on."""


def lint_index(template: Template) -> Iterator[Problem]:
    for expression, source in values_of(template):
        if isinstance(expression, dict) and isinstance(member := expression.get(MEMBER), dict):
            yield from _too_early(member)
            yield from _too_late(member, source / MEMBER)


def _too_early(member: Expression) -> Iterator[Problem]:
    for call in outer_calls(member):
        if call.function.name in _READERS:
            yield from _read_by(call)
        else:
            yield from _too_early(call.argument)


def _read_by(call: Call) -> Iterator[Problem]:
    variables = variables_at(call.source)
    for text, at in parts(call.argument, call.source):
        if variable := _used(text, variables):
            message = "{function} runs before {name} is replaced, and so sees that very text."
            hint = f"Pass {variable} to a nested template as a property, and call the function there."
            function = call.function.name
            yield codes.INDEX_NOT_REPLACED(message, function=function, name=variable, at=at, hint=hint)


def _too_late(part: Expression, source: SourceRef) -> Iterator[Problem]:
    """The keys in a call's argument are mostly placeholders, so calls are left alone."""
    for item, at in () if isinstance(part, Call) else inside(part, source):
        variables = variables_at(at)
        if variable := _used(at.path[-1], variables):
            hint = "Build the map in a nested template, from the index as a value."
            yield _never(variable, "a key", at, hint)
        # An outer group sees the whole of an inner one as properties.
        own = set(variables[-1:]) - set(variables[:-1])
        if (MEMBER, "metadata") in pairwise(at.path) and (variable := _used(item, own)):
            hint = "Pass it as a property to a nested template that sets the metadata."
            yield _never(variable, "metadata", at, hint)
        yield from _too_late(item, at)


def _used(text: Value, variables: list[str] | set[str]) -> str | None:
    return next((variable for variable in variables if isinstance(text, str) and variable in text), None)


def _never(variable: str, where: str, source: SourceRef, hint: str) -> Problem:
    message = "{name} is never replaced in {where}."
    return codes.INDEX_NOT_REPLACED(message, name=variable, where=where, at=source, hint=hint)


def indexed_texts(value: Value) -> set[str]:
    """The texts in an evaluated value that still hold `%index%`."""
    if isinstance(value, Secret):
        return indexed_texts(value.value)
    if isinstance(value, list | dict):
        return set().union(*map(indexed_texts, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, str) and INDEX in value else set()


def left_over(properties: Expression, source: SourceRef) -> Iterator[Problem]:
    """Where `%index%` is written, in properties that turned out to keep it."""
    for text, at in parts(properties, source):
        if _used(text, [INDEX]):
            hint = "Only a ResourceGroup replaces it, in resource_def. From there, pass it on as a property."
            yield _never(INDEX, "this resource", at, hint)
