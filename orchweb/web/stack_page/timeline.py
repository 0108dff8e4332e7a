"""When each resource of an operation ran, and which of them set its length.

A timeline is read from events and edges alone, so it serves a stack that was read from another Heat too.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from django.utils import timezone
from msgspec import Struct, field

from orchweb.database.sql_text import IdText
from orchweb.engine.state import Action, Status
from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import FAILURES, NodeStyle
from orchweb.stacks.models import Operation

SMALL = 40
"""A timeline of this many spans is shown whole. A larger one opens its critical path and its failures."""
MAX_IN_A_BOX = 16
MORE = 100
_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600)


class TimeSpan(Struct, eq=False):
    id: str
    name: str
    address: str
    start: float
    """In seconds from the operation's first event."""
    end: float = 0
    finished_as: int = 0
    """The span's position in the order of ending, which clocks that count whole seconds do not tell."""
    action: str = ""
    status: str = ""
    node: Node | None = None
    critical: bool = False
    children: "list[TimeSpan]" = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def style(self) -> NodeStyle:
        role = self.node.role if self.node and self.status == Status.FAILED else ""
        return NodeStyle.of(self.action, self.status, role)


class TimelineRow(Struct, frozen=True):
    """A span, or with `rest` a count of those that are left out."""

    span: TimeSpan
    inside: "list[TimelineRow]"
    left: float
    width: float
    """In percent of the operation."""
    rest: int = 0

    @property
    def right(self) -> float:
        return round(self.left + self.width, 2)


class Timeline:
    def __init__(self, operation: Operation, graph: Graph, choices: Mapping[str, bool]) -> None:
        self.operation, self._graph, self._choices = operation, graph, choices
        self._spans = _read(operation)
        self.seconds = max((span.end for span in self._spans), default=0)
        self._root = TimeSpan("", "", "", 0, self.seconds, node=graph.root)
        self._nest()
        self.critical_path: list[TimeSpan] = []
        """The spans that hold no others, in order."""
        self._mark(self._root)

    def _nest(self) -> None:
        """The graph says what holds a resource. Of one that is gone, only the address tells.

        A replacement and what it replaces share an address, and the later holds what follows.
        """
        by_id = {span.id: span for span in self._spans}
        latest = {span.address: span for span in reversed(self._spans)}
        for span in self._spans:
            node = self._graph.nodes.get(span.id)
            span.node = node or self._graph.by_address.get(span.address)
            latest[span.address] = span
            outer = span.address.removesuffix(span.name).removesuffix(".")
            holder = by_id.get(node.parent.id) if node and node.parent else None
            holder = holder or (latest.get(outer) if outer != span.address else None)
            (holder or self._root).children.append(span)

    def _mark(self, box: TimeSpan) -> None:
        """From the last to end, go back through whatever each one last waited for."""
        if not box.children:
            self.critical_path += [box] if box is not self._root else []
            return
        by_node, before = defaultdict(list), defaultdict(list)
        for child in box.children:
            by_node[child.node and child.node.id].append(child)
        for link in box.node.links if box.node else ():
            for first in by_node[link.source]:
                for second in by_node[link.target]:
                    if (first.action == Action.DELETE) == (second.action == Action.DELETE):
                        before[second].append(first)
                        before[first].append(second)  # A delete goes the other way. Time tells which.
        chain, step = [], _last(box.children)
        while step:
            step.critical = True
            chain.append(step)
            step = _last(_ended_before(step, before[step])) or _unlinked_before(step, box)
        for span in reversed(chain):
            self._mark(span)

    @property
    def rows(self) -> list[TimelineRow]:
        return self._rows(self._root)

    def _rows(self, box: TimeSpan) -> list[TimelineRow]:
        small, limit, rest_id = len(self._spans) <= SMALL, MAX_IN_A_BOX, f"{box.id}-rest"
        while self._choices.get(rest_id):
            limit += MORE
            rest_id = f"{box.id}-rest{limit}"
        ranked = sorted(
            box.children, key=lambda span: (not _is_notable(span), not span.critical, -span.seconds)
        )
        kept = set(ranked if small or len(ranked) <= limit + 1 else ranked[:limit])
        rows = []
        for span in (child for child in box.children if child in kept):
            is_slow = span.critical and span.seconds >= self.seconds / 10
            is_urgent = span is ranked[0] and _is_notable(span)
            is_open = self._choices.get(span.id, small or is_slow or is_urgent)
            rows.append(self._row(span, self._rows(span) if is_open else []))
        if others := ranked[len(kept) :]:
            start, end = min(span.start for span in others), max(span.end for span in others)
            rows.append(self._row(TimeSpan(rest_id, "", "", start, end), [], len(others)))
        return rows

    def _row(self, span: TimeSpan, inside: list[TimelineRow], rest: int = 0) -> TimelineRow:
        scale = 100 / (self.seconds or 1)
        width = max(span.seconds * scale, 0.5)
        left = min(span.start * scale, 100 - width)
        return TimelineRow(span, inside, round(left, 2), round(width, 2), rest)

    @property
    def ticks(self) -> Iterator[tuple[float, float]]:
        """The seconds and the percentage of each tick."""
        whole_hours = math.ceil(self.seconds / 18_000) * 3600
        step = next((tick for tick in _TICKS if self.seconds / tick <= 5), whole_hours)
        for number in range(math.ceil(0.9 * self.seconds / step)):
            yield number * step, round(100 * number * step / self.seconds, 2)

    @property
    def slowest(self) -> list[TimeSpan]:
        """The few steps of the critical path that took most of the time."""
        ranked = sorted(self.critical_path, key=lambda span: -span.seconds)
        return [span for span in ranked[:3] if span.seconds and span.seconds >= self.seconds / 10]


