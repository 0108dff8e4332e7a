"""One operation on a root stack: what it was asked to do, and how far it has come."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct, field

from orchweb.cloud.protocol import ObjectKind
from orchweb.engine.plan.compare import Course
from orchweb.engine.refactoring.moves import Shift
from orchweb.engine.state import Action, Status
from orchweb.hot.values import Value

CONVERGING = (Action.CREATE, Action.UPDATE, Action.ADOPT, Action.ROLLBACK, Action.RESTORE)
"""The operations that bring a stack in line with a blueprint."""
OBSERVING = (Action.CHECK, Action.SNAPSHOT)
"""The operations that leave a stack's failure, its causes and its retry as they are."""


class OperationState(Struct, eq=False):
    action: Action
    blueprint_id: int
    deadline: datetime
    id: int = 0
    status: Status = Status.IN_PROGRESS
    reason: str = ""

    removes: bool = False
    """The operation deletes every resource: it is a delete, or the rollback of a create."""
    target: UUID | None = None
    """For the delete of a nested stack alone: that stack's id."""
    retain: bool = False
    """Forget the resources, and leave what they stand for."""
    rollback: bool = False
    """A rollback follows a failure."""
    undoes_id: int | None = None
    restores_id: UUID | None = None
    adopted: Mapping[str, Value] | None = None
    """Heat's export of the stack to take over."""
    fail: Sequence[str] = ()
    """In a rehearsal: the addresses of the resources that are to fail."""
    repairs: bool = False
    """The update also puts right what has drifted."""
    only_repairs: bool = False
    baseline: int | None = None
    """See `Course`."""
    imports: Mapping[str, str] = field(default_factory=dict)
    """See `Course`."""
    moves: Sequence[Shift] = ()
    """Made in turn by whoever keeps the state, before the operation's first work."""

    spared: Collection[UUID] | None = None
    """The resources that the plan promised to keep. None if there is no plan."""
    changing: Collection[UUID] = ()
    """The cloud resources whose properties the plan changes in place."""
    policies: Mapping[UUID, str] = field(default_factory=dict)
    """The plan's deletion policies, which count from the moment that the operation is accepted."""

    started_at: datetime | None = None
    failed_at: datetime | None = None
    """When the first failure came."""
    built: bool = False
    """The clean-up has begun, and may have destroyed something."""
    irreversible: bool = False
    """The clean-up has destroyed something that no rollback could bring back."""
    cancelled: bool = False

    protected: Collection[str] = ()
    """Of the stack: the protected addresses. Plans are held to them beforehand, and scaling as it happens."""
    copies: Sequence[tuple[ObjectKind, str]] = ()
    """Of the stack, for its delete: the cloud objects in which its snapshots keep data."""
    snapshot: Mapping[str, Mapping[str, Value]] | None = None
    """The contents of the snapshot `restores_id`."""

    @property
    def course(self) -> Course:
        return Course(
            self.baseline,
            self.action is Action.ROLLBACK,
            self.snapshot,
            repairs=self.repairs,
            only_repairs=self.only_repairs,
            imports=self.imports,
        )

    @property
    def is_quiet(self) -> bool:
        """The operation leaves the root stack's status alone."""
        return self.action is Action.SIGNAL or self.target is not None

    @property
    def outdates(self) -> Collection[Action]:
        """As the operation starts, resources whose last action is one of these lose their roles and waits."""
        if self.is_quiet or self.action is Action.CREATE:
            return ()
        return OBSERVING if self.action in OBSERVING else tuple(Action)
