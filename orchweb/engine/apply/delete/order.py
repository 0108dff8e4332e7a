"""Which resources of one stack have to outlast which."""

from collections.abc import Callable, Iterable, Mapping
from uuid import UUID

from orchweb.engine.cycles import find_cycles
from orchweb.engine.state import ResourceState

Dependencies = dict[ResourceState, list[ResourceState]]


def dependencies_among(resources: list[ResourceState]) -> Dependencies:
    """The stored edges between resources. Those of one that was never tried bind nothing."""
    by_id = {resource.id: resource for resource in resources}
    return {
        resource: [] if resource.untried else _found((edge.on for edge in resource.edges), by_id)
        for resource in resources
    }


def former_dependencies(resources: list[ResourceState]) -> Dependencies:
    """As `dependencies_among`, with what each needed before its updates.

    A nested stack that no longer uses another may still hold a retired resource that does, and a retired
    resource may have had an id by way of one that stays. Where an update has reversed the order, the former
    one counts, since what is retired was built in that.
    """
    by_id, present = {resource.id: resource for resource in resources}, dependencies_among(resources)
    former = {
        resource: _found(map(UUID, resource.former_needs), by_id)
        for resource in resources
        if resource.former_needs is not None
    }
    if not former:
        return present
    both = present | {
        resource: list(dict.fromkeys(present[resource] + needed)) for resource, needed in former.items()
    }
    if not any(find_cycles(both)):
        return both
    dependencies = present | former
    for resource, needed, _ in list(find_cycles(dependencies)):
        dependencies[resource].remove(needed)
    return dependencies


def all_dependencies(resources: list[ResourceState]) -> Dependencies:
    """For a stack that goes whole. Where the present and the former order disagree, neither binds."""
    present = dependencies_among(resources)
    if all(resource.former_needs is None for resource in resources):
        return present
    old = former_dependencies(resources)
    if all(set(present[resource]) <= set(needed) for resource, needed in old.items()):
        return old
    return {
        resource: [
            other for other in needed if other in old[resource] or not (resource.nested and other.nested)
        ]
        for resource, needed in present.items()
    }


def reached_from(
    starts: Iterable[ResourceState],
    dependencies: Dependencies,
    leads_on: Callable[[ResourceState], bool] = bool,
) -> set[ResourceState]:
    """All that these need: directly, or by way of resources for which `leads_on` holds."""
    found: set[ResourceState] = set()
    pending = [needed for start in starts for needed in dependencies[start]]
    while pending:
        if (resource := pending.pop()) not in found:
            found.add(resource)
            pending += dependencies[resource] if leads_on(resource) else ()
    return found


def _found(ids: Iterable[UUID], by_id: Mapping[UUID, ResourceState]) -> list[ResourceState]:
    return [by_id[resource_id] for resource_id in ids if resource_id in by_id]
