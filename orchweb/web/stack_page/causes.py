"""Joins a stack's diagnostics to its graph and its source."""

from dataclasses import replace

from orchweb.engine.state import FailureRole
from orchweb.graph.model import Graph, Node, output_id
from orchweb.hot.diagnostics.report import Diagnostic, combine, group_by_cause
from orchweb.hot.secrets import Secrets
from orchweb.stacks import reports
from orchweb.stacks.models import Stack
from orchweb.web.display.diagnostics import MAX_MEMBERS, Explanation, Occurrence, Parent, snippet_of
from orchweb.web.display.excerpts import Excerpt, ShownSources
from orchweb.web.display.streams import Stream
from orchweb.web.stack_page.scripts import streams_in

MAX_ERRORS = 20
MAX_REMARKS = 5
MAX_CAUSES = 300
"""For a reader who asks for all."""
_LINES_AFTER = 3


class ShownCauses:
    def __init__(self, stack: Stack, graph: Graph, secrets: Secrets) -> None:
        self._graph, self._secrets, self._occurrences = graph, secrets, reports.occurrences(stack)
        undone = (attempt := stack.attempt) and attempt.undoes
        revisions = [stack.revision, undone.revision if undone else None]
        self._sources = [ShownSources(stack, revision) for revision in revisions if revision]

    def explain(self, node: Node, *, everything: bool = False) -> tuple[list[Explanation], int]:
        """The first causes that concern a node, and how many more there are."""
        causes = group_by_cause(self._relevant_to(node))
        errors = [alike for alike in causes if alike[0].is_error]
        remarks = [alike for alike in causes if not alike[0].is_error]
        shown = causes[:MAX_CAUSES] if everything else errors[:MAX_ERRORS] + remarks[:MAX_REMARKS]
        return list(map(self._explanation, shown)), len(causes) - len(shown)

    @property
    def all(self) -> list[Diagnostic]:
        return [alike[0] for alike in group_by_cause(self._occurrences)]

    def _relevant_to(self, node: Node) -> list[Diagnostic]:
        if node is self._graph.root:
            return self._occurrences
        family = {node, *node.walk()}
        within = [one for one in self._occurrences if self._node_of(one) in family]
        if not node.role or any(one.is_error for one in within):
            return within
        errors = [one for one in self._occurrences if one.is_error]
        if node.role == FailureRole.THROUGH:
            return within + ([one for one in errors if one.output] or errors)
        return within + ([one for one in errors if node.address in one.blocked] or errors)

    def _node_of(self, one: Diagnostic) -> Node | None:
        """A warning from validation has the ids of a plan, so it goes by its address."""
        key = output_id(one.stack_id, one.output) if one.stack_id and one.output else one.resource_id
        return self._graph.nodes.get(key or "") or self._graph.by_address.get(one.resource or "")

    def _explanation(self, alike: list[Diagnostic]) -> Explanation:
        diagnostic, node = combine(alike), self._node_of(alike[0])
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
            [self._occurrence(one, diagnostic) for one in alike[1 : MAX_MEMBERS + 1]],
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
        return snippet_of(one)
