"""Holds both branches of each undecided `if` in a resource's properties to the schema of its place."""

from collections.abc import Iterator

from msgspec.structs import replace

from orchweb.hot.constraints import Checking
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.evaluation.expressions import Call, Entries, Expression, Items, outer_calls
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Conformance, Property, Schema
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import Unknown

Alternative = tuple[Expression, SourceRef, Property, Path]
"""A branch, where it is written, what it has to be, and the path of the property that it gives."""
_NONE: tuple[object, ...] = (None, "", 0, [], {})
"""What authors write for the branch in which a property is not wanted."""


def lint_alternatives(definition: ResourceDefinition, schema: Schema, scope: Scope) -> Iterator[Problem]:
    if all(call.function.name != "if" for call in outer_calls(definition.properties)):
        return
    whole, checking = Property("map", keys=schema), Checking(scope.files.limits)
    for branch, source, expected, path in _alternatives(definition.properties, whole, ("properties",), scope):
        if (value := Evaluation(scope).value(branch, source)) not in _NONE:
            conformance = Conformance(definition.shown_type, checking)
            conformance.value(expected, value, path)
            for problem in conformance.problems:
                yield replace(problem, path=problem.path[len(path) :]).under(source)


def _alternatives(part: Expression, expected: Property, path: Path, scope: Scope) -> Iterator[Alternative]:
    if isinstance(part, Call) and part.function.name == "if" and not part.problem:
        truth = Evaluation(scope).truth(part.argument[0], part.source / 0)
        for index, branch in enumerate(part.argument[1:], 1):
            if isinstance(truth, Unknown):
                yield branch, part.source / index, expected, path
            if isinstance(truth, Unknown) or truth is (index == 1):
                yield from _alternatives(branch, expected, path, scope)
    elif isinstance(part, Entries) and expected.keys:
        for name in (name for name in part if name in expected.keys):
            yield from _alternatives(part[name], expected.keys[name], (*path, name), scope)
    elif isinstance(part, Items) and expected.items:
        for index, item in enumerate(part):
            yield from _alternatives(item, expected.items, (*path, index), scope)
