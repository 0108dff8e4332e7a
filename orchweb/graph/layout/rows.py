"""Puts a box's nodes in rows that are no wider than the screen. This needs no Graphviz.

An edge passes through a row in a *lane*. Edges that have the same nodes still ahead share their lanes.
A *stop* is a node or a lane, and a *hop* leads from a stop to one in the next row.
"""

import math
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import pairwise

from orchweb.graph.layout.reduction import Pair, essential, in_order
from orchweb.graph.shapes import Point

GAP = 14
"""Between the stops of a row, and between rows that no edge joins."""
_CHANNEL, _TRACK, _MOST_TRACKS = 28, 9, 12
_SCREEN_SHAPE = 1.3
_LOOK_BACK = 3


@dataclass(frozen=True)
class Outline:
    """All that a box's layout depends on. So like boxes share a layout, and a change of status needs none."""

    sizes: tuple[Point, ...]
    pairs: tuple[Pair, ...]
    boxes: frozenset[int]
    """The nodes that are open. An edge meets those wherever is nearest."""
    room: float
    spreads: bool
    """Whether it may be wider than its widest row, for straighter edges."""


def channel_height(tracks: int) -> float:
    """The space between two rows, in which this many edges run sideways above each other."""
    return _CHANNEL + _TRACK * (min(max(tracks, 1), _MOST_TRACKS) - 1)


class RowPlan:
    def __init__(self, outline: Outline) -> None:
        self.outline, self.count = outline, len(outline.sizes)
        self.widths = [width for width, _ in outline.sizes]
        area = sum((width + GAP) * (height + GAP) for width, height in outline.sizes)
        self.room = max(outline.room, math.sqrt(area * _SCREEN_SHAPE), *self.widths)
        order = in_order(self.count, outline.pairs)
        place = {number: position for position, number in enumerate(order)}
        drawn = essential(order, outline.pairs)
        self._heads: dict[int, list[int]] = defaultdict(list)
        self._tails: dict[int, list[int]] = defaultdict(list)
        downwards = {pair: sorted(pair, key=place.__getitem__) for pair in drawn}
        for upper, lower in downwards.values():
            self._heads[upper].append(lower)
            self._tails[lower].append(upper)
        linked = {number for pair in drawn for number in pair}
        self.rows = self._wrapped(self._levels([number for number in order if number in linked]))
        self.row_of = {number: index for index, row in enumerate(self.rows) for number in row}
        lanes = self._add_lanes()
        self.ways = {
            pair: [upper, *lanes[upper][: self.row_of[lower] - self.row_of[upper] - 1], lower]
            for pair, (upper, lower) in downwards.items()
        }
        """The stops of each edge that is drawn, from the top."""
        self.hops: dict[int, set[int]] = defaultdict(set)
        for way in self.ways.values():
            for upper, lower in pairwise(way):
                self.hops[upper].add(lower)
        self.loose = [number for number in range(self.count) if number not in linked]
        self._add_loose()

    def width_of(self, row: list[int]) -> float:
        return sum(self.widths[stop] + GAP for stop in row) - GAP

    def height_of(self, row: list[int]) -> float:
        return max(self.outline.sizes[stop][1] for stop in row if stop < self.count)

    @property
    def size(self) -> Point:
        """The least width, and the greatest height, that the box's contents can come to."""
        height = sum(map(self.height_of, self.rows))
        for row in self.rows[:-1]:
            bundles = {frozenset(self.hops[stop]) for stop in row if stop in self.hops}
            height += channel_height(len(bundles)) if bundles else GAP
        return max(map(self.width_of, self.rows)), height

    def _levels(self, order: list[int]) -> list[list[int]]:
        """A node lies below all that it needs, and as near as it can to the side with more edges."""
        level: dict[int, int] = {}
        for number in order:
            level[number] = max((level[tail] + 1 for tail in self._tails[number]), default=0)
        for number in reversed(order):
            if len(self._heads[number]) > len(self._tails[number]):
                level[number] = min(level[head] for head in self._heads[number]) - 1
        levels = defaultdict(list)
        for number in sorted(order):
            levels[level[number]].append(number)
        return [levels[key] for key in sorted(levels)]

    def _wrapped(self, levels: list[list[int]]) -> list[list[int]]:
        """Of a level that is too wide, what needs nothing can go higher, and what nothing needs lower."""
        rows: list[list[int]] = []
        leaves: dict[int, list[int]] = {}
        for level in levels:
            leaves[len(rows)] = [number for number in level if not self._heads[number]]
            needed = [number for number in level if self._heads[number]]
            rows.append([])
            self._flow(rows, [number for number in needed if self._tails[number]])
            for source in (number for number in needed if not self._tails[number]):
                roomy = (row for row in reversed(rows[-_LOOK_BACK:]) if self._has_room(row, source))
                if (row := next(roomy, None)) is None:
                    rows.append(row := [])
                row.append(source)
        waiting: deque[int] = deque()
        for index, row in enumerate(rows):
            waiting.extendleft(reversed(leaves.get(index, ())))
            while waiting and self._has_room(row, waiting[0]):
                row.append(waiting.popleft())
        self._flow(rows, list(waiting))
        return rows

    def _has_room(self, row: list[int], number: int) -> bool:
        return self.width_of([*row, number]) <= self.room

    def _flow(self, rows: list[list[int]], numbers: list[int]) -> None:
        for number in numbers:
            if not rows or (rows[-1] and not self._has_room(rows[-1], number)):
                rows.append([])
            rows[-1].append(number)

    def _add_lanes(self) -> dict[int, list[int]]:
        """Return the lanes that each node's edges take through the rows below it."""
        shared: dict[tuple[int, frozenset[int]], int] = {}
        lanes = defaultdict(list)
        for tail, heads in self._heads.items():
            index = self.row_of[tail] + 1
            while heads := [head for head in heads if self.row_of[head] > index]:
                if (key := (index, frozenset(heads))) not in shared:
                    shared[key] = len(self.widths)
                    self.rows[index].append(shared[key])
                    self.widths.append(0)
                lanes[tail].append(shared[key])
                index += 1
        return lanes

    def _add_loose(self) -> None:
        """Nodes with no edges come last, in the template's order."""
        self._flow(self.rows, self.loose)
        self.row_of = {stop: index for index, row in enumerate(self.rows) for stop in row}
