"""Joins a stack's diagnostics to its graph and its source."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from django.db.models import Min

from orchweb.engine.state import Role
from orchweb.graph.model import Graph, Node, output_id
from orchweb.hot.diagnostics import Diagnostic, Frame, combine, group_by_cause
from orchweb.hot.masking import Secrets
from orchweb.hot.problems import Severity
from orchweb.stacks import reports
from orchweb.stacks.models import Cause, Stack
from orchweb.web.excerpts import Excerpt, Sources, excerpt
from orchweb.web.pages import Context
from orchweb.web.scripts import streams_in
from orchweb.web.streams import Stream

MOST_ERRORS = MOST_MEMBERS = 20
MOST_REMARKS = 5
MOST_CAUSES = 300
"""For a reader who asks for all."""
_LINES_AFTER = 3


@dataclass(frozen=True)
class Parent:
    """A frame of a trace."""

    frame: Frame
    node: Node | None = None
    excerpt: Excerpt | None = None


@dataclass(frozen=True)
class Occurrence:
    """A cause as it befell one resource."""

    diagnostic: Diagnostic
    node: Node | None
    streams: list[Stream]
    difference: str
    """What it says that the first does not, if anything."""


@dataclass(frozen=True)
class Explanation:
    """One cause, ready to be shown."""

    diagnostic: Diagnostic
    excerpt: Excerpt | None
    trace: list[Parent]
    node: Node | None = None
    streams: list[Stream] = field(default_factory=list)
    others: list[Occurrence] = field(default_factory=list)
    """Further members that failed alike. Each has its own stderr."""
    blocked: list[tuple[str, Node | None]] = field(default_factory=list)

    @classmethod
    def of_refusal(cls, diagnostic: Diagnostic) -> Self:
        """For a stack that was never made."""
        return cls(diagnostic, _snippet(diagnostic), list(map(Parent, diagnostic.trace)))

    @property
    def unlisted(self) -> int:
        return max(0, self.diagnostic.count - 1 - MOST_MEMBERS)

    @property
    def value_path(self) -> str:
        """That of the output or property in which it lies."""
        one = self.diagnostic
        if one.output:
            return ".".join(filter(None, (one.resource, "outputs", one.output)))
        name = (one.path or "").partition(".properties.")[2].partition(".")[0]
        return f"{one.resource}.properties.{name}" if name and one.resource and self.node else ""


def _snippet(one: Diagnostic) -> Excerpt | None:
    if not one.file:
        return None
    return excerpt(one.file, one.line, [one.snippet] if one.snippet else [], one.line or 1, one.reconstructed)


def first_errors(operation_ids: Iterable[int]) -> dict[int, Diagnostic]:
    """By operation, in one query."""
    errors = Cause.objects.filter(operation__in=operation_ids, severity=Severity.ERROR)
    firsts = errors.order_by().values("operation_id").annotate(first=Min("pk")).values("first")
    return {cause.operation_id: cause.diagnostic for cause in Cause.objects.filter(pk__in=firsts)}


def counted(diagnostics: Sequence[Diagnostic], listed: int) -> Context:
    """What a page says of a validation's findings, of which it lists only the first."""
    return {
        "errors": sum(one.is_error for one in diagnostics),
        "severities": Counter(one.severity for one in diagnostics).items(),
        "unlisted": len(diagnostics[listed:]),
    }


class Causes:
    def __init__(self, stack: Stack, graph: Graph, secrets: Secrets) -> None:
        self._graph, self._secrets, self._occurrences = graph, secrets, reports.occurrences(stack)
        undone = stack.operation and stack.operation.undoes
        revisions = [stack.revision, undone.revision if undone else None]
        self._sources = [Sources(stack, revision) for revision in revisions if revision]

    def explain(self, node: Node, *, everything: bool = False) -> tuple[list[Explanation], int]:
        """The first causes that bear on a node, and how many more there are."""
        causes = group_by_cause(self._bearing_on(node))
        errors = [alike for alike in causes if alike[0].is_error]
        remarks = [alike for alike in causes if not alike[0].is_error]
        shown = causes[:MOST_CAUSES] if everything else errors[:MOST_ERRORS] + remarks[:MOST_REMARKS]
        return list(map(self._explanation, shown)), len(causes) - len(shown)

    @property
    def all(self) -> list[Diagnostic]:
        return [alike[0] for alike in group_by_cause(self._occurrences)]

    def _bearing_on(self, node: Node) -> list[Diagnostic]:
        if node is self._graph.root:
            return self._occurrences
        family = {node, *node.walk()}
        within = [one for one in self._occurrences if self._node_of(one) in family]
        if not node.role or any(one.is_error for one in within):
            return within
        errors = [one for one in self._occurrences if one.is_error]
        if node.role == Role.THROUGH:
            return within + ([one for one in errors if one.output] or errors)
        return within + ([one for one in errors if node.address in one.blocked] or errors)

    def _node_of(self, one: Diagnostic) -> Node | None:
        """A warning from validation has the ids of a forecast, so it goes by its address."""
        key = output_id(one.stack_id, one.output) if one.stack_id and one.output else one.resource_id
        return self._graph.nodes.get(key or "") or self._graph.by_address.get(one.resource or "")

    def _explanation(self, alike: list[Diagnostic]) -> Explanation:
        diagnostic, node = combine(alike), self._node_of(alike[0])
        way = [*node.ancestors[1:], node] if node else []
        parents = iter(step for step in way if step.parent and step.parent.kind != "group")
        # After a rollback, an error lies in the files that were undone.
        sources = self._sources[-1 if diagnostic.is_error else 0] if self._sources else None
        return Explanation(
            diagnostic,
            self._excerpt(diagnostic),
            [
                Parent(frame, next(parents, None), sources.line(frame.file, frame.line) if sources else None)
                for frame in diagnostic.trace
            ],
            node,
            self._streams(diagnostic),
            [self._occurrence(one, diagnostic) for one in alike[1 : MOST_MEMBERS + 1]],
            [(address, self._graph.by_address.get(address)) for address in diagnostic.blocked],
        )

    def _occurrence(self, one: Diagnostic, first: Diagnostic) -> Occurrence:
        def lines(said: Diagnostic) -> list[str]:
            return [
                said.message,
                *(line for stream in self._streams(said) for line in stream.text.splitlines()),
            ]

        known = set(lines(first))
        difference = next((line for line in reversed(lines(one)) if line not in known and line.strip()), "")
        return Occurrence(one, self._node_of(one), self._streams(one), difference)

    def _streams(self, one: Diagnostic) -> list[Stream]:
        """Standard output is shown only if the script had nothing else to say."""
        return streams_in(
            replace(one, deploy_stdout=None if one.deploy_stderr else one.deploy_stdout or None),
            self._secrets,
        )

    def _excerpt(self, one: Diagnostic) -> Excerpt | None:
        """After a rollback there are two versions of a file. The right one has the diagnostic's line."""
        if one.file and one.line:
            last = min(one.end_line or one.line, one.line + _LINES_AFTER)
            for sources in self._sources:
                texts = sources.texts(one.file, one.line, one.line)
                if texts and texts[0].startswith(one.snippet or ""):
                    return sources.around(one.file, one.line, last)
        return _snippet(one)
