"""A diagnostic as `parts/cause.html` shows it, and what pages say of several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self
from uuid import UUID

from django.db.models import F, Min, Window
from django.db.models.functions import RowNumber
from msgspec import Struct, field

from orchweb.graph.model import Node
from orchweb.hot import codes
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.report import Diagnostic, Frame
from orchweb.stacks.models import Cause, Resource, Stack
from orchweb.web.display.excerpts import Excerpt, excerpt
from orchweb.web.display.streams import Stream
from orchweb.web.pages import Context

MAX_MEMBERS = 20


class Parent(Struct, frozen=True):
    """A frame of a trace."""

    frame: Frame
    node: Node | None = None
    excerpt: Excerpt | None = None


class Occurrence(Struct, frozen=True):
    """A cause as it happened to one member of a group."""

    diagnostic: Diagnostic
    node: Node | None
    streams: list[Stream]
    difference: str
    """What this member says that the first does not, if anything."""


class Explanation(Struct, frozen=True):
    """One cause, ready to be shown."""

    diagnostic: Diagnostic
    excerpt: Excerpt | None
    trace: list[Parent]
    node: Node | None = None
    streams: list[Stream] = field(default_factory=list)
    others: list[Occurrence] = field(default_factory=list)
    """Further members that failed alike. Each has its own stderr."""
    blocked: list[tuple[str, Node | None]] = field(default_factory=list)
    related: list[tuple[Related, Excerpt | None]] = field(default_factory=list)

    @classmethod
    def standalone(cls, diagnostic: Diagnostic) -> Self:
        """With no stored stack to link to, as on the create form."""
        related = [(place, snippet_of(place)) for place in diagnostic.related]
        return cls(diagnostic, snippet_of(diagnostic), list(map(Parent, diagnostic.trace)), related=related)

    @property
    def is_fixed_elsewhere(self) -> bool:
        """Whether the first related place, and not the diagnostic's own, is the one to edit."""
        return bool(self.related) and self.related[0][0].relation in (Relation.SCRIPT, Relation.VALUE)

    @property
    def unlisted(self) -> int:
        """How many members failed alike, beyond those in `others`."""
        return max(0, self.diagnostic.count - 1 - MAX_MEMBERS)

    @property
    def value_path(self) -> str:
        """The path of the output or property that the cause is about, if that can be traced."""
        resource, output, path = self.diagnostic.resource, self.diagnostic.output, self.diagnostic.path
        if output:
            return ".".join(filter(None, (resource, "outputs", output)))
        name = (path or "").partition(".properties.")[2].partition(".")[0]
        return f"{resource}.properties.{name}" if name and resource and self.node else ""


def snippet_of(place: Diagnostic | Related) -> Excerpt | None:
    """The one line of source that a diagnostic, or a place related to it, carries."""
    if not place.file:
        return None
    texts, reconstructed = [place.snippet] if place.snippet else [], getattr(place, "reconstructed", False)
    return excerpt(place.file, place.line, texts, place.line or 1, reconstructed)


def first_errors(operation_ids: Iterable[int]) -> dict[int, Diagnostic]:
    """The first error of each operation, by the operation's id, in one query."""
    return {cause.operation_id: cause.diagnostic for cause in Cause.objects.first_errors(operation_ids)}


def first_misses(stacks: Iterable[Stack]) -> dict[UUID, Diagnostic]:
    """For each stack, by its id and in one query, the first path that leads nowhere in today's files."""
    misses = Cause.objects.filter(
        root__in=list(stacks), code=codes.PATH_MISSES.name, operation__revision_id=F("root__revision_id")
    )
    firsts = misses.order_by().values("root_id").annotate(first=Min("pk")).values("first")
    return {cause.root_id: cause.diagnostic for cause in Cause.objects.filter(pk__in=firsts)}


def first_drift(stacks: Sequence[Stack]) -> dict[UUID, Diagnostic]:
    """For each stack, by its id and in one query, the first difference of its first drifted resource."""
    ranked = (
        Resource.objects.drifted()
        .filter(root__in=stacks)
        .annotate(
            rank=Window(RowNumber(), partition_by="root_id", order_by=["stack__depth", "position", "address"])
        )
    )
    firsts = ranked.filter(rank=1).values_list("root_id", "drift")
    return {root_id: Diagnostic.from_json(differences[0]) for root_id, differences in firsts}


def problem_counts(diagnostics: Sequence[Diagnostic], listed: int) -> Context:
    """What a page says of a validation's findings, of which it lists only the first."""
    return {
        "errors": sum(diagnostic.is_error for diagnostic in diagnostics),
        "severities": Counter(diagnostic.severity for diagnostic in diagnostics).items(),
        "unlisted": len(diagnostics[listed:]),
    }
