"""Joins a stack's diagnostics to its graph and its source."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.state import FailureRole
from orchweb.graph.model import Graph, Node
from orchweb.hot import codes
from orchweb.hot.causes import combine, group_by_cause
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.secrets import Secrets
from orchweb.stacks import reports
from orchweb.stacks.models import Stack
from orchweb.web.display.diagnostics import MAX_MEMBERS, Explanation, Occurrence, Parent, snippet_of
from orchweb.web.display.excerpts import Excerpt, ShownSources
from orchweb.web.display.streams import Stream
from orchweb.web.stack_page.scripts import streams_in

MAX_ERRORS = 20
MAX_DRIFT = 20
MAX_REMARKS = 5
"""How many kinds of warning or note are listed, and how many of each kind."""
MAX_CAUSES = 300
"""For a reader who asks for all."""
_LINES_AFTER = 3


class LikeRemarks(Struct, frozen=True):
    """The warnings or notes that have one code."""

    shown: list[Explanation]
    count: int

    @property
    def is_long(self) -> bool:
        """Whether all are listed only on request."""
        return self.count > MAX_REMARKS

    @property
    def unlisted(self) -> int:
        return self.count - len(self.shown)


class Findings(Struct, frozen=True):
    errors: list[Explanation]
    broken_outputs: list[Explanation]
    """They are only warnings, but the graph draws them as failures."""
    drift: LikeRemarks
    remarks: list[LikeRemarks]
    unlisted: int
    """How many are neither shown nor counted in `remarks`."""


class ShownCauses:
    def __init__(self, stack: Stack, graph: Graph, secrets: Secrets) -> None:
        self._graph, self._secrets, self._occurrences = graph, secrets, reports.occurrences(stack)
        undone = (attempt := stack.attempt) and attempt.undoes
        revisions = [stack.revision, undone.revision if undone else None]
        self._sources = [ShownSources(stack, revision) for revision in revisions if revision]

    def explain(self, node: Node, *, everything: bool = False) -> Findings:
        """The first causes that concern a node."""
        causes = group_by_cause(self._relevant_to(node))
        errors = [alike for alike in causes if alike[0].is_error]
        broken: list[list[Diagnostic]] = []
        by_code = defaultdict[tuple[str, str], list[list[Diagnostic]]](list)
        for alike in causes[len(errors) :]:
            is_broken = (subject := self._graph.subject_of(alike[0])) and subject.node_kind == "output"
            (broken if is_broken else by_code[alike[0].severity, alike[0].code]).append(alike)
        most_errors, most = (MAX_CAUSES, MAX_CAUSES) if everything else (MAX_ERRORS, MAX_REMARKS)
        drift = by_code.pop((Severity.WARNING, codes.DRIFT.name), [])
        errors, broken, kinds = errors[:most_errors], broken[:most], list(by_code.values())[:most]
        each = max(MAX_REMARKS, most // (len(kinds) or 1))
        return Findings(
            list(map(self._explanation, errors)),
            list(map(self._explanation, broken)),
            LikeRemarks(list(map(self._explanation, drift[: max(most, MAX_DRIFT)])), len(drift)),
            [LikeRemarks(list(map(self._explanation, kind[:each])), len(kind)) for kind in kinds],
            len(causes) - sum(map(len, (errors, broken, drift, *kinds))),
        )

    @property
    def all(self) -> list[Diagnostic]:
        return [alike[0] for alike in group_by_cause(self._occurrences)]

    def _relevant_to(self, node: Node) -> list[Diagnostic]:
        if node is self._graph.root:
            return self._occurrences
        family = {node, *node.walk()}
        within = [cause for cause in self._occurrences if self._graph.subject_of(cause) in family]
        if not node.role or any(cause.is_error for cause in within):
            return within
        errors = [cause for cause in self._occurrences if cause.is_error]
        if node.role == FailureRole.THROUGH:
            return within + ([error for error in errors if error.output] or errors)
        return within + ([error for error in errors if node.address in error.blocked] or errors)

    def _explanation(self, alike: list[Diagnostic]) -> Explanation:
        diagnostic, node = combine(alike), self._graph.subject_of(alike[0])
        way = [*node.ancestors[1:], node] if node else []
        parents = iter(step for step in way if step.parent and step.parent.node_kind != "group")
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
            [self._occurrence(member, diagnostic) for member in alike[1 : MAX_MEMBERS + 1]],
            [(address, self._graph.by_address.get(address)) for address in diagnostic.blocked],
            [(place, self._excerpt(place)) for place in diagnostic.related],
        )

    def _occurrence(self, member: Diagnostic, first: Diagnostic) -> Occurrence:
        def lines(said: Diagnostic) -> list[str]:
            printed = (line for stream in self._streams(said) for line in stream.text.splitlines())
            return [said.message, *printed]

        known = set(lines(first))
        new_lines = (line for line in reversed(lines(member)) if line not in known and line.strip())
        return Occurrence(member, self._graph.subject_of(member), self._streams(member), next(new_lines, ""))

    def _streams(self, diagnostic: Diagnostic) -> list[Stream]:
        """Standard output is shown only if the script had nothing else to say."""
        stdout = None if diagnostic.deploy_stderr else diagnostic.deploy_stdout or None
        return streams_in(replace(diagnostic, deploy_stdout=stdout), self._secrets)

    def _excerpt(self, place: Diagnostic | Related) -> Excerpt | None:
        """After a rollback there are two versions of a file. The right one has the place's line."""
        if (file := place.file) and (line := place.line):
            last = min(getattr(place, "end_line", None) or line, line + _LINES_AFTER)
            for sources in self._sources:
                texts = sources.texts(file, line, line)
                if texts and texts[0].startswith(place.snippet or ""):
                    return sources.around(file, line, last)
        return snippet_of(place)
