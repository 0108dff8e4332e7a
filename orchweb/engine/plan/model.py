"""What an operation will do: the value that people confirm, and that the run is then held to."""

import hashlib
import math
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType
from uuid import UUID

from msgspec import Struct, field
from msgspec.structs import asdict

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.refactoring.moves import Move, carried
from orchweb.engine.state import Action
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.values import Value


class PropertyChange(Struct, frozen=True):
    name: str
    old: Value
    new: Value
    known: bool


class PlannedDrift(Struct, frozen=True):
    """A difference between a resource and its object, as the plan found it."""

    property: str | None
    kind: str
    """See `DriftKind`."""
    expected: Value
    found: Value
    difference: str
    """All that in words."""
    repaired: bool
    """The operation puts it right."""


class ChangedLine(Struct, frozen=True):
    file: str
    line: int
    removed: bool = False
    """The line is one of the old files'."""


class Loss(Struct, frozen=True):
    """What goes in a delete or a replacement, or is erased by an update such as a server's rebuild."""

    resource_id: UUID
    physical_id: str
    is_cloud_object: bool
    holds_data: bool
    served: bool
    """The resource has been complete at some time."""
    retained: bool
    """The stack lets go of the resource, and leaves it in place with all that it holds."""
    irreversible: bool = False
    """The resource goes while the update is still building, so a rollback cannot take it back."""
    is_fresh: bool = False
    """The operation that is still running has made the resource."""
    delete_failed: bool = False
    """An earlier delete of the resource has failed, or is still waiting."""

    @property
    def needs_consent(self) -> bool:
        return self.is_cloud_object and self.served and not self.retained


class PlannedChange(Struct, frozen=True):
    """Values are masked, and hold no unknowns."""

    resource_id: UUID
    """For a replacement, that of the new resource in the validation."""
    address: Address
    type: str
    resource_type: str
    """The built-in type, or `template`."""
    action: ChangeAction
    """Keep, add, update, replace or delete."""
    certain: bool = True
    """False if values that are known only after apply may make it less than this."""
    because: str = ""
    properties: tuple[PropertyChange, ...] = ()
    nests: bool = False
    contents_known: bool = True
    """False for a nested stack or group whose resources depend on what is known only after apply."""
    runs_script: bool = False
    loss: Loss | None = None
    family: str | None = None
    """The address with `*` for the names of group members, if it has any."""
    member: str | None = None
    """Those names."""
    drift: tuple[PlannedDrift, ...] = ()
    lines: tuple[ChangedLine, ...] = ()
    """Where the old files are known: the edits that lead to the loss."""
    moved_from: Address | None = None
    """Set for what a move names, and not for what lies inside that."""
    imported: str | None = None
    """The id of the object that an addition takes over. The `properties` are then those that it changes."""
    suggested_move: Move | None = None
    """This would keep the resource that the change destroys."""
    interruption: str = ""
    """How an update in place disturbs what uses the resource."""

    @property
    def shown_action(self) -> str:
        """An import, and a move that changes nothing else, are told as actions of their own."""
        is_move = self.action is ChangeAction.KEEP and self.moved_from
        return "import" if self.imported else "move" if is_move else str(self.action)

    @property
    def destroys(self) -> bool:
        return bool(self.loss and not self.loss.retained)

    @property
    def blamed(self) -> tuple[str, ...]:
        """The property that forces the change, or else all that differ."""
        names = tuple(changed.name for changed in self.properties)
        return (self.because,) if self.because in names else names

    @property
    def verb(self) -> str:
        """What a loss is, as a verb."""
        return "erase" if self.action is ChangeAction.UPDATE else str(self.action)

    def to_json(self) -> dict[str, Value]:
        loss = self.loss
        return {
            "resource": str(self.address),
            "family": self.family,
            "member": self.member,
            "type": self.type,
            "change": str(self.action),
            "shown_as": self.shown_action,
            "certain": self.certain,
            "because": self.because or None,
            "properties": [asdict(changed) for changed in self.properties],
            "drift": [asdict(difference) for difference in self.drift],
            "contents_known": self.contents_known,
            "runs_script": self.runs_script,
            "interruption": self.interruption or None,
            "moved_from": self.moved_from and str(self.moved_from),
            "imported": self.imported,
            "suggested_move": self.suggested_move and str(self.suggested_move),
            "physical_id": (loss and loss.physical_id) or None,
            "destroys": self.destroys,
            **{
                name: bool(loss and getattr(loss, name))
                for name in ("needs_consent", "holds_data", "retained", "irreversible")
            },
            **({"lines": [asdict(line) for line in self.lines]} if self.lines else {}),
        }


