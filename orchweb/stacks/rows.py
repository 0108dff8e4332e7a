"""Converts between the engine's state and rows."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from orchweb.engine import state
from orchweb.engine.state import (
    HIDDEN_ID,
    Action,
    Fault,
    Location,
    OutputState,
    ResourceState,
    Role,
    StackState,
    Status,
)
from orchweb.engine.store import Assignment
from orchweb.hot.values import MASK, Secret, reveal
from orchweb.resources.catalogue import stored_type
from orchweb.stacks.models import Edge, Operation, Output, Resource, Stack

_PROGRESS = ("id", "name", "reason", "created_at", "updated_at")
_STACK = ("file", "description", "is_group", "parameters", "json_parameters", "cleaning_up", "deleted_at")
_RESOURCE = (
    *Resource.VALUES,
    *("type", "description", "registry", "physical_name", "physical_id"),
    *("deletion_policy", "external", "started_at"),
    *("hooks", "passed_hooks", "paused_at", "waiting_for", "intact", "unhealthy", "stale", "position"),
)
_LOCATION = ("file", "line", "column", "end_line")
_OUTPUT = ("value", "description", "is_cause", "note")

STATUS_FIELDS = ["action", "status", "reason", "fault", "acted_in", "updated_at"]
STACK_FIELDS = [*_STACK, *STATUS_FIELDS, "revision", "owner"]
RESOURCE_FIELDS = [*_RESOURCE, *_LOCATION, *STATUS_FIELDS, "kind", "role", "retired"]


def _copy(source: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _progress(row: Stack | Resource) -> dict[str, Any]:
    fault = row.fault and Fault(**row.fault)
    status = {"action": Action(row.action), "status": Status(row.status)}
    return _copy(row, _PROGRESS) | status | {"fault": fault, "operation_id": row.acted_in}


def _tracked(item: StackState | ResourceState) -> dict[str, Any]:
    fault = item.fault and asdict(item.fault)
    status = {"action": item.action.value, "status": item.status.value}
    return _copy(item, _PROGRESS) | status | {"fault": fault, "acted_in": item.operation_id}


def load_state(root_id: UUID) -> StackState:
    """Everything under a root, in four queries."""
    rows = [row for row in Stack.objects.filter(root_id=root_id) if row.deleted_at is None or row.is_root]
    stacks = {
        row.id: StackState(
            **_progress(row), **_copy(row, _STACK), project_id=row.project_id, blueprint_id=row.revision_id
        )
        for row in rows
    }
    resources = {}
    for row in Resource.objects.filter(root_id=root_id):
        stack = stacks[row.stack_id]
        resource = resources[row.id] = ResourceState(
            **_progress(row),
            **_copy(row, _RESOURCE),
            stack=stack,
            kind=stored_type(row.kind),
            role=Role(row.role),
            location=Location(**_copy(row, _LOCATION)),
        )
        if row.physical_id == MASK:
            resource.physical_id = reveal(row.data.get(HIDDEN_ID, MASK))
        if row.retired:
            stack.retired.append(resource)
        else:
            stack.members[row.name] = resource
    for nested in rows:
        if nested.owner_id:
            stacks[nested.id].owner, resources[nested.owner_id].nested = (
                resources[nested.owner_id],
                stacks[nested.id],
            )
    for edge in Edge.objects.filter(root_id=root_id).order_by("pk"):
        resources[edge.resource_id].edges.append(state.Edge(edge.needs_id, edge.how, edge.line))
    for output in Output.objects.filter(root_id=root_id):
        location = Location(**_copy(output, _LOCATION))
        stacks[output.stack_id].outputs[output.name] = OutputState(
            **_copy(output, _OUTPUT), location=location, errors=output.diagnostics
        )
    return stacks[root_id]


def stack_row(stack: StackState, root_id: UUID) -> Stack:
    owner = stack.owner
    return Stack(
        **_tracked(stack),
        **_copy(stack, _STACK),
        project_id=stack.project_id,
        root_id=root_id,
        parent_id=owner.stack.id if owner else None,
        owner_id=owner.id if owner and not stack.deleted_at else None,
        depth=len(stack.owners),
        address=owner.address if owner else "",
        revision_id=stack.blueprint_id,
    )


def resource_row(resource: ResourceState, root_id: UUID) -> Resource:
    row = Resource(
        **_tracked(resource),
        **_copy(resource, _RESOURCE),
        **vars(resource.location),
        stack_id=resource.stack.id,
        root_id=root_id,
        address=resource.address,
        kind=resource.kind.name,
        role=resource.role.value,
        retired=resource.stack.members.get(resource.name) is not resource,
    )
    if resource.shown_id == MASK:
        row.physical_id, row.data = MASK, resource.data | {HIDDEN_ID: Secret(resource.physical_id)}
    return row


def output_rows(stack: StackState, root_id: UUID) -> list[Output]:
    return [
        Output(
            **_copy(output, _OUTPUT),
            **vars(output.location),
            stack_id=stack.id,
            root_id=root_id,
            name=name,
            errors=[error.to_json() for error in output.errors],
        )
        for name, output in stack.outputs.items()
    ]


def assignment_of(operation: Operation) -> Assignment:
    options = _copy(
        operation, ("deadline", "removes", "target", "retain", "rollback", "adopted", "fail", "failed_at")
    )
    return Assignment(
        operation.pk, Action(operation.action), operation.revision.load(), operation.revision_id, **options
    )
