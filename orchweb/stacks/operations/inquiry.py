"""Asks a stack's cloud what stored state cannot tell: for a plan, or a server's console."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from orchweb.accounts.models import Membership
from orchweb.cloud.protocol import CloudError, ObjectKind
from orchweb.engine.state import HIDDEN_ID, ResourceState, StackState
from orchweb.hot.values import reveal
from orchweb.resources import cloud_init
from orchweb.resources.cloud_types.refusals import hint_for
from orchweb.resources.nova import console
from orchweb.resources.nova.server import Server
from orchweb.resources.resource import Context
from orchweb.stacks import reports
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import Resource, Snapshot, Stack
from orchweb.stacks.operations.errors import ForbiddenError, UnsupportedError
from orchweb.stacks.storage import rows

T = TypeVar("T")
R = TypeVar("R")
MAX_CALLS = 16


def _ask_all(ask: Callable[[T], R], subjects: Sequence[T]) -> list[R]:
    with ThreadPoolExecutor(MAX_CALLS) as pool:
        return list(pool.map(ask, subjects))


def _fetched(resource: ResourceState) -> list[str]:
    """The attributes that something reads, and that a run gets from the cloud each time."""
    return [name for name in resource.resource_type.fetched_attributes if name in resource.attributes]


def examined_state(root: Stack) -> StackState:
    """A root's state, with what the run would ask first: whether failed objects are sound, and attributes."""
    state = rows.load_state(root.pk)
    if doubtful := [resource for resource in state.walk() if resource.may_be_sound or _fetched(resource)]:
        context = Context.for_reading(cloud_of(root))

        def examine(resource: ResourceState) -> None:
            with suppress(CloudError):
                if resource.may_be_sound:
                    resource.sound = resource.resource_type.is_sound(resource.draft(), context)
                if names := _fetched(resource):
                    resource.resource_type.observe(draft := resource.draft(), context, names)
                    resource.attributes |= {name: draft.attributes[name] for name in names}

        _ask_all(examine, doubtful)
    return state


def lost_copies(snapshot: Snapshot) -> list[str]:
    """The ids of a snapshot's backups and images that can no longer be restored from."""
    cloud = cloud_of(snapshot.stack)

    def is_lost(copy: tuple[ObjectKind, str]) -> bool:
        return (cloud.get(*copy) or {}).get("status") not in ("available", "restoring", "active")

    try:
        answers = _ask_all(is_lost, snapshot.copies)
    except CloudError as error:
        message = f"The cloud {snapshot.stack.cloud} could not be asked. {error.in_full}"
        raise UnsupportedError(message) from None
    return [object_id for (_, object_id), lost in zip(snapshot.copies, answers, strict=True) if lost]


def has_console(resource: Resource) -> bool:
    """A stack that was read from another Heat has no cloud to ask."""
    return resource.kind == Server.name and not resource.root.origin


def console_log(actor: Membership, server: Resource) -> str:
    """Masked for everyone, as a script's output is in the dashboard. Raises `RefusedError`."""
    if not actor.can_write:  # A guest may print a secret that it made itself, which no mask knows.
        raise ForbiddenError("A reader cannot see a server's console log.")
    if not has_console(server):
        raise UnsupportedError(
            f"{server.address} is not a server that orchweb runs, so it has no console log."
        )
    if not server.physical_id or server.root.deleted_at:
        raise UnsupportedError(f"{server.address} does not exist on the cloud, so it has no console log.")
    server_id = reveal(server.data.get("id") or server.data.get(HIDDEN_ID) or server.physical_id)
    secrets = reports.secrets_of(server.root)
    try:
        return cloud_init.masked(console.read(cloud_of(server.root), server_id), secrets)
    except CloudError as error:
        words = f"The cloud gave no console log for {server.address}: {error.in_full}", hint_for(str(error))
        raise UnsupportedError(secrets.mask_reason(" ".join(filter(None, words)))) from None
