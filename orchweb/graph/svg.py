"""Paints a layout. Colours are left to CSS, by way of each node's class."""

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from orchweb.graph.bridges import Bridge
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.layout.boxes import Layout, pairs_in
from orchweb.graph.model import GraphEdge, Node, Shown
from orchweb.graph.shapes import (
    HEADER,
    Point,
    add,
    canvas,
    draw_arrow,
    draw_node,
    draw_toggle,
    moved,
    rounded,
)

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


def as_file(svg: Element, *more_styles: str) -> str:
    """Any `shapes.canvas`, with the styles that it needs away from the dashboard."""
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    SubElement(svg, "style").text = stylesheet(*more_styles)
    return tostring(svg, encoding="unicode")


def stylesheet(*more: str) -> str:
    names = ("tokens", "graph", *more)
    return "".join((STATIC / "css" / f"{name}.css").read_text("utf-8") for name in names)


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
            ends = box.children[tail].node, box.children[head].node
            is_bridge = isinstance(links[0], Bridge)
            if line := arrangement.lines.get((tail, head)):
                self._edge(edges, *ends, line, links, *["bridge"] * is_bridge)
            elif tail != head and not is_bridge and self._emphasis and self._emphasis.selected in ends:
                self._edge(edges, *ends, arrangement.detour((tail, head)), links, "implied")
        edges[:] = sorted(edges, key=_prominence)
        for child, place in zip(box.children, arrangement.corners, strict=True):
            self._node(group, child, place)

    def _edge(
        self, parent: Element, tail: Node, head: Node, line: list[Point], links: list[GraphEdge], *more: str
    ) -> None:
        classes = [*more, *(self._emphasis.of_link(links[0]) if self._emphasis else ())]
        classes += ["stopped"] * bool(head.role and (tail.role or tail.on_path))
        classes += ["unwritten"] * all(link.is_hidden for link in links)
        why = "; ".join(f"{link.reason}, {head.file}:{link.line}" for link in links)
        edge = draw_arrow(parent, line, classes, f"{head.name} needs {tail.name}: {why}")
        if self._emphasis:
            add(edge, "path", "grip", d=rounded(line), data_node=head.link, data_needs=tail.link)

    def _node(self, parent: Element, shown: Shown, corner: Point) -> None:
        node, size, is_open = shown.node, self._layout.size(shown), bool(shown.children)
        group = draw_node(
            parent, node, corner, size, self._emphasis, is_open=is_open, is_folded=shown.is_folded
        )
        if node.children and self._emphasis:
            draw_toggle(group, node, size[0], is_folded=shown.is_folded)
        if is_open:
            self._contents(group, shown, ((size[0] - self._layout.inside[shown].size[0]) / 2, HEADER))


def _prominence(edge: Element) -> list[bool]:
    """Where edges run together, the one that says most is on top."""
    classes = edge.get("class", "").split()
    return [
        *(name in classes for name in ("chosen", "upstream", "downstream", "stopped")),
        "bridge" not in classes,
        "unwritten" not in classes,
    ]
