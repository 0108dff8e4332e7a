"""Places the stops within their rows. Graphviz orders and aligns them, and they are then pressed to fit."""

from collections import defaultdict
from itertools import accumulate, combinations, pairwise
from statistics import median

import graphviz

from orchweb.graph.layout.rows import GAP, RowPlan

_INCH = 72
_LANE_WEIGHT = 4
_CLEARANCE = 7
_SWEEPS, _MOST_REORDERED = 2, 80
_MOST_FOR_GRAPHVIZ = 400
_CROSSING = 80
"""A crossing is as bad as a line of this length."""


def is_for_graphviz(rows: RowPlan) -> bool:
    """Graphviz would take many seconds over a huge box, which is left to the press alone."""
    return 0 < len(rows.hops) <= _MOST_FOR_GRAPHVIZ


def skeleton(rows: RowPlan) -> str:
    """DOT for the stops that have edges. Graphviz is given nothing but their widths."""
    graph = graphviz.Digraph(
        graph_attr={"nodesep": f"{GAP / _INCH:.3f}", "nslimit": "20", "mclimit": "4", "splines": "false"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
    )
    loose = set(rows.loose)
    linked = [stops for row in rows.rows if (stops := [stop for stop in row if stop not in loose])]
    for row in linked:
        with graph.subgraph(graph_attr={"rank": "same"}) as rank:
            for stop in sorted(row):
                rank.node(str(stop), width=f"{max(rows.widths[stop], 1) / _INCH:.3f}")
    for upper, lowers in sorted(rows.hops.items()):
        for lower in sorted(lowers):
            weight = _LANE_WEIGHT if min(upper, lower) >= rows.count else 1
            graph.edge(str(upper), str(lower), weight=str(weight))
    for above, below in pairwise(linked):
        if rows.hops.keys().isdisjoint(above):
            graph.edge(str(above[0]), str(below[0]), weight="0")
    return str(graph.source)


def place(rows: RowPlan, plain: str) -> tuple[float, dict[int, float]]:
    """The width, and the middle of each stop, given Graphviz's answer to the `skeleton`. Sorts the rows."""
    lines = (line.split() for line in plain.splitlines())
    middles = {int(words[1]): float(words[2]) * _INCH for words in lines if words[0] == "node"}
    for row in rows.rows:
        right = max(
            (middles[stop] + rows.widths[stop] / 2 + GAP for stop in row if stop in middles), default=0
        )
        for stop in row:
            if stop not in middles:
                middles[stop] = right + rows.widths[stop] / 2
                right += rows.widths[stop] + GAP
        row.sort(key=middles.__getitem__)
    natural = max(middle + rows.widths[stop] / 2 for stop, middle in middles.items())
    width = max(rows.size[0], min(natural, rows.room) if rows.outline.spreads else 0)
    if natural > width + 1 or (rows.hops and not plain):
        _Press(rows, middles, width).run()
    _straighten(rows, middles, width)
    return width, {stop: round(middle, 1) for stop, middle in middles.items()}


class _Press:
    """Brings the rows within a width. That spoils Graphviz's alignment, so a better one is then sought."""

    def __init__(self, rows: RowPlan, middles: dict[int, float], width: float) -> None:
        self._rows, self._middles, self._width = rows, middles, width
        self._above: dict[int, list[int]] = defaultdict(list)
        for upper, lowers in rows.hops.items():
            for lower in lowers:
                self._above[lower].append(upper)

    def run(self) -> None:
        rows, middles = self._rows, self._middles
        for row in rows.rows:
            self._settle(row, middles)
        for row in (*rows.rows, *reversed(rows.rows)) * _SWEEPS:
            wanted = {stop: median(middles[other] for other in self._joined(stop) or [stop]) for stop in row}
            if len(rows.widths) <= _MOST_REORDERED:
                self._reorder(row, wanted)
            else:
                row.sort(key=wanted.__getitem__)
            self._settle(row, wanted)

    def _joined(self, stop: int) -> list[int]:
        return [*self._above[stop], *self._rows.hops.get(stop, ())]

    def _reorder(self, row: list[int], wanted: dict[int, float]) -> None:
        def cost(order: list[int]) -> float:
            self._settle(order, wanted)
            return self._untidiness(order)

        linked = [stop for stop in row if self._joined(stop)]
        loose = [stop for stop in row if stop not in linked]
        orders = [linked, sorted(linked, key=wanted.__getitem__)]
        orders += ([*linked[:n], linked[n + 1], linked[n], *linked[n + 2 :]] for n in range(len(linked) - 1))
        row[:] = min((order + loose for order in orders), key=cost)

    def _untidiness(self, row: list[int]) -> float:
        """How far the row's hops run sideways, with a penalty for each two that cross."""
        middles, total = self._middles, 0.0
        for others in (self._above, self._rows.hops):
            hops = [(middles[stop], middles[other]) for stop in row for other in others.get(stop, ())]
            total += sum(abs(here - there) for here, there in hops)
            total += _CROSSING * sum((a - c) * (b - d) < 0 for (a, b), (c, d) in combinations(hops, 2))
        return total

    def _settle(self, row: list[int], wanted: dict[int, float]) -> None:
        """Stops that would overlap move as one block, to the mean of what they want."""
        widths = self._rows.widths
        starts = [0, *accumulate(widths[stop] + GAP for stop in row)]
        packed = {stop: start + widths[stop] / 2 for start, stop in zip(starts, row, strict=False)}
        blocks: list[tuple[float, int]] = []
        for stop, least in packed.items():
            total, count = wanted[stop] - least, 1
            while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
                earlier = blocks.pop()
                total, count = total + earlier[0], count + earlier[1]
            blocks.append((total, count))
        slack = self._width - self._rows.width_of(row)
        shifts = [min(max(total / count, 0), slack) for total, count in blocks for _ in range(count)]
        self._middles.update((stop, packed[stop] + shift) for stop, shift in zip(row, shifts, strict=True))


def _straighten(rows: RowPlan, middles: dict[int, float], width: float) -> None:
    """A lane goes straight on from a stop above it, if its neighbours leave room for that."""
    for above, row in pairwise(rows.rows):
        sources = defaultdict(list)
        for upper in above:
            for lower in rows.hops.get(upper, ()):
                sources[lower].append(middles[upper])
        for left, stop, right in zip([None, *row], row, [*row[1:], None], strict=False):
            if stop >= rows.count:
                least = 0 if left is None else middles[left] + rows.widths[left] / 2 + _CLEARANCE
                most = width if right is None else middles[right] - rows.widths[right] / 2 - _CLEARANCE
                free = [middle for middle in sources[stop] if least <= middle <= most]
                middles[stop] = min((abs(x - middles[stop]), x) for x in free or [middles[stop]])[1]
