"""Which resources of one stack have to outlast which."""

from collections.abc import Callable, Iterable, Mapping
from graphlib import TopologicalSorter
from uuid import UUID

from orchweb.engine.cycles import find_cycles
from orchweb.engine.state import ResourceState
from orchweb.hot.values import leaves
from orchweb.resources.resource import FORMER_PLACES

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
    return _without_cycles(present | former)


def _without_cycles(dependencies: Dependencies) -> Dependencies:
    kept = {resource: list(needed) for resource, needed in dependencies.items()}
    for resource, needed, _ in find_cycles(dependencies):
        kept[resource].remove(needed)
    return kept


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


def after_moves(dependencies: Dependencies, goes: Callable[[ResourceState], bool]) -> Dependencies:
    """Until an update has completed, the edges that moves leave between stacks can be wrong.

    So where one resource that `goes` has the id of another in its properties, that has the last word.
    """
    inside = [(inner, resource) for resource in dependencies for inner in resource.walk()]
    if not any(FORMER_PLACES in inner.data for inner, _ in inside):
        return dependencies
    going = [
        (inner, resource) for inner, resource in inside if inner.resource_type.calls_cloud and goes(inner)
    ]
    holders = {inner.physical_id: resource for inner, resource in going if not inner.resource_type.is_link}
    sure: Dependencies = {resource: [] for resource in dependencies}
    for inner, user in going:
        for used in (
            holders.get(leaf) for leaf in leaves(inner.properties) if leaf and isinstance(leaf, str)
        ):
            sure[user] += [used] if used and used is not user and used not in sure[user] else []
    sure = _without_cycles(sure)
    both = {
        resource: list(dict.fromkeys(sure[resource] + needed)) for resource, needed in dependencies.items()
    }
    if not any(find_cycles(both)):
        return both
    rank = {resource: place for place, resource in enumerate(_needs_first(sure, dependencies))}
    return {user: [used for used in needed if rank[used] < rank[user]] for user, needed in both.items()}


def _needs_first(sure: Dependencies, usual: Dependencies) -> Iterable[ResourceState]:
    """The `usual` order, but that what a resource is `sure` to need is brought forward."""
    placed: dict[ResourceState, None] = {}
    for resource in TopologicalSorter(_without_cycles(usual)).static_order():
        pending = [resource]
        while pending:
            if lacking := [used for used in sure[pending[-1]] if used not in placed]:
                pending += lacking
            else:
                placed[pending.pop()] = None
    return placed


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
