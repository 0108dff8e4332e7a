"""What a Heat holds, as the state from which a plan starts."""

from collections.abc import Callable, Iterator, Mapping
from uuid import uuid4

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat.inspection.reading import Json, Reading, Record, entries, items
from orchweb.heat.inspection.sources.deployed import Deployed, with_operator_templates
from orchweb.heat.inspection.state import HeatResource, HeatStack, OutdatedTest
from orchweb.heat.inspection.tree import RebuiltTree
from orchweb.hot.diagnostics.spelling import bounded_spelling
from orchweb.hot.limits import Limits
from orchweb.resources.heat.resource_group import ResourceGroup

_REBUILDS = (Action.UPDATE, Action.ROLLBACK, Action.RESTORE)
_READ_ANEW = {
    "OS::Cinder::Volume": ("status", "attachments", "attachments_list"),
    "OS::Neutron::FloatingIP": ("fixed_ip_address", "port_id"),
    "OS::Octavia::Pool": ("members",),
    "OS::Heat::WaitCondition": ("data",),
    "AWS::CloudFormation::WaitCondition": ("Data",),
}
"""Heat caches most attributes until their resource is updated. Any update reads these again."""


def rebuild(
    reading: Reading,
    limits: Limits,
    names: Mapping[str, str] | None = None,
    sources: tuple[Blueprint, Callable[[str, str], str]] | None = None,
    is_outdated: OutdatedTest | None = None,
) -> RebuiltTree:
    """`names` are what to call Heat's files, unless there are `sources` as `deployed_sources` gives them.

    A resource that was replaced and still exists is retired.
    """
    names = names or {}
    blueprint, spell = sources or (
        Deployed(reading, limits).blueprint(names),
        lambda file, key: names.get(key, key),
    )
    blueprint = with_operator_templates(blueprint, reading)
    newest_first = sorted(map(Record.of, reading.resources), key=lambda record: str(record.created_at))[::-1]
    reading = replace(reading, resources=[_without_raw_addresses(record.body) for record in newest_first])
    with bounded_spelling():
        rebuilt = RebuiltTree(
            reading,
            blueprint,
            blueprint.bundle(limits),
            uuid4(),
            spell,
            comparable=True,
            is_outdated=is_outdated,
        )
    seen = set()
    for record in newest_first:
        if (key := (record.stack_id, record.name)) in seen and (stack := rebuilt.stacks.get(record.stack_id)):
            _retire_namesake(stack, record)
        seen.add(key)
    for state in rebuilt.root.walk():
        state.served = bool(state.physical_id) and (state.action, state.status) != (
            Action.CREATE,
            Status.FAILED,
        )
        if isinstance(state, HeatResource):
            state.is_outdated = None
        if isinstance(state.resource_type, ResourceGroup) and state.nested:
            _learn_removed(state, state.nested)
    return rebuilt


def outdated_in(reading: Reading) -> OutdatedTest:
    """What reads an attribute that changes by itself learns of that only in the next update."""
    scaled = _perhaps_scaled(reading)

    def is_outdated(state: HeatResource, attribute: str) -> bool:
        if state.record and state.record.nested[1] in scaled:
            return True
        is_bound_at_birth = state.properties.get("port_id")
        return attribute in _READ_ANEW.get(state.resource_type.name, ()) and not is_bound_at_birth

    return is_outdated


def _perhaps_scaled(reading: Reading) -> set[str]:
    """The ids of the groups that a policy may have resized."""
    records = list(map(Record.of, reading.resources))
    if not any("ScalingPolicy" in record.type for record in records):
        return set()
    changed = {
        body.get("id") for body in reading.nested if Record.of(body, "stack").action is not Action.CREATE
    }
    return {
        record.nested[1]
        for record in records
        if "ScalingGroup" in record.type and record.nested[1] in changed
    }


def _without_raw_addresses(body: Json) -> Json:
    """For a server, Heat lists what Nova shows, whose `addresses` are not the attribute of that name."""
    shown = entries(body.get("attributes"))
    return body | {"attributes": {key: shown[key] for key in shown if key != "addresses"}}


def _retire_namesake(stack: HeatStack, record: Record) -> None:
    current = stack.members[record.name]
    old = HeatResource(name=record.name, resource_type=current.resource_type, stack=stack, record=record)
    old.type, old.physical_id, old.properties = current.type, record.physical_id, current.properties
    old.action, old.status = record.action, record.status
    stack.retired.add(old)


def record_of(state: ResourceState) -> Record | None:
    return state.record if isinstance(state, HeatResource) else None


def removed_names(group: ResourceState) -> list[str]:
    record = record_of(group)
    return list(map(str, items(entries(record and record.body.get("attributes")).get("removed_rsrc_list"))))


def _learn_removed(group: ResourceState, members: StackState) -> None:
    group.data["removed"] = sorted(
        {*(group.data.get("removed") or ()), *removed_names(group)} - members.members.keys()
    )


def known_truths(stack: StackNode) -> dict[str, bool]:
    """Whether a complete stack has a resource says how its condition came out, masked values and all."""
    if stack.state.status is not Status.COMPLETE or stack.state.action not in (Action.CREATE, Action.UPDATE):
        return {}
    members, conditions = stack.state.members, stack.unknown_conditions.items()
    truths = {identity: record_of(members[name]) is not None for name, identity in conditions}
    for node in stack.nodes.values():
        truths |= known_truths(node.child) if node.child else {}
    return truths


def unreached(stack: StackNode) -> Iterator[ResourceState]:
    """After an update that did not end well: the resources that may still be as earlier files had them.

    Heat shows only the latest files. It has been to a resource that it touched, and to all that this needs.
    """
    state = stack.state
    is_unfinished = state.action in _REBUILDS and state.status is not Status.COMPLETE
    reached: set[ResourceNode] = set()
    for node in reversed(stack.order) if is_unfinished else ():
        if node in reached or (not node.state.untried and node.state.updated_at >= state.updated_at):
            reached.update((node, *node.dependencies))
    for node in stack.order:
        if is_unfinished and node not in reached:
            yield from node.state.walk()
        elif node.child:
            yield from unreached(node.child)
