"""Leads edges down through the lanes, and sideways only in the channels between rows.

Stops that lead to just the same stops share a *bus*, so each line that joins a bus leads to all its ends.
"""

from collections import defaultdict
from heapq import heappop, heappush
from itertools import pairwise

from msgspec import Struct, field

from orchweb.graph.layout.reduction import Pair
from orchweb.graph.layout.rows import GAP, RowPlan, channel_height
from orchweb.graph.shapes import Point

_INSET = 18
"""No edge meets a node nearer to its corner."""
_ASIDE = 12
_NEAR = 5
_FIRST_TRACK, _ARROW = 11, 17
_MOST_COMPARED = 24
"""The buses of a channel are compared in pairs, if there are no more than these."""
_AIRY_HEIGHT, _MOST_STRETCH = 500, 1.7
"""A picture that is lower than this has its channels stretched, which sets their lines further apart."""


class _Bus(Struct, eq=False):
    hops: list[Pair] = field(default_factory=list)
    ups: set[float] = field(default_factory=set)
    downs: set[float] = field(default_factory=set)
    span: tuple[float, float] = (0, 0)

    def overlaps(self, other: "_Bus") -> bool:
        return self.span[0] < other.span[1] + GAP and other.span[0] < self.span[1] + GAP

    def cost_above(self, other: "_Bus") -> int:
        """The lines that would cross, and far worse, those that would run into each other."""
        crossing = sum(other.span[0] < x < other.span[1] for x in self.downs)
        crossing += sum(self.span[0] < x < self.span[1] for x in other.ups)
        return crossing + 100 * any(abs(down - up) < _NEAR for down in self.downs for up in other.ups)


class Arrangement:
    """The inside of one box. Children are known by their position."""

    def __init__(self, rows: RowPlan, width: float, middles: dict[int, float]) -> None:
        self._rows, self._middles = rows, middles
        self.junctions = rows.junctions
        self._tops: list[float] = []
        self._bottoms: list[float] = []
        self._ends: dict[Pair, tuple[float, float]] = {}
        self._levels: dict[Pair, float] = {}
        self._entries, self._exits = self._doors()
        solid = sum(map(rows.height_of, rows.rows))
        spare = (_AIRY_HEIGHT - solid) / max(rows.size[1] - solid, 1) if rows.outline.spreads else 1
        self._stretch = min(max(spare, 1), _MOST_STRETCH)
        top = 0.0
        for row in rows.rows:
            self._tops.append(top)
            self._bottoms.append(top + rows.height_of(row))
            top = self._bottoms[-1] + self._lay_channel(row, self._bottoms[-1])
        self.size: Point = (width, self._bottoms[-1])
        self.corners: list[Point] = [
            (self._span(n)[0], self._tops[rows.row_of[n]]) for n in range(rows.count)
        ]
        self.lines = {pair: self._line(pair, way) for pair, way in rows.ways.items()}
        """The points of each edge that no longer path implies."""

    def detour(self, pair: Pair) -> list[Point]:
        """For an edge that was left out: a way between the nodes, which moves none of them."""
        upper, lower = sorted(pair, key=self._rows.row_of.__getitem__)
        side = _ASIDE if self._middles[lower] >= self._middles[upper] else -_ASIDE
        x, goal = self._middles[upper] + 2 * side, self._middles[lower] - 2 * side
        points, last = [(x, self._bottom_of(upper))], self._rows.row_of[lower]
        for index in range(self._rows.row_of[upper] + 1, last + 1):
            onward = goal if index == last else self._way_through(index, x, goal)
            level = self._bottoms[index - 1] + _NEAR
            points += [(x, level), (onward, level)] * (onward != x)
            x = onward
        points.append((x, self._tops[last]))
        return points if upper == pair[0] else points[::-1]

    def _way_through(self, index: int, x: float, goal: float) -> float:
        spans = [self._span(stop) for stop in self._rows.rows[index]]
        if all(x <= left - _NEAR or x >= right + _NEAR for left, right in spans):
            return x
        beside = (side for left, right in spans for side in (left - GAP / 2, right + GAP / 2))
        return min(beside, key=lambda side: abs(side - x) + abs(side - goal))

    def _span(self, stop: int) -> tuple[float, float]:
        half = self._rows.widths[stop] / 2
        return self._middles[stop] - half, self._middles[stop] + half

    def _bottom_of(self, number: int) -> float:
        return self._tops[self._rows.row_of[number]] + self._rows.sizes[number][1]

    def _nearest(self, number: int, x: float) -> float:
        left, right = self._span(number)
        return min(max(x, left + _INSET), right - _INSET)

    def _doors(self) -> tuple[dict[int, float], dict[int, float]]:
        """Where edges enter each stop, and where they leave it: off its middle if that saves a bend."""
        rows, entries, exits = self._rows, dict(self._middles), dict(self._middles)
        for lane in range(rows.count, len(rows.widths)):
            for lower in rows.hops[lane]:
                if lower < rows.count and self._nearest(lower, exits[lane]) == exits[lane]:
                    entries[lower] = exits[lane]
        for upper, lowers in rows.hops.items():
            below = [entries[lower] for lower in sorted(lowers - rows.outline.boxes)]
            if upper < rows.count and below:
                nearest = min((abs(x - exits[upper]), x) for x in below)[1]
                if self._nearest(upper, nearest) == nearest:
                    exits[upper] = nearest
        return entries, exits

    def _ends_of(self, upper: int, lower: int) -> tuple[float, float]:
        boxes, up, down = self._rows.outline.boxes, self._exits[upper], self._entries[lower]
        if lower in boxes:
            down = self._nearest(lower, up)
        return self._nearest(upper, down) if upper in boxes else up, down

    def _lay_channel(self, row: list[int], top: float) -> float:
        """Give each hop that leaves the row its ends and its level, and return the channel's height."""
        hops = self._rows.hops
        buses: dict[frozenset[int], _Bus] = defaultdict(_Bus)
        for upper in filter(hops.__contains__, row):
            targets = frozenset(hops[upper])
            for lower in sorted(targets):
                up, down = self._ends[upper, lower] = self._ends_of(upper, lower)
                if up != down:
                    bus = buses[targets]
                    bus.hops.append((upper, lower))
                    bus.ups.add(up)
                    bus.downs.add(down)
        tracks = _tracks(list(buses.values()))
        count = max(tracks.values(), default=0) + 1
        step = (channel_height(count) - _FIRST_TRACK - _ARROW) / max(count - 1, 1)
        passed: set[float] = set()
        for bus, track in tracks.items():
            aside = _ASIDE if sum(bus.span) > 2 * min(bus.ups) else -_ASIDE
            for hop in bus.hops:
                self._levels[hop] = top + (_FIRST_TRACK + track * step) * self._stretch
                up, down = self._ends[hop]
                if hop[0] < self._rows.count and any(abs(up - x) < _NEAR for x in passed):
                    self._ends[hop] = (up + aside, down)
            passed |= bus.downs
        return GAP if hops.keys().isdisjoint(row) else round(channel_height(count) * self._stretch)

    def _line(self, pair: Pair, way: list[int]) -> list[Point]:
        points = [(self._ends[way[0], way[1]][0], self._bottom_of(way[0]))]
        for hop in pairwise(way):
            if hop in self._levels:
                points += ((x, self._levels[hop]) for x in self._ends[hop])
        points.append((points[-1][0], self._tops[self._rows.row_of[way[-1]]]))
        return points if way[0] == pair[0] else points[::-1]


