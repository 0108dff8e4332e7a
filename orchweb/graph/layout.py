"""Arranges what is shown, from the inside out.

Edges join only siblings, so each open box is a small graph of its own, and one large node in its parent's.
Graphviz is given nothing but sizes. So like boxes share a layout, and a change of status needs none.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from itertools import pairwise
from threading import Lock

import graphviz
from cachetools import TLRUCache

from orchweb.graph import engines
from orchweb.graph.folding import Shown
from orchweb.graph.shapes import HEADER, PADDING, Point, node_size, title_width

_TALLEST_COLUMN = 8
_INCH = 72
_RETRY_SECONDS = 30
_GAP = 10

cache: "TLRUCache[bytes, Arrangement | engines.NoGraphvizError]" = TLRUCache(
    2_000, lambda _, found, now: now + (_RETRY_SECONDS if isinstance(found, Exception) else math.inf)
)
"""By a digest of the DOT. A failure is kept too, or every poll of a page would wait for it again."""
_cache_lock = Lock()


@dataclass(frozen=True)
class Arrangement:
    """The inside of one box. Children are known by their position."""

    size: Point
    centres: dict[int, Point]
    curves: dict[tuple[int, int], list[Point]]


class Layout:
    def __init__(self, root: Shown) -> None:
        """Raises `NoGraphvizError`."""
        self.inside: dict[Shown, Arrangement] = {}
        levels = defaultdict(list)
        for box in (root, *root.walk()):
            if box.children:
                levels[len(box.node.ancestors)].append(box)
        for depth in sorted(levels, reverse=True):
            linked = [box for box in levels[depth] if box.links]
            self.inside.update(zip(linked, _arrange(list(map(self._skeleton, linked))), strict=True))
            self.inside.update((box, self._grid(box)) for box in levels[depth] if not box.links)

    def size(self, shown: Shown) -> Point:
        if not shown.children:
            return node_size(shown.node, is_folded=shown.is_folded)
        width, height = self.inside[shown].size
        return math.ceil(max(width + 2 * PADDING, title_width(shown.node))), math.ceil(
            HEADER + height + PADDING
        )

    def _grid(self, box: Shown) -> Arrangement:
        """What has no edges needs no Graphviz, and goes in columns, which make a shape like a screen's."""
        sizes = [self.size(child) for child in box.children]
        tallest = math.inf
        if len(sizes) > _TALLEST_COLUMN:
            tallest = math.sqrt(sum((width + _GAP) * (height + _GAP) for width, height in sizes) / 1.3)
        centres, left, top, right, bottom = {}, 0.0, 0.0, 0.0, 0.0
        for number, (width, height) in enumerate(sizes):
            if top and top + height / 2 > tallest:
                left, top = right + _GAP, 0
            centres[number] = (left + width / 2, top + height / 2)
            right, bottom = max(right, left + width), max(bottom, top + height)
            top += height + _GAP
        return Arrangement((right, bottom), centres, {})

    def _skeleton(self, box: Shown) -> str:
        graph = graphviz.Digraph(
            graph_attr={"rankdir": "LR", "nodesep": "0.14", "ranksep": "0.4", "nslimit": "20"},
            node_attr={"shape": "box", "fixedsize": "true", "label": ""},
            edge_attr={"arrowhead": "none"},
        )
        for number, child in enumerate(box.children):
            width, height = self.size(child)
            graph.node(str(number), width=f"{width / _INCH:.3f}", height=f"{height / _INCH:.3f}")
        pairs = list(dict.fromkeys(pairs_in(box)))
        for tail, head in pairs:
            # An edge meets a node in the middle of its side, but an open box wherever is nearest.
            ports = ["" if box.children[end].children else side for end, side in ((tail, ":e"), (head, ":w"))]
            graph.edge(f"{tail}{ports[0]}", f"{head}{ports[1]}")
        outputs = {number for number, child in enumerate(box.children) if child.node.node_kind == "output"}
        with graph.subgraph(graph_attr={"rank": "sink"}) as last:
            for number in sorted(outputs):
                last.node(str(number))
        # Left alone, unconnected nodes would make one endless column.
        loose = sorted(set(range(len(box.children))).difference(outputs, *pairs))
        columns = math.ceil(math.sqrt(len(loose) / 3)) if len(loose) > _TALLEST_COLUMN else 1
        for position, (left, right) in enumerate(pairwise(loose), 1):
            if position % columns:
                graph.edge(str(left), str(right), style="invis")
        return str(graph.source)


def pairs_in(box: Shown) -> list[tuple[int, int]]:
    """The positions of the two ends of each of the box's links."""
    numbers = {child.node.id: number for number, child in enumerate(box.children)}
    return [(numbers[link.source], numbers[link.target]) for link in box.links]


def _arrange(sources: list[str]) -> list[Arrangement]:
    keys = [sha256(source.encode()).digest() for source in sources]
    with _cache_lock:
        known = {key: found for key in keys if (found := cache.get(key))}
    if missing := {key: source for key, source in zip(keys, sources, strict=True) if key not in known}:
        try:
            known |= zip(missing, map(_parse, engines.run(list(missing.values()))), strict=True)
        except engines.NoGraphvizError as error:
            known |= dict.fromkeys(missing, error)
        with _cache_lock:
            cache.update({key: known[key] for key in missing})
    arrangements = []
    for key in keys:
        if isinstance(found := known[key], Exception):
            raise engines.NoGraphvizError(*found.args)
        arrangements.append(found)
    return arrangements


def _parse(plain: str) -> Arrangement:
    """Graphviz's y runs upwards, and it stacks nodes from the bottom. Read as SVG's, the first is on top."""

    def points(words: list[str]) -> list[Point]:
        numbers = [round(float(word) * _INCH, 1) for word in words]
        return list(zip(numbers[::2], numbers[1::2], strict=True))

    size, centres, curves = (0.0, 0.0), {}, {}
    for line in plain.splitlines():
        match line.split():
            case ["graph", _, *extent]:
                size = points(extent)[0]
            case ["node", name, x, y, *_]:
                centres[int(name)] = points([x, y])[0]
            case ["edge", tail, head, count, *rest]:
                curves[int(tail), int(head)] = points(rest[: 2 * int(count)])
    return Arrangement(size, centres, curves)
