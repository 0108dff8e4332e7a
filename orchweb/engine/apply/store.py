"""What a run needs from storage, and from the world around it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Protocol
from uuid import UUID

from msgspec import Struct, field
from msgspec.structs import astuple

from orchweb.cloud.protocol import MAX_CALLS, Cloud, ObjectKind
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value
from orchweb.resources.resource import now
from orchweb.resources.software import Deployment, SoftwareRecords


class StatusEvent(Struct, frozen=True):
    stack: StackState
    resource: ResourceState | None
    action: Action
    status: Status
    reason: str
    physical_id: str
    time: datetime = field(default_factory=now)


class InboxSignal(Struct, frozen=True):
    id: int
    resource_id: UUID
    payload: Value
    nudge: bool = False
    """The signal only says that a record that the resource waits on has changed."""


class Changes(Struct):
    """Everything since the last commit. A store writes all of it or none."""

    stacks: dict[UUID, StackState] = field(default_factory=dict)
    resources: dict[UUID, ResourceState] = field(default_factory=dict)
    linked: dict[UUID, ResourceState] = field(default_factory=dict)
    """The resources whose edges changed."""
    resolved: dict[UUID, StackState] = field(default_factory=dict)
    """The stacks whose outputs changed."""
    dropped: list[UUID] = field(default_factory=list)
    events: list[StatusEvent] = field(default_factory=list)
    causes: list[Diagnostic] = field(default_factory=list)
    handled_signals: list[int] = field(default_factory=list)
    secrets: Secrets | None = None
    """Set when there are new ones."""
    failed_at: datetime | None = None
    built: bool = False
    """Set when the whole tree has been built, and the clean-up begins."""
    irreversible: bool = False
    """Set when the clean-up has deleted something that no rollback could bring back."""
    outcome: Status | None = None
    """Set when the operation ends."""

    def __bool__(self) -> bool:
        return any(astuple(self))


class CommitResult(Struct, frozen=True):
    """What has happened outside the run."""

    superseded: bool = False
    cancelled: bool = False
    signals: Sequence[InboxSignal] = ()


class LeaseLostError(Exception):
    """Another worker has the stack now. Nothing was written."""


class Store(Protocol):
    @property
    def software(self) -> SoftwareRecords: ...

    def commit(self, changes: Changes) -> CommitResult:
        """Write the changes, which may be none, if the lease still holds. Else raise `LeaseLostError`."""


class Services(Struct, frozen=True):
    store: Store
    cloud: Cloud
    limits: Limits
    signal_url: Callable[[UUID], str]
    poll_access: Callable[[UUID], Mapping[str, Value]]
    grace_seconds: float = 10
    """How long waits for signals go on after a failure elsewhere."""
    cloud_calls: int = MAX_CALLS
    """The most that a run has in flight. A resource that is waiting between two calls holds no thread.

    With 0 the run makes them itself, in turn, so that the same stack is always built in the same order.
    """
    linger_seconds: float = 1
    """How long a run with nothing to do keeps its worker."""
    assume: Callable[[ObjectKind, str], None] | None = None
    """Set for a rehearsal. See `Context`."""
    play: Callable[[Deployment], bool] | None = None
    """See `Context`."""
    passes_hooks: bool = False
    """Nobody could clear a hook, so each is taken as cleared, with a note."""
    on_real_cloud: bool = False
    owned: Callable[[Collection[str]], Collection[str]] = lambda ids: ()
    """See `engine.drift.Owned`."""
    must_leave: Callable[[], bool] = lambda: False
    """Once true, the run sends no more calls, commits the answers to those in flight, and returns."""
    outages: tuple[type[Exception], ...] = ()
    """Errors of the storage. They end the task, to be resumed, and are no resource's failure."""
