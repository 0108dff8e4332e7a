"""Visits the parts of a template as they are written, whether or not they would be evaluated."""

from collections.abc import Iterator

from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.template.reader import Template

Part = tuple[Expression, SourceRef]


def values_of(template: Template) -> Iterator[Part]:
    """The expressions that give values, as opposed to conditions."""
    for resource in template.resources.values():
        for key in ("properties", "metadata", "update_policy", "deletion_policy", "external_id"):
            if expression := getattr(resource, key):
                yield expression, resource.source / key
    for output in template.outputs.values():
        yield output.value, output.source / "value"


def inside(expression: Expression, source: SourceRef) -> Iterator[Part]:
    """The parts one level down."""
    if isinstance(expression, Call):
        yield expression.argument, expression.source
    elif isinstance(expression, dict | list):
        steps = expression.items() if isinstance(expression, dict) else enumerate(expression)
        yield from ((part, source / step) for step, part in steps)


def parts(expression: Expression, source: SourceRef) -> Iterator[Part]:
    """The expression, and its parts at any depth."""
    pending = [(expression, source)]
    while pending:
        yield (part := pending.pop())
        pending += inside(*part)
