"""Finds the nodes of a box that need each other only through nodes which the picture leaves out."""

from collections import defaultdict
from collections.abc import Collection

from orchweb.graph.layout.reduction import in_order
from orchweb.graph.model import GraphEdge, Node

MOST_INTO_ONE = 24
"""One node that is left out could otherwise join each of hundreds to each of hundreds more."""


class Bridge(GraphEdge, frozen=True):
    """`how` and `line` are those of the last edge on the way, by which the target needs `through`."""

    through: str

    @property
    def reason(self) -> str:
        return f"through {self.through}, which is not shown, by {super().reason}"


class Bridging:
    """One box, of which many foldings may be tried."""

    def __init__(self, box: Node) -> None:
        numbers = {child.id: number for number, child in enumerate(box.children)}
        self._into: dict[str, list[GraphEdge]] = defaultdict(list)
        pairs = []
        for link in box.links:
            if link.source in numbers and link.target in numbers:
                self._into[link.target].append(link)
                pairs.append((numbers[link.source], numbers[link.target]))
        self._names = {child.id: child.name for child in box.children}
        self._order = [box.children[number].id for number in in_order(len(numbers), pairs)] if pairs else []

    def between(self, shown: Collection[str]) -> list[Bridge]:
        """At most one for each pair of the ids that are `shown`, and none for a pair that has an edge."""
        ids = list(shown)
        bits = {key: 1 << number for number, key in enumerate(ids)}
        nearest = dict(bits)  # For a node that is left out: a bit for each shown one that first leads to it.
        bridges: list[Bridge] = []
        for key in self._order:
            links = self._into.get(key, ())
            if key not in bits:
                for link in links:
                    nearest[key] = nearest.get(key, 0) | nearest.get(link.source, 0)
                continue
            joined = sum({bits[key], *(bits.get(link.source, 0) for link in links)})
            most = len(bridges) + MOST_INTO_ONE
            for link in links:
                while len(bridges) < most and (unjoined := nearest.get(link.source, 0) & ~joined):
                    joined |= bits[source := ids[unjoined.bit_length() - 1]]
                    bridges.append(Bridge(source, key, link.how, link.line, self._names[link.source]))
        return bridges
