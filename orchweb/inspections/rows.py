"""Writes an inspection as the rows that one of our own operations would have left."""

from bisect import bisect_right
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING

from django.utils import timezone

from orchweb.database import bulk
from orchweb.engine.apply.store import Changes
from orchweb.engine.apply.transitions import DEFAULT_TIMEOUT_MINS
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.heat.inspection.reading import Record, entries, parse_time, text
from orchweb.hot.template.reader import MAX_NAME_LENGTH
from orchweb.stacks.models import (
    Cause,
    Edge,
    Event,
    Operation,
    Output,
    Resource,
    Revision,
    SoftwareDeployment,
    Stack,
)
from orchweb.stacks.storage import rows
from orchweb.stacks.storage.writer import Writer

if TYPE_CHECKING:
    from orchweb.heat.inspection.result import Inspection

_ROOT_FIELDS = (
    *("action", "status", "reason", "created_at", "updated_at"),
    *("file", "description", "parameters", "json_parameters"),
)
"""What is taken from Heat. The root keeps its own name and origin."""


def copy_name(name: str, host: str) -> str:
    """None of our own stacks can have an @ in its name."""
    suffix = f"@{host[:100]}"
    return name.replace("/", "-")[: MAX_NAME_LENGTH - len(suffix)] + suffix


def _empty(root: Stack) -> None:
    for model in (Cause, Edge, Output, SoftwareDeployment):
        model.objects.filter(root=root).delete()
    Stack.objects.filter(root=root).exclude(pk=root.pk).only("pk").delete()
    Resource.objects.filter(root=root).only("pk").delete()


def write_deletion(root: Stack, reason: str, deleted: Record | None) -> Operation:
    """Leave the files and the history, and end that with a delete."""
    _empty(root)
    now, latest = timezone.now(), root.operation
    end = (deleted and parse_time(deleted.body.get("deletion_time"))) or now
    if latest is None or (latest.action, latest.status) != (Action.DELETE, Status.IN_PROGRESS):
        root.operations.filter(ended_at=None).update(status=Status.FAILED, ended_at=end)
        times = {"created_at": end, "started_at": end, "deadline": end}
        latest = Operation(stack=root, revision=root.revision, action=Action.DELETE, **times)
    latest.status, latest.reason, latest.ended_at = Status.COMPLETE, reason, end
    latest.save()
    root.action, root.status, root.reason = Action.DELETE, Status.COMPLETE, reason
    root.operation, root.updated_at, root.deleted_at = latest, end, now
    root.save()
    return latest


def write(root: Stack, inspection: "Inspection") -> list[Operation]:
    """Replace all that is under `root`, whose run the caller has locked."""
    if root.revision_id:
        Event.objects.filter(root=root).delete()
        _empty(root)
        Operation.objects.filter(stack=root).delete()
    if root.revision is None or _differs(root.revision, inspection):
        root.revision = Revision.objects.store(inspection.blueprint)

    resources = list(inspection.root.walk())
    stacks = list(inspection.root.stacks())
    operations = _write_operations(root, inspection)
    for stack in stacks:
        stack.project_id, stack.blueprint_id = root.project_id, root.revision_id
    for state in (*stacks, *resources):
        state.operation_id = next(
            (operation.pk for operation in operations[::-1] if operation.created_at <= state.updated_at), None
        )
    by_id, resolved = {state.id: state for state in resources}, {stack.id: stack for stack in stacks}
    changes = Changes(dict(resolved), by_id, by_id, resolved, causes=inspection.causes)
    _write_state(root, changes, operations[-1])
    bulk.insert(Event, _event_rows(root, inspection, operations))
    deployed = (resource for resource in resources if inspection.deployments.get(resource.physical_id))
    bulk.insert(SoftwareDeployment, [_deployment_row(root, resource, inspection) for resource in deployed])
    return operations


def _write_state(root: Stack, changes: Changes, latest: Operation) -> None:
    top = rows.of_stack(changes.stacks.pop(root.pk), root.pk)
    vars(root).update({name: top[name] for name in _ROOT_FIELDS})
    root.operation = latest
    root.save()
    for stack in changes.stacks.values():
        stack.name = copy_name(stack.name, root.name.rpartition("@")[2])
    Writer(latest).write(changes, speaks_for_root=False)
    root.family.exclude(pk=root.pk).update(cloud="")


def _differs(revision: Revision, inspection: "Inspection") -> bool:
    old, new = revision.load(), inspection.blueprint
    return any(
        getattr(old, name) != getattr(new, name) for name in ("files", "template", "parameters", "relative")
    ) or (list(old.environments) != list(new.environments))


def _write_operations(root: Stack, inspection: "Inspection") -> list[Operation]:
    """An operation for each that the events tell of. The latest ends as the stack has, whatever they say."""
    state, operations = inspection.root, []
    limit = timedelta(minutes=root.timeout_mins or DEFAULT_TIMEOUT_MINS)

    def begin(action: str, time: datetime) -> None:
        times = {"created_at": time, "started_at": time, "deadline": time + limit}
        operations.append(
            Operation(stack=root, revision=root.revision, action=action, status=Status.FAILED, **times)
        )

    for event in inspection.events:
        if event.begins_operation:
            begin(event.record.action, event.time)
        elif event.is_of_stack and event.stack is state and operations:
            latest = operations[-1]
            latest.status, latest.ended_at = event.record.status, event.time
            latest.reason = inspection.secrets.mask(event.record.reason)
    if not operations or operations[-1].action != state.action:
        begin(state.action, state.updated_at if operations else state.created_at)
    latest = operations[-1]
    latest.status, latest.reason = state.status, state.reason
    latest.ended_at = None if state.status is Status.IN_PROGRESS else latest.ended_at or state.updated_at
    for operation, following in pairwise(operations):
        operation.ended_at = operation.ended_at or following.created_at
    for operation in operations:  # Before 3.35, SQLite does not tell the ids of rows made in bulk.
        operation.save(force_insert=True)
    return operations


def _event_rows(root: Stack, inspection: "Inspection", operations: list[Operation]) -> list[rows.Values]:
    mask, starts = inspection.secrets.mask, [operation.created_at for operation in operations]
    return [
        {
            "uuid": inspection.root.id_of(f"event {event.record.body.get('id')}"),
            "stack_id": event.stack.id,
            "root_id": root.pk,
            "operation_id": operations[max(bisect_right(starts, event.time) - 1, 0)].pk,
            "resource_id": event.resource_id,
            "name": event.record.name,
            "address": event.address,
            "type": Event.STACK_TYPE if event.is_of_stack else event.resource.type if event.resource else "",
            "physical_id": str(event.stack.id) if event.is_of_stack else mask(event.record.physical_id),
            "action": event.record.action.value,
            "status": event.record.status.value,
            "reason": mask(event.record.reason),
            "time": event.time,
        }
        for event in inspection.events
    ]


def _deployment_row(root: Stack, resource: ResourceState, inspection: "Inspection") -> rows.Values:
    """Enough for a page to show the script's output."""
    body = inspection.deployments[resource.physical_id]
    return {
        "root_id": root.pk,
        "project_id": root.project_id,
        "resource_id": resource.id,
        "config_id": resource.id,
        **{name: text(body.get(name))[:MAX_NAME_LENGTH] for name in ("action", "status", "server_id")},
        "status_reason": inspection.secrets.mask_reason(text(body.get("status_reason"))),
        "output_values": entries(body.get("output_values")) or None,
    }
