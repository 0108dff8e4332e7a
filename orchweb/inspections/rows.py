"""Writes an inspection as the rows that one of our own operations would have left."""

from bisect import bisect_right
from datetime import timedelta
from itertools import pairwise
from typing import Any

from orchweb.engine.state import StackState, Status
from orchweb.foreign.inspection import Inspection
from orchweb.foreign.reading import entries, text
from orchweb.stacks import rows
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

DEFAULT_TIMEOUT_MINS = 60
_LONGEST_NAME = 255


def copy_name(name: str, host: str) -> str:
    """None of our own stacks can have an @ in its name."""
    suffix = f"@{host[:100]}"
    return name.replace("/", "-")[: _LONGEST_NAME - len(suffix)] + suffix


def write(root: Stack, inspection: Inspection) -> None:
    """Replace all that is under `root`, whose run the caller has locked."""
    for model in (Event, Cause, Edge, Output, SoftwareDeployment):
        model.objects.filter(root=root).delete()
    Stack.objects.filter(root=root).exclude(pk=root.pk).only("pk").delete()
    Resource.objects.filter(root=root).only("pk").delete()
    Operation.objects.filter(stack=root).delete()
    if root.revision is None or _differs(root.revision, inspection):
        root.revision = Revision.objects.store(inspection.blueprint)

    resources = list(inspection.root.walk())
    stacks: list[StackState] = [inspection.root, *(one.nested for one in resources if one.nested)]
    operations = _write_operations(root, inspection)
    for stack in stacks:
        stack.project_id, stack.blueprint_id = root.project_id, root.revision_id
    for state in (*stacks, *resources):
        state.operation_id = next(
            (one.pk for one in operations[::-1] if one.created_at <= state.updated_at), None
        )
    top, *nested = (rows.stack_row(stack, root.pk) for stack in stacks)
    for row in nested:
        row.name, row.cloud = copy_name(row.name, root.name.rpartition("@")[2]), ""
    for name in ("action", "status", "reason", "file", "description", "parameters", "json_parameters"):
        setattr(root, name, getattr(top, name))
    root.created_at, root.updated_at, root.operation = top.created_at, top.updated_at, operations[-1]
    root.save()
    Stack.objects.bulk_create(nested)
    Resource.objects.bulk_create(rows.resource_row(one, root.pk) for one in resources)
    Edge.objects.bulk_create(
        Edge(root=root, resource_id=one.id, needs_id=edge.needs, how=edge.how, line=edge.line)
        for one in resources
        for edge in one.edges
    )
    Output.objects.bulk_create(row for stack in stacks for row in rows.output_rows(stack, root.pk))
    Cause.objects.bulk_create(Cause.of(operations[-1], one) for one in inspection.causes)
    _write_events(root, inspection, operations)
    SoftwareDeployment.objects.bulk_create(
        SoftwareDeployment(
            root=root, project_id=root.project_id, resource_id=one.id, config_id=one.id, **fields
        )
        for one in resources
        if (fields := _deployment(inspection.deployments.get(one.physical_id), inspection))
    )


def _differs(revision: Revision, inspection: Inspection) -> bool:
    old, new = revision.load(), inspection.blueprint
    return any(
        getattr(old, name) != getattr(new, name) for name in ("files", "template", "parameters", "relative")
    ) or (list(old.environments) != list(new.environments))


def _write_operations(root: Stack, inspection: Inspection) -> list[Operation]:
    """One for each that the events tell of. The latest ends as the stack has, whatever they say."""
    state, operations = inspection.root, []
    limit = timedelta(minutes=root.timeout_mins or DEFAULT_TIMEOUT_MINS)

    def begin(action: str, time: Any) -> None:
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
    return Operation.objects.bulk_create(operations)


def _write_events(root: Stack, inspection: Inspection, operations: list[Operation]) -> None:
    mask, starts = inspection.secrets.mask, [one.created_at for one in operations]
    Event.objects.bulk_create(
        Event(
            uuid=inspection.root.id_of(f"event {event.record.body.get('id')}"),
            stack_id=event.stack.id,
            root=root,
            operation=operations[max(bisect_right(starts, event.time) - 1, 0)],
            resource_id=event.resource_id,
            name=event.record.name,
            address=event.address,
            type=Event.STACK_TYPE if event.is_of_stack else event.resource.type if event.resource else "",
            physical_id=str(event.stack.id) if event.is_of_stack else mask(event.record.physical_id),
            action=event.record.action,
            status=event.record.status,
            reason=mask(event.record.reason),
            time=event.time,
        )
        for event in inspection.events
    )


def _deployment(body: dict[str, Any] | None, inspection: Inspection) -> dict[str, Any]:
    """Enough for a page to show the script's output."""
    if not body:
        return {}
    fields: dict[str, Any] = {name: text(body.get(name))[:255] for name in ("action", "status", "server_id")}
    fields["status_reason"] = inspection.secrets.mask(text(body.get("status_reason")))
    return fields | {"output_values": entries(body.get("output_values")) or None}
