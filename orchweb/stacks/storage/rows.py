"""Converts between the engine's state and rows, which are given as the values of their fields."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from msgspec.structs import asdict, astuple

from orchweb.database import snapshot
from orchweb.engine import state
from orchweb.engine.apply import store
from orchweb.engine.apply.operation import OperationState
from orchweb.engine.refactoring.moves import Move, Shift
from orchweb.engine.state import (
    HIDDEN_ID,
    Action,
    FailureRole,
    Fault,
    FileRange,
    OutputState,
    ResourceState,
    StackState,
    Status,
)
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.values import MASK, Secret, reveal
from orchweb.resources.catalogue import stored_type
from orchweb.stacks.models import Edge, Event, Operation, Output, Resource, Stack

Values = dict[str, Any]

_PROGRESS = ("id", "name", "reason", "created_at", "updated_at")
_STACK = ("file", "description", "is_group", "parameters", "json_parameters", "cleaning_up", "deleted_at")
_RESOURCE = (
    *Resource.VALUES,
    *("type", "description", "registry", "physical_name", "physical_id"),
    *("deletion_policy", "external", "started_at", "open_ended", "served", "displaced", "former_needs"),
    *("hooks", "passed_hooks", "paused_at", "waiting_for", "intact", "unhealthy", "stale", "position"),
)
_OPERATION = (
    *("deadline", "reason", "removes", "target", "retain", "rollback", "undoes_id", "restores_id", "adopted"),
    *(
        "fail",
        "repairs",
        "only_repairs",
        "imports",
        "baseline",
        "started_at",
        "failed_at",
        "built",
        "irreversible",
        "cancelled",
    ),
)
_FAULT = ("kind", "path", "text")
_LOCATION = ("file", "line", "column", "end_line")
_OUTPUT = ("value", "description", "is_cause", "note")

STATUS_FIELDS = ["action", "status", "reason", "fault", "acted_in", "updated_at"]
STACK_FIELDS = [*_STACK, *STATUS_FIELDS, "revision_id", "owner_id"]
RESOURCE_FIELDS = [*_RESOURCE, *_LOCATION, *STATUS_FIELDS, "kind", "role", "retired"]


def _copy(source: Mapping[str, Any], names: tuple[str, ...]) -> Values:
    return {name: source[name] for name in names}


# From rows


def _values(rows: QuerySet[Any], *names: str) -> QuerySet[Any, Values]:
    values: QuerySet[Any, Values] = rows.values(*names)
    return values


@snapshot()
def load_state(root_id: UUID) -> StackState:
    """Everything under a root, in four queries."""
    live = Stack.objects.filter(Q(deleted_at=None) | Q(parent=None), root_id=root_id)
    rows = _values(live, *_PROGRESS, *STACK_FIELDS, "project_id")
    stacks = {row["id"]: _stack(row) for row in rows}
    stored = _values(Resource.objects.filter(root_id=root_id), *_PROGRESS, *RESOURCE_FIELDS, "stack_id")
    resources = {row["id"]: _resource(row, stacks[row["stack_id"]]) for row in stored}
    for row in rows:
        if row["owner_id"]:
            nested, owner = stacks[row["id"]], resources[row["owner_id"]]
            nested.owner, owner.nested = owner, nested
    edges = Edge.objects.filter(root_id=root_id).order_by("pk")
    for resource_id, *edge in edges.values_list("resource_id", "needs_id", "how", "line"):
        resources[resource_id].edges.append(state.Dependency(*edge))  # type: ignore[arg-type]
    for row in _values(
        Output.objects.filter(root_id=root_id), *_OUTPUT, *_LOCATION, "stack_id", "name", "errors"
    ):
        stacks[row["stack_id"]].outputs[row["name"]] = OutputState(
            **_copy(row, _OUTPUT),
            location=FileRange(**_copy(row, _LOCATION)),
            errors=[Diagnostic.from_json(error) for error in row["errors"]],
        )
    return stacks[root_id]


def empty_state(root: Stack) -> StackState:
    """What `load_state` would give for a root that no worker has ever written to."""
    return _stack(vars(root))


def _stack(row: Values) -> StackState:
    return StackState(
        **_progress(row), **_copy(row, _STACK), project_id=row["project_id"], blueprint_id=row["revision_id"]
    )


def _progress(row: Values) -> Values:
    fault = row["fault"] and Fault(*map(row["fault"].get, _FAULT))
    status = {"action": Action(row["action"]), "status": Status(row["status"])}
    return _copy(row, _PROGRESS) | status | {"fault": fault, "operation_id": row["acted_in"]}


def _resource(row: Values, stack: StackState) -> ResourceState:
    resource = ResourceState(
        **_progress(row),
        **_copy(row, _RESOURCE),
        stack=stack,
        resource_type=stored_type(row["kind"]),
        role=FailureRole(row["role"]),
        location=FileRange(**_copy(row, _LOCATION)),
    )
    if resource.physical_id == MASK:
        resource.physical_id = reveal(resource.data.get(HIDDEN_ID, MASK))
    if row["retired"]:
        stack.retired.add(resource)
    else:
        stack.members[resource.name] = resource
    return resource


def operation_of(row: Operation) -> OperationState:
    return OperationState(
        Action(row.action),
        row.revision_id,
        status=Status(row.status),
        spared=None if row.spared is None else list(map(UUID, row.spared)),
        changing=list(map(UUID, row.changing)),
        moves=shifts_of(row.moves),
        policies={UUID(key): policy for key, policy in row.policies.items()},
        **{name: getattr(row, name) for name in ("id", *_OPERATION)},
    )


def shifts_of(stored: Iterable[Iterable[list[list[str]]]]) -> list[Shift]:
    return [frozenset(Move(*(Address(tuple(names)) for names in move)) for move in shift) for shift in stored]


# To rows


def of_shifts(shifts: Iterable[Shift]) -> list[list[list[list[str]]]]:
    return [sorted([list(move.old.names), list(move.new.names)] for move in shift) for shift in shifts]


def _tracked(item: StackState | ResourceState) -> Values:
    fault = item.fault and dict(zip(_FAULT, astuple(item.fault), strict=True))
    status = {"action": item.action.value, "status": item.status.value}
    return _copy(vars(item), _PROGRESS) | status | {"fault": fault, "acted_in": item.operation_id}


def of_operation(operation: OperationState) -> Values:
    return _copy(asdict(operation), _OPERATION) | {
        "fail": list(operation.fail),
        "moves": of_shifts(operation.moves),
        "action": operation.action,
        "status": operation.status,
        "revision_id": operation.blueprint_id,
        "spared": None if operation.spared is None else sorted(map(str, operation.spared)),
        "changing": sorted(map(str, operation.changing)),
        "policies": {str(key): policy for key, policy in operation.policies.items()},
    }


def of_stack(stack: StackState, root_id: UUID) -> Values:
    owner = stack.owner
    return dict(
        **_tracked(stack),
        **_copy(vars(stack), _STACK),
        project_id=stack.project_id,
        root_id=root_id,
        parent_id=owner.stack.id if owner else None,
        owner_id=owner.id if owner and not stack.deleted_at else None,
        depth=len(stack.owners),
        address=str(stack.address),
        revision_id=stack.blueprint_id,
    )


def of_resource(resource: ResourceState, root_id: UUID) -> Values:
    row = dict(
        **_tracked(resource),
        **_copy(vars(resource), _RESOURCE),
        **asdict(resource.location),
        stack_id=resource.stack.id,
        root_id=root_id,
        address=str(resource.address),
        kind=resource.resource_type.name,
        role=resource.role.value,
        retired=resource.stack.members.get(resource.name) is not resource,
    )
    if resource.shown_id == MASK:
        row |= {"physical_id": MASK, "data": resource.data | {HIDDEN_ID: Secret(resource.physical_id)}}
    return row


def of_edges(resource: ResourceState, root_id: UUID) -> list[Values]:
    ends = {"root_id": root_id, "resource_id": resource.id}
    return [ends | {"needs_id": edge.on, "how": edge.how, "line": edge.line} for edge in resource.edges]


def of_outputs(stack: StackState, root_id: UUID) -> list[Values]:
    return [
        dict(
            **_copy(asdict(output), _OUTPUT),
            **asdict(output.location),
            stack_id=stack.id,
            root_id=root_id,
            name=name,
            errors=[error.to_json() for error in output.errors],
        )
        for name, output in stack.outputs.items()
    ]


def of_event(event: store.StatusEvent, root_id: UUID, operation_id: int) -> Values:
    resource, stack = event.resource, event.stack
    return {
        "stack_id": stack.id,
        "root_id": root_id,
        "operation_id": operation_id,
        "resource_id": resource.id if resource else None,
        "name": (resource or stack).name,
        "address": str((resource or stack).address),
        "type": resource.type if resource else Event.STACK_TYPE,
        "physical_id": event.physical_id,
        "action": event.action.value,
        "status": event.status.value,
        "reason": event.reason,
        "time": event.time,
    }
