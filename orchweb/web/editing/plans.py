"""What an operation would do to a stack's resources, ready to be shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from django.db.models import QuerySet

from orchweb.engine.changes import Verdict
from orchweb.engine.planning.preview import LEFT_OVER, PlannedChange, PropertyChange, preview
from orchweb.engine.planning.validate import Validation
from orchweb.graph.looks import Look
from orchweb.graph.planned import VERDICT_LOOKS
from orchweb.hot.values import Value
from orchweb.stacks.models import Resource
from orchweb.web.display.values import format_value
from orchweb.web.editing.differences import Hunk, hunks

MOST_ROWS = 200
MOST_NAMED = 1_000
MOST_LINES = 40
_REASONS = {
    "type": "its type changes",
    "failed": "it failed",
    "unhealthy": "it is marked as unhealthy",
    "always": "every update replaces it",
    LEFT_OVER: LEFT_OVER,
}


@dataclass(frozen=True)
class Loss:
    address: str
    kind: str
    retained: bool
    """The stack lets go of it, and leaves it in place with all that it holds."""
    note: str = ""


class Losses:
    """What an operation destroys, by type. A nested template is not listed, but its resources are."""

    def __init__(self, losses: Sequence[Loss]) -> None:
        retained = tuple(f"{one.address}." for one in losses if one.retained)
        everything = [
            replace(one, retained=True) if one.address.startswith(retained) else one
            for one in losses
            if one.kind != "template"
        ]
        # Servers and volumes matter more than what exists only in the stack.
        everything.sort(key=lambda one: (one.kind.startswith("OS::Heat::"), one.kind))
        self.count = sum(not one.retained for one in everything)
        self.kinds: dict[str, list[Loss]] = {}
        for one in everything:
            self.kinds.setdefault(one.kind, []).append(one)
        self.most_each = max(20, MOST_NAMED // max(len(self.kinds), 1))

    @classmethod
    def of_rows(cls, resources: QuerySet[Resource]) -> Self:
        rows = resources.exclude(action="INIT").order_by("created_at", "position")
        found = rows.values_list("address", "kind", "deletion_policy", "external", "retired")
        return cls(
            [
                Loss(address, kind, external or policy == "Retain", LEFT_OVER if retired else "")
                for address, kind, policy, external, retired in found
            ]
        )


@dataclass(frozen=True)
class Row:
    change: PlannedChange

    @property
    def look(self) -> Look:
        return VERDICT_LOOKS[self.change.verdict]

    @property
    def reason(self) -> str:
        because = self.change.because
        return because and _REASONS.get(because, f"{because} changes")

    @property
    def properties(self) -> list[tuple[PropertyChange, list[Hunk]]]:
        """Secrets that differ look alike, and so have no hunks."""
        changed = [] if self.change.verdict is Verdict.ADD else self.change.properties
        return [(one, _shortened(hunks(_text(one.old), _text(one.new), context=1))) for one in changed]


def _text(value: Value) -> str:
    return "" if value is None else format_value(value).removesuffix("\n") + "\n"


def _shortened(found: list[Hunk]) -> list[Hunk]:
    return [hunk[:MOST_LINES] for hunk in found[:5]]


class Plan:
    def __init__(self, validation: Validation) -> None:
        self.changes = preview(validation)
        self._changed = sorted(
            (one for one in self.changes if one.verdict is not Verdict.KEEP),
            # A parent that changes only through what it holds says least.
            key=lambda one: (
                bool(one.resource.nested) and not one.properties,
                list(VERDICT_LOOKS).index(one.verdict),
            ),
        )

    @property
    def tally(self) -> list[tuple[Look, str]]:
        found = Counter(one.verdict for one in self.changes)
        return [
            (look, f"{found[verdict]:,} to {verdict}")
            for verdict, look in VERDICT_LOOKS.items()
            if found[verdict]
        ]

    @property
    def rows(self) -> list[Row]:
        return [Row(one) for one in self._changed[:MOST_ROWS]]

    @property
    def unlisted(self) -> int:
        return len(self._changed[MOST_ROWS:])

    @cached_property
    def losses(self) -> Losses:
        return Losses(
            [_loss(one) for one in self._changed if one.verdict in (Verdict.DELETE, Verdict.REPLACE)]
        )


def _loss(change: PlannedChange) -> Loss:
    resource, reason = change.resource, Row(change).reason
    note = (reason or "deleted") if change.verdict is Verdict.DELETE else f"replaced, as {reason}"
    if not change.certain:
        note = "may be replaced"
    retained = resource.external or resource.deletion_policy == "Retain"
    return Loss(resource.address, resource.kind.name, retained, note)
