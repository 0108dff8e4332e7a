"""What an operation would do to a stack's resources, ready to be shown."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property

from msgspec import Struct

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import Loss, Plan, PlannedChange, PropertyChange
from orchweb.graph.planned import ACTION_STYLES
from orchweb.graph.styles import NodeStyle
from orchweb.hot.address import folded, in_ranges
from orchweb.hot.values import Value
from orchweb.web.display.values import format_value
from orchweb.web.editing.differences import Hunk, hunks

MAX_ROWS = 200
MAX_NAMED = 1_000
MAX_LINES = 40
_STYLES = {"move": NodeStyle.UPDATE, "import": NodeStyle.ADD} | {
    str(action): style for action, style in ACTION_STYLES.items()
}
_REASONS = {
    "type": "its type changes",
    "failed": "it failed",
    "unhealthy": "it is marked as unhealthy",
    "gone": "it no longer exists",
    "always": "every update replaces it",
    "restored": "it is restored from the snapshot",
}


class LossRow(Struct, frozen=True):
    change: PlannedChange
    loss: Loss

    @property
    def note(self) -> str:
        change, reason = self.change, PlanRow(self.change).reason
        if change.action is ChangeAction.UPDATE:
            return "its disk is erased" if change.certain else "its disk may be erased"
        if not change.certain:
            return f"may be {change.action}d"
        return reason if change.action is ChangeAction.DELETE else f"replaced, as {reason}"


class Losses:
    """What an operation destroys, by type. A nested template is not listed, but its resources are."""

    def __init__(self, plan: Plan) -> None:
        rows = [LossRow(change, loss) for change, loss in plan.losses if change.resource_type != "template"]
        rows.sort(key=_gravest_first)
        self.count = sum(not row.loss.retained for row in rows)
        self.copies = plan.copies
        stuck = dict.fromkeys(str(row.change.address) for row in rows if row.loss.delete_failed)
        self.stuck = list(stuck)[:MAX_ROWS]
        """The addresses of the resources whose delete has failed before."""
        self.by_type: dict[str, list[LossRow]] = {}
        for row in rows:
            self.by_type.setdefault(row.change.resource_type, []).append(row)
        self.max_per_type = max(20, MAX_NAMED // max(len(self.by_type), 1))


def _gravest_first(row: LossRow) -> tuple[bool, bool, str]:
    """Servers and volumes matter more than what exists only in the stack."""
    resource_type = row.change.resource_type
    return not row.loss.holds_data, resource_type.startswith("OS::Heat::"), resource_type


class PlanRow(Struct, frozen=True):
    change: PlannedChange
    others: Sequence[PlannedChange] = ()
    """The members of its group that have a like change."""

    @property
    def members(self) -> list[str]:
        return in_ranges(change.member or "" for change in (self.change, *self.others))

    @property
    def varies(self) -> bool:
        return any(other.properties != self.change.properties for other in self.others)

    @property
    def style(self) -> NodeStyle:
        return NodeStyle.DRIFTED if self.only_drifts else _STYLES[self.change.shown_action]

    @property
    def only_drifts(self) -> bool:
        return self.change.shown_action == ChangeAction.KEEP and bool(self.change.drift)

    @property
    def reason(self) -> str:
        because = self.change.because
        return because and _REASONS.get(because, because if " " in because else f"{because} changes")

    @property
    def properties(self) -> list[tuple[PropertyChange, list[Hunk]]]:
        """Secrets that differ look alike, and so have no hunks."""
        changed = [] if self.change.shown_action == ChangeAction.ADD else self.change.properties
        return [(prop, _shortened(hunks(_text(prop.old), _text(prop.new), context=1))) for prop in changed]


def _text(value: Value) -> str:
    return "" if value is None else format_value(value).removesuffix("\n") + "\n"


def _shortened(found: list[Hunk]) -> list[Hunk]:
    return [hunk[:MAX_LINES] for hunk in found[:5]]


def _most_telling_first(change: PlannedChange) -> tuple[bool, int]:
    """A parent that changes only through what it holds says least."""
    return change.nests and not change.properties, list(ACTION_STYLES).index(change.action)


def _likeness(change: PlannedChange) -> Hashable | None:
    marks = (
        change.because,
        change.certain,
        change.contents_known,
        change.runs_script,
        change.interruption,
        *(drift.difference for drift in change.drift),
    )
    names = tuple(changed.name for changed in change.properties)
    return (
        (change.family, change.action, change.type, marks, names, change.moved_from, change.imported)
        if change.family
        else None
    )


class ShownPlan:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.changes, self.digest, self.failures = plan, plan.changes, plan.digest, plan.failures
        changed = (
            change for change in plan.changes if change.drift or change.shown_action != ChangeAction.KEEP
        )
        self._changed = sorted(changed, key=_most_telling_first)
        self._folds = folded(self._changed, _likeness)

    @property
    def tally(self) -> list[tuple[NodeStyle, str]]:
        found = Counter(change.shown_action for change in self.changes)
        return [
            (style, f"{found[action]:,} to {action}") for action, style in _STYLES.items() if found[action]
        ]

    @property
    def drifted(self) -> int:
        return sum(bool(change.drift) for change in self.changes)

    @property
    def repairs(self) -> bool:
        return any(drift.repaired for change in self.changes for drift in change.drift)

    @property
    def rows(self) -> list[PlanRow]:
        return [PlanRow(change, others) for change, *others in self._folds[:MAX_ROWS]]

    @property
    def unlisted(self) -> int:
        return sum(map(len, self._folds[MAX_ROWS:]))

    @cached_property
    def losses(self) -> Losses:
        return Losses(self.plan)

    @property
    def scripts(self) -> list[str]:
        """The addresses of the deployments that would run."""
        return [str(change.address) for change in self._changed if change.runs_script]
