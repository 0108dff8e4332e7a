"""Puts a box's nodes in rows that are no wider than the screen. This needs no Graphviz.

An edge passes through a row in a *lane*. Edges that have the same nodes still ahead share their lanes.
A *stop* is a node or a lane, and a *hop* leads from a stop to one in the next row.
"""

import math
from collections import defaultdict
from heapq import heappop, heappush
from itertools import count, pairwise

from msgspec import Struct

from orchweb.graph.layout import junctions
from orchweb.graph.layout.reduction import Pair, essential, in_order
from orchweb.graph.shapes import Point

GAP = 14
"""Between the stops of a row, and between rows that no edge joins."""
_CHANNEL, _TRACK, _MOST_TRACKS = 28, 9, 12
_SCREEN_SHAPE = 1.3


class Outline(Struct, frozen=True):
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
        order = in_order(len(outline.sizes), outline.pairs)
        drawn = essential(order, outline.pairs)
        self.junctions = dict(enumerate(junctions.junctions_in(outline.pairs, drawn), len(outline.sizes)))
        """They are laid out as nodes, whose positions follow those of the box's own."""
        self.sizes = [*outline.sizes, *[junctions.SIZE] * len(self.junctions)]
        self.outline, self.count = outline, len(self.sizes)
        if self.junctions:
            pairs = junctions.by_way_of(self.junctions, drawn)
            drawn = essential(order := in_order(self.count, pairs), pairs)
        self.widths = [width for width, _ in self.sizes]
        area = sum((width + GAP) * (height + GAP) for width, height in outline.sizes)
        self.room = max(outline.room, math.sqrt(area * _SCREEN_SHAPE), *self.widths)
        place = {number: position for position, number in enumerate(order)}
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
        return sum(map(self.widths.__getitem__, row)) + GAP * (len(row) - 1)

    def height_of(self, row: list[int]) -> float:
        return max(self.sizes[stop][1] for stop in row if stop < self.count)

    @property
    def size(self) -> Point:
        """The least width, and the greatest height, that the box's contents can come to."""
        height = sum(map(self.height_of, self.rows))
        for row in self.rows[:-1]:
            bundles = {frozenset(self.hops[stop]) for stop in row if stop in self.hops}
            height += channel_height(len(bundles)) if bundles else GAP
        return max(map(self.width_of, self.rows)), height

    def _levels(self, order: list[int]) -> dict[int, int]:
        """A node lies below all that it needs, and as near as it can to the side with more edges."""
        level: dict[int, int] = {}
        for number in order:
            level[number] = max((level[tail] + 1 for tail in self._tails[number]), default=0)
        for number in reversed(order):
            if len(self._heads[number]) > len(self._tails[number]):
                level[number] = min(level[head] for head in self._heads[number]) - 1
        return level

    def _turns(self, level: dict[int, int]) -> dict[int, int]:
        """Numbers the nodes so that each last node, the deepest first, is followed by all that it needs."""
        turns: dict[int, int] = {}
        ends = (number for number in level if not self._heads[number])
        pending = sorted(ends, key=lambda number: (level[number], -number))
        while pending:
            if (number := pending.pop()) not in turns:
                turns[number] = len(turns)
                pending += reversed(self._tails[number])
        return turns

    def _wrapped(self, level: dict[int, int]) -> list[list[int]]:
        """In a level that is too wide, a chain ends before the next begins, which keeps edges short."""
        turns, rows = self._turns(level), []
        unmet = {number: len(self._tails[number]) for number in level}
        due = defaultdict(list)
        for number in (number for number in level if not unmet[number]):
            due[level[number]].append(number)
        ready: list[tuple[int, int]] = []
        for index in count():
            if not (ready or due):
                break
            for number in due.pop(index, ()):
                heappush(ready, (turns[number], number))
            row: list[int] = []
            while ready and (not row or self._has_room(row, ready[0][1])):
                row.append(heappop(ready)[1])
            for head in (head for number in row for head in self._heads[number]):
                unmet[head] -= 1
                if not unmet[head]:
                    due[max(level[head], index + 1)].append(head)
            rows.append(sorted(row))
        return [row for row in rows if row]

    def _has_room(self, row: list[int], number: int) -> bool:
        return self.width_of([*row, number]) <= self.room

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
        for number in self.loose:
            if not (self.rows and self._has_room(self.rows[-1], number)):
                self.rows.append([])
            self.rows[-1].append(number)
        self.row_of = {stop: index for index, row in enumerate(self.rows) for stop in row}
