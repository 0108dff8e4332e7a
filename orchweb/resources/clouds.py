"""Turns what a cloud says into problems at the property that is to blame."""

from orchweb.cloud.protocol import Cloud, Kind, UnknownNameError
from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError, suggest
from orchweb.hot.values import Secret, Value, reveal
from orchweb.resources.resource import Resource

CONSTRAINT_KINDS = {"nova.flavor": Kind.FLAVOR, "glance.image": Kind.IMAGE, "nova.keypair": Kind.KEY_PAIR}


def resolve(cloud: Cloud, kind: Kind, resource: Resource, name: str) -> str | None:
    """The id of the object that the property `name` names, if it names one."""
    value = resource.properties[name]
    try:
        return cloud.resolve(kind, reveal(value)) if reveal(value) else None
    except UnknownNameError as error:
        raise ProblemError(_unknown(error, value).inside("properties", name)) from None


def look_up(cloud: Cloud, constraint: str, name: str) -> Problem | None:
    """Check a custom constraint that needs a cloud. One about objects that it does not model passes."""
    try:
        if name and constraint in CONSTRAINT_KINDS:
            cloud.resolve(CONSTRAINT_KINDS[constraint], name)
    except UnknownNameError as error:
        return _unknown(error, name)
    return None


def _unknown(error: UnknownNameError, value: Value) -> Problem:
    hint = None if isinstance(value, Secret) else suggest(error.name, error.known, f"{error.kind}s")
    return codes.UNKNOWN_OBJECT(
        "The cloud has no {kind} {value}.", kind=str(error.kind), value=value, hint=hint
    )