class QuotaUse(Struct, frozen=True):
    name: str
    needed: int
    """Beyond what is in use, at the moment when the operation takes most."""
    complete: bool
    """False if amounts that are known only after apply, or are hidden, come on top."""
    used: int | None
    """None if the cloud has not told."""
    limit: int | None

    @property
    def free(self) -> float:
        return math.inf if self.limit is None else max(self.limit - (self.used or 0), 0)

    @property
    def exceeded(self) -> bool:
        return self.needed > self.free


class Plan(Struct, frozen=True):
    action: Action
    changes: tuple[PlannedChange, ...]
    """Every resource at every depth, each before those inside it."""
    spared: frozenset[UUID] = frozenset()
    """The resources that exist, that matter, and that the run may not destroy."""
    changing: frozenset[UUID] = frozenset()
    """The cloud resources whose properties change in place, and which may so let go of what they hold."""
    policies: Mapping[UUID, str] = field(default_factory=lambda: MappingProxyType({}))
    """The deletion policies that keep data. They count from the moment that the operation is accepted."""
    failures: tuple[Diagnostic, ...] = ()
    """What is sure to fail the operation."""
    copies: tuple[tuple[str, str], ...] = ()
    """For a delete: the kind and id of each cloud object in which a snapshot of the stack keeps data."""
    quotas: tuple[QuotaUse, ...] = ()
    journeys: tuple[Move, ...] = ()
    """If anything moves: the old and the new address of each resource. Protection follows these."""

    @property
    def losses(self) -> list[tuple[PlannedChange, Loss]]:
        return [(change, change.loss) for change in self.changes if change.loss]

    @property
    def needs_consent(self) -> bool:
        return any(loss.needs_consent for _, loss in self.losses)

    @property
    def digest(self) -> str:
        """Stands for the losses that need consent, so that a confirmation holds for no others.

        Undoing or deleting what a running operation is making takes whatever it has made by then.
        """
        sweeping = self.action in (Action.ROLLBACK, Action.DELETE)
        ids = {
            loss.resource_id
            for _, loss in self.losses
            if loss.needs_consent and not (sweeping and loss.is_fresh)
        }
        return hashlib.sha256(" ".join(sorted(map(str, ids))).encode()).hexdigest()[:32]

    def forbidden_by(self, protected: Collection[str]) -> Iterable[PlannedChange]:
        """Protection stops no retry of what has failed, and no rollback of what has only just been made."""
        protected = carried(protected, self.journeys)
        for change, loss in self.losses if protected else ():
            is_routine = change.because in ("failed", "always") and not (
                loss.is_cloud_object or loss.holds_data
            )
            is_undone = self.action is Action.ROLLBACK and loss.is_fresh
            if loss.served and change.address.is_within(protected) and not (is_routine or is_undone):
                yield change

    def to_json(self) -> dict[str, Value]:
        return {
            "action": str(self.action),
            "changes": [change.to_json() for change in self.changes],
            "snapshot_data": [{"kind": kind, "id": object_id} for kind, object_id in self.copies],
            "failures": [failure.to_json() for failure in self.failures],
            "quotas": [asdict(use) | {"exceeded": use.exceeded} for use in self.quotas],
            "digest": self.digest,
        }


class CheckedPlan(Struct, frozen=True):
    """A plan that is made to be read, with all that was found on the way. Invalid files have no changes."""

    plan: Plan
    diagnostics: tuple[Diagnostic, ...]
    """The plan's failures are among them, as errors."""

    @property
    def report(self) -> Report:
        return Report.of_validation(list(self.diagnostics))

    @property
    def is_valid(self) -> bool:
        return not any(diagnostic.is_error for diagnostic in self.diagnostics)

    def to_json(self) -> dict[str, Value]:
        return self.report.to_json() | {"changes": [change.to_json() for change in self.plan.changes]}