def _read(operation: Operation) -> list[TimeSpan]:
    events = operation.events.exclude(resource_id=None).order_by("time", "pk")
    rows = list(events.values_list(IdText("resource_id"), "name", "address", "action", "status", "time"))
    spans: dict[str, TimeSpan] = {}
    zero: datetime | None = None
    for number, (key, name, address, action, status, time) in enumerate(rows):
        seconds = (time - (zero := zero or time)).total_seconds()
        if (span := spans.get(key)) is None:
            span = spans[key] = TimeSpan(key, name, address or name, seconds)
        span.end, span.finished_as, span.action, span.status = seconds, number, action, status
    for span in spans.values():
        if zero and (span.status == Status.IN_PROGRESS or span.action == Action.INIT):
            span.end = max(span.end, ((operation.ended_at or timezone.now()) - zero).total_seconds())
            span.finished_as = 2 * len(rows) - span.finished_as  # Of those still running, the oldest counts.
    return list(spans.values())


def _is_notable(span: TimeSpan) -> bool:
    return span.style in FAILURES or span.status == Status.IN_PROGRESS


def _last(spans: list[TimeSpan]) -> TimeSpan | None:
    return max(spans, key=lambda span: (span.end, span.finished_as), default=None)


def _ended_before(span: TimeSpan, others: list[TimeSpan]) -> list[TimeSpan]:
    ended = (sibling for sibling in others if sibling.end <= span.start)
    return [sibling for sibling in ended if sibling.finished_as < span.finished_as]


def _has_lost_edges(span: TimeSpan) -> bool:
    return span.action == Action.DELETE or span.node is None or span.node.id != span.id


def _unlinked_before(span: TimeSpan, box: TimeSpan) -> TimeSpan | None:
    """Batches and deleted resources have no edges. Take what ended last, if it explains the delay."""
    is_group = box.node is not None and box.node.node_kind == "group"
    any_may_precede = is_group or _has_lost_edges(span)
    candidates = [sibling for sibling in box.children if any_may_precede or _has_lost_edges(sibling)]
    previous = _last(_ended_before(span, candidates))
    return previous if previous and previous.seconds > (span.start - box.start) / 20 else None
