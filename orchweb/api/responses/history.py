"""A stack's snapshots and operations."""

from datetime import datetime
from typing import TypedDict
from uuid import UUID

from orchweb.api.masking import Masker
from orchweb.api.responses.links import Link, Urls, link
from orchweb.hot.causes import summarise
from orchweb.hot.values import MASK, Secret, Value
from orchweb.stacks.models import Operation, Snapshot, Stack


class SnapshotDetail(TypedDict):
    id: UUID
    name: str | None
    action: str
    status: str
    status_reason: str
    creation_time: datetime
    data: dict[str, Value]


class OperationSummary(TypedDict):
    """`user` is null for a signal, `undoes` is set for a rollback, and `cancelled_by` after a cancel.

    `parameters` are those that were given apart from the environments.
    """

    id: int
    action: str
    status: str
    status_reason: str
    user: str | None
    cancelled_by: str | None
    creation_time: datetime
    end_time: datetime | None
    undoes: int | None
    template: str
    environment_files: list[str]
    files: list[str]
    parameters: dict[str, Value]
    links: list[Link]


class OperationDetail(OperationSummary):
    """`sources` has the text of each file, as it was then."""

    sources: dict[str, str]
    diagnostics: list[dict[str, Value]]


def snapshot_detail(snapshot: Snapshot, masker: Masker) -> SnapshotDetail:
    return {
        "id": snapshot.pk,
        "name": snapshot.name or None,
        "action": "CREATE",
        "status": snapshot.operation.status,
        "status_reason": snapshot.operation.reason,
        "creation_time": snapshot.operation.created_at,
        "data": masker.export(snapshot.export),
    }


def operation_summary(operation: Operation, root: Stack, urls: Urls, masker: Masker) -> OperationSummary:
    url = urls.stack(root.name, root.pk)
    events = f"{url}/events?operation={operation.pk}&nested_depth=100&sort_dir=asc"
    return {
        "id": operation.pk,
        "action": operation.action,
        "status": operation.status,
        "status_reason": operation.reason,
        "user": operation.user.username if operation.user else None,
        "cancelled_by": operation.cancelled_by.username if operation.cancelled_by else None,
        "creation_time": operation.created_at,
        "end_time": operation.ended_at,
        "undoes": operation.undoes_id,
        "template": operation.revision.template,
        "environment_files": operation.revision.environments,
        "files": list(operation.revision.files),
        "parameters": _parameters(operation, root, masker),
        "links": [link("self", f"{url}/operations/{operation.pk}"), link("events", events)],
    }


def operation_detail(operation: Operation, root: Stack, urls: Urls, masker: Masker) -> OperationDetail:
    blueprint = operation.revision.load()
    diagnostics = summarise(cause.diagnostic for cause in operation.causes.all())
    return {
        **operation_summary(operation, root, urls, masker),
        "sources": masker.files(blueprint, list(blueprint.files)),
        "diagnostics": [diagnostic.to_json() for diagnostic in diagnostics],
    }


def _parameters(operation: Operation, root: Stack, masker: Masker) -> dict[str, Value]:
    """A parameter that the stack no longer has may have been hidden, so readers do not see it."""
    if_gone = None if masker.reveals else Secret(None)
    given, mask = masker.secrets.mark_settings(operation.revision.parameters), masker.secrets.mask_value
    hidden = {name for name in given if isinstance(root.parameters.get(name, if_gone), Secret)}
    return {name: MASK if name in hidden else mask(value) for name, value in given.items()}
