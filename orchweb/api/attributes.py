"""The attributes of resources, from what is stored."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from orchweb.engine.state import ResourceState
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value, settled
from orchweb.resources.base import NestingType
from orchweb.resources.catalogue import stored_type
from orchweb.stacks.models import Resource
from orchweb.stacks.storage import rows


def attributes_of(resources: Sequence[Resource], extra: Sequence[str] = ()) -> dict[UUID, dict[str, Value]]:
    """The resources share a root. The attributes of a nested stack or a group lie in what is under it."""
    types = {resource.pk: stored_type(resource.kind) for resource in resources}
    found = {
        resource.pk: dict.fromkeys([*types[resource.pk].attributes, *extra]) | resource.attributes
        for resource in resources
    }
    if nesting := {pk for pk, resource_type in types.items() if isinstance(resource_type, NestingType)}:
        for state in rows.load_state(resources[0].root_id).walk():
            if state.id in nesting:
                names = [*found[state.id], *state.resource_type.attribute_names(state)]
                found[state.id] = {name: _attribute(state, name) for name in names}
    return found


def _attribute(state: ResourceState, name: str) -> Value:
    with suppress(ProblemError):
        return settled(state.attribute(name, Selector()))
    return None
