"""Holds both branches of each `if` in a resource's properties to the schema of the place where it stands."""

from collections.abc import Iterator
from dataclasses import replace

from orchweb.hot.constraints import Checking
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.evaluation.expressions import Call, Entries, Expression, Items
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Conformance, Property
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import Unknown

Alternative = tuple[Expression, SourceRef, Property, Path]
"""A branch, where it is written, what it has to be, and the path of the property that it gives."""


def lint_alternatives(
    definition: ResourceDefinition, expected: Property, scope: Scope, checking: Checking
) -> Iterator[Problem]:
    whole = _alternatives(definition.properties, expected, ("properties",), scope)
    for branch, source, schema, path in whole:
        if (value := Evaluation(scope).value(branch, source)) not in (
            None,
            "",
            0,
            [],
            {},
        ):  # Those mean none.
            conformance = Conformance(definition.shown_type, checking)
            conformance.value(schema, value, path)
            for problem in conformance.problems:
                yield replace(problem, path=problem.path[len(path) :]).under(source)


def _alternatives(part: Expression, expected: Property, path: Path, scope: Scope) -> Iterator[Alternative]:
    if isinstance(part, Call) and part.function.name == "if" and not part.problem:
        truth = Evaluation(scope).truth(part.argument[0], part.source / 0)
        for index, branch in enumerate(part.argument[1:], 1):
            if isinstance(truth, Unknown) or truth is (index == 1):
                yield branch, part.source / index, expected, path
                yield from _alternatives(branch, expected, path, scope)
    elif isinstance(part, Entries) and expected.keys:
        for name in (name for name in part if name in expected.keys):
            yield from _alternatives(part[name], expected.keys[name], (*path, name), scope)
    elif isinstance(part, Items) and expected.items:
        for index, item in enumerate(part):
            yield from _alternatives(item, expected.items, (*path, index), scope)
