"""The failures and the mocks that a rehearsal is asked to stage, and the values that it makes up."""

from collections.abc import Collection, Iterable, Mapping

from orchweb.engine.diagnose import diagnose, unlocated
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property, Schema
from orchweb.hot.values import Value, Why, is_unknown
from orchweb.resources.base import NestingType
from orchweb.resources.resource import MOCKED
from orchweb.resources.stand_ins.made_up import made_up


def staged_failure(address: Address) -> Problem:
    return codes.STAGED_FAILURE("The rehearsal was asked to make {name} fail.", name=str(address))


def staged_failures(planned: StackState, addresses: Collection[str]) -> list[Diagnostic]:
    doomed = (state for state in planned.walk() if str(state.address) in addresses and not state.is_retired)
    return [diagnose(staged_failure(resource.address), resource.stack, resource) for resource in doomed]


def misaddressed(planned: StackState, addresses: Iterable[str]) -> list[Diagnostic]:
    """An address passes if it lies in a group whose members only the run will tell."""
    resources = [resource for resource in planned.walk() if resource not in resource.stack.retired]
    known = [str(resource.address) for resource in resources]
    unopened = tuple(
        f"{resource.address}."
        for resource in resources
        if isinstance(resource.resource_type, NestingType) and not resource.nested
    )
    unknown = (address for address in addresses if address not in known and not address.startswith(unopened))
    message = "There is no resource {name} to fail."
    return [
        unlocated(
            codes.UNKNOWN_RESOURCE(message, name=name, hint=suggest(name, known, "resources")), path="fail"
        )
        for name in unknown
    ]


def mock(resource: ResourceState, mocks: Mapping[str, Mapping[str, Value]]) -> None:
    """Give a resource the mocks of its family, and over those its own."""
    resource.data.pop(MOCKED, None)
    names = (resource.membership[0] or "", str(resource.address)) if mocks else ()
    if given := [mocks[name] for name in names if name in mocks]:
        resource.data[MOCKED] = {**given[0], **given[-1]}


def heard(entries: Value, schema: Schema | None, seed: str) -> Value:
    """Put a value of a fitting form in the place of each that a server would have sent."""
    return _heard(entries, Property("map", keys=schema), "", seed)


def _heard(value: Value, rule: Property | None, name: str, seed: str) -> Value:
    if is_unknown(value, Why.UNHEARD):
        value_type = rule.type if rule else "string"
        return made_up(name, "integer" if value_type == "number" else value_type, f"{seed}.{name}")
    if isinstance(value, dict):
        rules = (rule and rule.keys) or {}
        return {key: _heard(item, rules.get(key), key, seed) for key, item in value.items()}
    if isinstance(value, list):
        return [
            _heard(item, rule and rule.items, name, f"{seed}.{index}") for index, item in enumerate(value)
        ]
    return value