def _tracks(buses: list[_Bus]) -> dict[_Bus, int]:
    """From the top."""
    for bus in buses:
        bus.span = min(bus.ups | bus.downs), max(bus.ups | bus.downs)
    return _compared(buses) if len(buses) <= _MOST_COMPARED else _swept(buses)


def _swept(buses: list[_Bus]) -> dict[_Bus, int]:
    """Those that lead left, then those that lead right. Each lies below the ones that it runs towards."""
    tracks: dict[_Bus, int] = {}
    for side in (1, -1):
        first = max(tracks.values(), default=-1) + 1
        going = (bus for bus in buses if (sum(bus.span) < 2 * min(bus.ups)) == (side == 1))
        spans = {bus: sorted(side * x for x in bus.span) for bus in going}
        passing: list[tuple[int, float]] = []  # The negated track and the end of each, the lowest on top.
        for bus in sorted(spans, key=spans.__getitem__):
            start, end = spans[bus]
            while passing and passing[0][1] + GAP <= start:
                heappop(passing)
            tracks[bus] = 1 - passing[0][0] if passing else first
            heappush(passing, (-tracks[bus], end))
    return tracks


def _compared(buses: list[_Bus]) -> dict[_Bus, int]:
    """The bus that loses least by lying above all the others comes next."""
    losses = {
        bus: {
            other: bus.cost_above(other) - other.cost_above(bus)
            for other in buses
            if other is not bus and bus.overlaps(other)
        }
        for bus in buses
    }
    pending = {bus: sum(losses[bus].values()) for bus in buses}
    tracks: dict[_Bus, int] = {}
    while pending:
        bus = min(pending, key=pending.__getitem__)
        del pending[bus]
        tracks[bus] = max((tracks[other] + 1 for other in losses[bus] if other in tracks), default=0)
        for other in losses[bus].keys() & pending.keys():
            pending[other] -= losses[other][bus]
    return tracks
