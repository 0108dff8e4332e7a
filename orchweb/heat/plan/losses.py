"""What an update destroys in Heat, and would not in orchweb."""

from collections.abc import Iterator, Mapping
from uuid import UUID

from msgspec.structs import replace

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import Loss, PlannedChange
from orchweb.engine.plan.planner import WITH_ITS_USER
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import ResourceState
from orchweb.hot.address import Address
from orchweb.hot.values import Value, reveal
from orchweb.resources.cinder.volume import Volume
from orchweb.resources.heat.autoscaling_group import AutoScalingGroup
from orchweb.resources.nova import block_devices

FOR_A_SPARE = "a spare member takes its place"


def with_further_losses(
    changes: list[PlannedChange], held: Mapping[UUID, ResourceState], validation: Validation
) -> tuple[PlannedChange, ...]:
    """`held` are the resources as Heat has them, by their ids."""
    servers = {
        volume_id: change
        for change in changes
        if _is_deleted(change) and change.loss
        for volume_id in _doomed_volumes(held[change.loss.resource_id].properties)
    }
    ousted = set(_ousted(validation))

    def revised(change: PlannedChange) -> PlannedChange:
        state = held.get(change.loss.resource_id if change.loss else change.resource_id)
        if state is None or state.untried or _is_deleted(change):
            return change
        resource_type = state.resource_type
        loss = Loss(
            state.id,
            state.shown_id if resource_type.calls_cloud else "",
            resource_type.is_cloud_object,
            resource_type.holds_data,
            state.served,
            retained=False,
            irreversible=True,
        )
        deleted = replace(change, action=ChangeAction.DELETE, loss=loss)
        if server := servers.get(state.physical_id):
            return replace(deleted, because=WITH_ITS_USER, certain=server.certain)
        if not state.is_retained and ousted.intersection((*change.address.holders, change.address)):
            return replace(deleted, because=FOR_A_SPARE, certain=False)
        is_restored = any(changed.name == "backup_id" and changed.new for changed in change.properties)
        is_overwritten = isinstance(resource_type, Volume) and is_restored and not change.loss
        return replace(change, loss=loss) if is_overwritten else change

    return tuple(map(revised, changes))


def _is_deleted(change: PlannedChange) -> bool:
    return change.destroys and change.action is not ChangeAction.UPDATE


def _doomed_volumes(server: Mapping[str, Value]) -> Iterator[str]:
    """Nova deletes a volume that has `delete_on_termination` with its server, whatever the stack wants."""
    for devices in reveal([server.get(block_devices.OLD), server.get(block_devices.NEW)]):
        for device in devices if isinstance(devices, list) else ():
            if isinstance(device, dict) and device.get("delete_on_termination"):
                yield from [device["volume_id"]] if isinstance(device.get("volume_id"), str) else ()


def _ousted(validation: Validation) -> Iterator[Address]:
    """After a rolling update that needed spares, Heat shrinks an autoscaling group by its oldest members."""
    for node, child in validation.rolling.items():
        if isinstance(group_type := node.state.resource_type, AutoScalingGroup):
            yield from (
                node.state.address / name for name in group_type.members(node.state)[: len(child.spares)]
            )
