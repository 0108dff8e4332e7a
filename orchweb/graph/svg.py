"""Paints a layout. Colours are left to CSS, by way of each node's class."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from orchweb.graph.emphasis import Emphasis
from orchweb.graph.folding import Shown
from orchweb.graph.layout import Layout, pairs_in
from orchweb.graph.model import GraphEdge
from orchweb.graph.shapes import HEADER, Point, add, canvas, draw_node, draw_toggle, moved
from orchweb.graph.text import printable

_MARGIN = 8
_PACKAGE = Path(__file__).parents[1]
STATIC = (_PACKAGE if (_PACKAGE / "static").is_dir() else _PACKAGE.parent) / "static"
"""A wheel holds the folder inside the package, and a checkout beside it."""


def inline(root: Shown, emphasis: Emphasis) -> str:
    """With controls, for a stack's page. Like the others, it raises `NoGraphvizError`."""
    return tostring(_Painter(root, emphasis).svg, encoding="unicode")


def still(root: Shown) -> str:
    """For a page that has the `stylesheet`."""
    return tostring(_Painter(root).svg, encoding="unicode")


def document(root: Shown) -> str:
    return as_file(_Painter(root).svg)


def as_file(svg: Element) -> str:
    """Any `shapes.canvas`, with the styles that it needs away from the dashboard."""
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    SubElement(svg, "style").text = stylesheet()
    return tostring(svg, encoding="unicode")


def stylesheet() -> str:
    return "".join((STATIC / "css" / name).read_text("utf-8") for name in ("tokens.css", "graph.css"))


class _Painter:
    """With no `emphasis`, no controls are painted."""

    def __init__(self, root: Shown, emphasis: Emphasis | None = None) -> None:
        self._layout, self._emphasis = Layout(root), emphasis
        inner = self._layout.inside[root].size if root.children else (0, 0)
        self.svg = canvas(root.node.name, (inner[0] + 2 * _MARGIN, inner[1] + 2 * _MARGIN))
        if root.children:
            self._contents(self.svg, root, (_MARGIN, _MARGIN))

    def _contents(self, parent: Element, box: Shown, corner: Point) -> None:
        arrangement, group = self._layout.inside[box], add(parent, "g", transform=moved(*corner))
        reasons = defaultdict(list)
        for pair, link in zip(pairs_in(box), box.links, strict=True):
            reasons[pair].append(link)
        edges = add(group, "g")
        for (tail, head), links in reasons.items():
            if curve := arrangement.curves.get((tail, head)):
                self._edge(edges, box.children[tail], box.children[head], curve, links)
        for number, child in enumerate(box.children):
            self._node(group, child, arrangement.centres[number])

    def _edge(
        self, parent: Element, tail: Shown, head: Shown, curve: list[Point], links: list[GraphEdge]
    ) -> None:
        classes = ["edge", *(self._emphasis.of_link(links[0]) if self._emphasis else ())]
        classes += ["stopped"] * bool(head.node.role and (tail.node.role or tail.node.on_path))
        classes += ["unwritten"] * links[0].is_hidden
        edge = add(parent, "g", " ".join(classes))
        why = "; ".join(f"{link.reason}, {head.node.file}:{link.line}" for link in links)
        add(edge, "title", text=printable(f"{head.node.name} needs {tail.node.name}: {why}"))
        start, *rest = (f"{x} {y}" for x, y in curve)
        path = f"M{start}C{' '.join(rest)}"
        add(edge, "path", "line", d=path)
        (x0, y0), (x, y) = curve[-2:]
        turn = f"{moved(x, y)} rotate({math.degrees(math.atan2(y - y0, x - x0)):.0f})"
        add(edge, "path", "arrow", d="M0 0l-6-3.5v7z", transform=turn)
        if self._emphasis:
            add(edge, "path", "grip", d=path, data_node=head.node.link, data_needs=tail.node.link)

    def _node(self, parent: Element, shown: Shown, centre: Point) -> None:
        node, (width, height) = shown.node, self._layout.size(shown)
        corner, is_open = (centre[0] - width / 2, centre[1] - height / 2), bool(shown.children)
        group = draw_node(
            parent, node, corner, (width, height), self._emphasis, is_open=is_open, is_folded=shown.is_folded
        )
        if node.children and self._emphasis:
            draw_toggle(group, node, width, is_folded=shown.is_folded)
        if is_open:
            self._contents(group, shown, ((width - self._layout.inside[shown].size[0]) / 2, HEADER))
