"""Everything about the selected node. A template asks only for what its tab shows."""

from functools import cached_property

from django.db.models import Q

from orchweb.graph.model import Graph, Node
from orchweb.hot.address import Address
from orchweb.stacks import reports
from orchweb.stacks.models import Event, Resource, Revision, Stack
from orchweb.stacks.operations.inquiry import has_console
from orchweb.web.display.diagnostics import Explanation
from orchweb.web.display.excerpts import Excerpt, ShownSources
from orchweb.web.display.values import ValueFormatter
from orchweb.web.stack_page.causes import Findings, ShownCauses
from orchweb.web.stack_page.neighbours import Neighbour, neighbours_of
from orchweb.web.stack_page.node_values import NodeValues
from orchweb.web.stack_page.origins import Origin
from orchweb.web.stack_page.scripts import ScriptText, ShownScript
from orchweb.web.stack_page.waits import Waits

MAX_EVENTS = 200
_DEFINITION_LINES = 30


class Panel:
    def __init__(
        self, stack: Stack, graph: Graph, node: Node, *, revealed: bool, all_causes: bool = False
    ) -> None:
        self.all_causes = all_causes
        self.node, self.is_root, self.revealed = node, node is graph.root, revealed
        self._stack, self._graph = stack, graph
        self.secrets = reports.secrets_of(stack)
        self._formatter = ValueFormatter(self.secrets, revealed)

    @cached_property
    def resource(self) -> Resource | None:
        if self.is_root or self.node.node_kind == "output":
            return None
        return self._stack.all_resources.filter(pk=self.node.id).first()

    @cached_property
    def inner_stack(self) -> Stack | None:
        return self._stack.family.filter(pk=self.node.stack_id).first() if self.node.stack_id else None

    @cached_property
    def physical_id(self) -> str:
        """A RandomString's id may be its value."""
        return self.secrets.mask(self.resource.physical_id) if self.resource else ""

    @property
    def is_protected(self) -> bool:
        names = (node.name for node in (*self.node.ancestors, self.node)[1:])
        return Address(tuple(names)).is_within(self._stack.protected)

    # Why the node is as it is

    @cached_property
    def causes(self) -> ShownCauses:
        return ShownCauses(self._stack, self._graph, self.secrets)

    @cached_property
    def findings(self) -> Findings:
        return self.causes.explain(self.node, everything=self.all_causes)

    @property
    def errors(self) -> list[Explanation]:
        return self.findings.errors

    @property
    def reason(self) -> str:
        """Heat's words, for a failure that has no diagnostic, such as a cancel."""
        subject = self._stack if self.is_root else self.resource
        return subject.reason if subject and subject.status == "FAILED" and not self.errors else ""

    @cached_property
    def waits(self) -> Waits:
        return Waits(self._stack, self._graph, self.node)

    # Edges

    @cached_property
    def neighbours(self) -> dict[str, list[Neighbour]]:
        return {
            "Needs": neighbours_of(self._graph, self.node, forward=False),
            "Needed by": neighbours_of(self._graph, self.node, forward=True),
        }

    def edge_from(self, source: Node | None) -> tuple[Neighbour, Excerpt | None] | None:
        for neighbour in self.neighbours["Needs"] if source else ():
            if neighbour.node is source and not neighbour.is_of_a_box:
                line = neighbour.edge.line
                return neighbour, self._sources.around(neighbour.file, line, line) if self._sources else None
        return None

    # The script

    @cached_property
    def script(self) -> ShownScript | None:
        return ShownScript.of(self.resource, self.secrets) if self.resource else None

    @property
    def streams_in_causes(self) -> set[str]:
        return {stream.name for cause in self.errors if cause.node is self.node for stream in cause.streams}

    @cached_property
    def script_text(self) -> ScriptText | None:
        return self.script.text(self._formatter) if self.script else None

    @property
    def has_console(self) -> bool:
        return self.resource is not None and has_console(self.resource)

    # Values

    @cached_property
    def node_values(self) -> NodeValues:
        return NodeValues(
            self.node, self.resource, self.inner_stack, self._formatter, has_script=bool(self.script)
        )

    def origin(self, path: str) -> Origin:
        return Origin(self._stack, self._graph, path, self._formatter)

    # History and source

    @cached_property
    def events(self) -> list[Event]:
        return self._events(MAX_EVENTS)

    @cached_property
    def latest_events(self) -> list[Event]:
        return self._events(5)

    def _events(self, limit: int) -> list[Event]:
        """The newest first. A box has the events of everything in it."""
        events = self._stack.all_events.order_by("-pk")
        if self.node.node_kind == "output":
            return []
        if not self.is_root:
            events = events.filter(Q(resource_id=self.node.id) | self._events_inside())
        # A nested stack's own events repeat those of the resource that holds it.
        return list(events.filter(Q(resource_id__isnull=False) | Q(stack=self._stack))[:limit])

    def _events_inside(self) -> Q:
        """A sibling named `a.b` has an address that starts like those inside the box `a`."""
        if not self.node.stack_id:
            return Q()
        address = self.node.address
        inside = Q(address__startswith=f"{address}.", stack__address__startswith=address)
        for namesake in self._stack.namesakes_of(address):
            inside &= ~Q(address=namesake) & ~Q(address__startswith=f"{namesake}.")
        return inside

    @property
    def has_older_events(self) -> bool:
        return len(self.events) == MAX_EVENTS

    @cached_property
    def _revision(self) -> Revision | None:
        return (self.resource and self.resource.stack.revision) or self._stack.revision

    @cached_property
    def _sources(self) -> ShownSources | None:
        return ShownSources(self._stack, self._revision) if self._revision else None

    @cached_property
    def definition(self) -> Excerpt | None:
        """A retired resource is no longer in the text."""
        if not (self.resource and self._sources) or self.node.retired:
            return None
        last = min(self.resource.end_line, self.node.line + _DEFINITION_LINES)
        return self._sources.around(self.node.file, self.node.line, last)

    @property
    def files(self) -> list[str]:
        revision = self._revision
        return sorted(revision.files.keys() - set(revision.operator_environments)) if revision else []

    def source(self, file: str | None, line: int | None) -> Excerpt | None:
        """By default, where the node is defined."""
        if file not in self.files:
            file, line = self.node.file, None if self.is_root or self.node.retired else self.node.line
        return self._sources.whole(file, line) if self._sources else None
