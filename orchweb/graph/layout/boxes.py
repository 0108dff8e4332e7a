"""Lays out every open box of a picture, the innermost first, and remembers the results."""

import math
from collections import defaultdict
from collections.abc import Callable
from threading import Lock

from cachetools import TLRUCache

from orchweb.graph import engines
from orchweb.graph.layout import columns
from orchweb.graph.layout.reduction import Pair
from orchweb.graph.layout.routes import Arrangement
from orchweb.graph.layout.rows import Outline, RowPlan
from orchweb.graph.model import Shown
from orchweb.graph.shapes import HEADER, PADDING, Point, node_size, title_width

SCREEN = (950, 680)
"""The largest picture whose names are 12 pixels high, beside the panel in a window of 1440 by 900."""
_ROOM = 910
"""Rows wrap at this width, which leaves some for lanes."""
_RETRY_SECONDS = 30

cache: "TLRUCache[Outline, Arrangement | engines.NoGraphvizError]" = TLRUCache(
    2_000, lambda _, found, now: now + (_RETRY_SECONDS if isinstance(found, Exception) else math.inf)
)
"""A failure is kept too, or every poll of a page would wait for it again."""
_cache_lock = Lock()


class Layout:
    def __init__(self, root: Shown) -> None:
        """Raises `NoGraphvizError`."""
        self.inside: dict[Shown, Arrangement] = {}
        levels = defaultdict(list)
        for box in (root, *root.walk()):
            if box.children:
                levels[len(box.node.ancestors) - len(root.node.ancestors)].append(box)
        for depth in sorted(levels, reverse=True):
            outlines = [_outline(box, depth, self.size) for box in levels[depth]]
            self.inside.update(zip(levels[depth], _arrange(outlines), strict=True))

    def size(self, shown: Shown) -> Point:
        return _size(shown, self.inside[shown].size if shown.children else None)


def fits_screen(root: Shown) -> bool:
    """Found with no Graphviz, so that many foldings can be tried."""

    def contents(box: Shown, depth: int) -> Point:
        def size(child: Shown) -> Point:
            return _size(child, contents(child, depth + 1) if child.children else None)

        return RowPlan(_outline(box, depth, size)).size

    width, height = contents(root, 0)
    return width <= SCREEN[0] and height <= SCREEN[1]


def pairs_in(box: Shown) -> list[Pair]:
    """The positions of the two ends of each of the box's links."""
    numbers = {child.node.id: number for number, child in enumerate(box.children)}
    return [(numbers[link.source], numbers[link.target]) for link in box.links]


def _size(shown: Shown, contents: Point | None) -> Point:
    if contents is None:
        return node_size(shown.node, is_folded=shown.is_folded)
    width, height = contents
    return math.ceil(max(width + 2 * PADDING, title_width(shown.node))), math.ceil(HEADER + height + PADDING)


def _outline(box: Shown, depth: int, size: Callable[[Shown], Point]) -> Outline:
    return Outline(
        tuple(map(size, box.children)),
        tuple(sorted(set(pairs_in(box)))),
        frozenset(number for number, child in enumerate(box.children) if child.children),
        room=_ROOM - 2 * PADDING * depth,
        spreads=depth == 0,
    )


def _arrange(outlines: list[Outline]) -> list[Arrangement]:
    with _cache_lock:
        known = {outline: found for outline in outlines if (found := cache.get(outline))}
    missing = [RowPlan(outline) for outline in dict.fromkeys(outlines) if outline not in known]
    linked = [rows for rows in missing if columns.is_for_graphviz(rows)]
    fresh: dict[Outline, Arrangement | engines.NoGraphvizError] = {}
    try:
        answers = (
            dict(zip(linked, engines.run(list(map(columns.skeleton, linked))), strict=True)) if linked else {}
        )
    except engines.NoGraphvizError as error:
        fresh |= {rows.outline: error for rows in linked}
    else:
        fresh |= {
            rows.outline: Arrangement(rows, *columns.place(rows, answers.get(rows, ""))) for rows in missing
        }
    with _cache_lock:
        cache.update(fresh)
    known |= fresh
    if failure := next((found for found in known.values() if isinstance(found, Exception)), None):
        raise engines.NoGraphvizError(*failure.args)
    return [found for outline in outlines if isinstance(found := known[outline], Arrangement)]
