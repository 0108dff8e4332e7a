"""Properties that exclude each other, where the type cannot tell because their values are unknown.

An unknown may turn out empty, which means not given. One that is sure to be set is given an example value
here, and the type's own checks are asked again.
"""

from collections.abc import Iterable, Iterator

from orchweb.hot import codes
from orchweb.hot.constraints import Custom
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Unknown, Value, Why
from orchweb.resources import fields
from orchweb.resources.cloud_types.base import CloudType
from orchweb.resources.resource import Resource
from orchweb.resources.survey import Findings, Survey

Examples = dict[Path, tuple[Value, Value]]
"""Two unlike values for each property. What is wrong with both does not depend on the value."""
_IDS = ("00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002")
_FORMATS = {"ip_addr": ("192.0.2.9", "2001:db8::9"), "net_cidr": ("192.0.2.0/24", "2001:db8::/64")}


def review(survey: Survey) -> Findings:
    for resource in survey.samples():
        if not isinstance(resource_type := resource.resource_type, CloudType):
            continue
        examples = dict(_examples(resource_type, resource))
        if examples and _conflicts(resource_type, resource, examples):  # Tracing values costs more than this.
            sure = {path: pair for path, pair in examples.items() if _is_sure(survey, resource, path)}
            yield from ((resource, problem) for problem in _conflicts(resource_type, resource, sure))


def _examples(resource_type: CloudType, resource: Resource) -> Iterator[tuple[Path, tuple[Value, Value]]]:
    for path, field, value in fields.walk(resource_type.properties, resource.properties, ()):
        if isinstance(value, Unknown) and value.reason is not Why.BROKEN and (pair := _pair_for(field)):
            yield path, pair


def _pair_for(field: Property) -> tuple[Value, Value] | None:
    if isinstance(field, fields.Field) and field.names:
        return _IDS
    if field.items and (pair := _pair_for(field.items)):
        return [pair[0]], [pair[1]]
    forms = (constraint.name for constraint in field.constraints if isinstance(constraint, Custom))
    return _FORMATS.get(next(forms, ""))


def _is_sure(survey: Survey, resource: Resource, path: Path) -> bool:
    origin = survey.origin(resource, path)
    return (
        isinstance(origin.resource_type, CloudType) if origin else survey.is_awaited_parameter(resource, path)
    )


def _conflicts(resource_type: CloudType, resource: Resource, examples: Examples) -> list[Problem]:
    def problems(chosen: Iterable[tuple[Path, Value]]) -> dict[tuple[Path, str], Problem]:
        schema, properties = resource_type.properties, resource.properties
        for path, value in chosen:
            properties = _with(properties, path, value)
        found = [
            *fields.mistakes(resource_type.name, schema, properties),
            *resource_type.check_values(fields.canonical(schema, properties, {})),
        ]
        relevant = (codes.CONSTRAINT, codes.MISSING_PROPERTY)
        return {(problem.path, problem.message): problem for problem in found if problem.code in relevant}

    if not (first := problems((path, pair[0]) for path, pair in examples.items())):
        return []
    second = problems((path, pair[1]) for path, pair in examples.items())
    reported = {path for path, _ in problems(())}
    return [problem for key, problem in first.items() if key in second and problem.path not in reported]


def _with(holder: Value, path: Path, value: Value) -> Value:
    if not path:
        return value
    copy = holder.copy()
    copy[path[0]] = _with(copy[path[0]], path[1:], value)
    return copy
