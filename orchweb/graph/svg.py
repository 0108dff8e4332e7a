"""Paints a layout. Colours are left to CSS, by way of each node's class."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from orchweb.graph.bridges import Bridge
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.layout import junctions
from orchweb.graph.layout.boxes import Layout, pairs_in
from orchweb.graph.layout.reduction import Pair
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
        nodes, selected = [child.node for child in box.children], self._emphasis and self._emphasis.selected
        for (tail, head), links in reasons.items():
            ends = nodes[tail], nodes[head]
            is_bridge = isinstance(links[0], Bridge)
            if line := arrangement.lines.get((tail, head)):
                self._edge(edges, *ends, line, links)
            elif tail != head and not is_bridge and selected in ends:
                self._edge(edges, *ends, arrangement.detour((tail, head)), links, "implied")
        for number in arrangement.junctions:
            self._junction(edges, box, number, reasons)
        edges[:] = sorted(edges, key=_prominence)
        for child, place in zip(box.children, arrangement.corners, strict=False):
            self._node(group, child, place)

    def _edge(
        self, parent: Element, tail: Node, head: Node, line: list[Point], links: list[GraphEdge], *more: str
    ) -> None:
        classes = [*more, *self._classes([tail], [head], links)]
        why = "; ".join(f"{link.reason}, {head.file}:{link.line}" for link in links)
        edge = draw_arrow(parent, line, classes, f"{head.name} needs {tail.name}: {why}")
        if self._emphasis:
            add(edge, "path", "grip", d=rounded(line), data_node=head.link, data_needs=tail.link)

    def _junction(
        self, parent: Element, box: Shown, number: int, reasons: Mapping[Pair, list[GraphEdge]]
    ) -> None:
        """A click on one of its lines selects the node at the other end, and so shows that node's edges."""
        arrangement = self._layout.inside[box]
        junction = arrangement.junctions[number]
        tails, heads = ([box.children[end].node for end in ends] for ends in (junction.tails, junction.heads))

        def spoke(pair: Pair, end: Node, links: list[GraphEdge], classes: list[str], text: str) -> None:
            if line := arrangement.lines.get(pair):
                why = "; ".join(link.reason for link in _one_for_each_reason(links))
                edge = draw_arrow(parent, line, classes, f"{text}: {why}")
                if self._emphasis:
                    add(edge, "path", "grip", d=rounded(line), data_node=end.link)

        for tail, node in zip(junction.tails, tails, strict=True):
            links = [link for head in junction.heads for link in reasons[tail, head]]
            text = f"{len(heads):,} resources need {node.name}"
            spoke((tail, number), node, links, self._classes([node], heads, links), text)
        for head, node in zip(junction.heads, heads, strict=True):
            links = [link for tail in junction.tails for link in reasons[tail, head]]
            text = f"{node.name} needs {len(tails):,} resources"
            spoke((number, head), node, links, self._classes(tails, [node], links), text)
        (x, y), (width, height) = arrangement.corners[number], junctions.SIZE
        point = add(parent, "g", "edge junction", transform=moved(x, y))
        add(point, "title", text=f"Each of {len(heads):,} resources needs each of {len(tails):,}")
        add(point, "rect", "arrow", width=width, height=height, rx=height / 2)

    def _classes(self, tails: list[Node], heads: list[Node], links: list[GraphEdge]) -> list[str]:
        """Of one line that stands for the `links`, which lead from each of the tails to each of the heads."""
        classes = ["bridge"] * (set(map(type, links)) == {Bridge})
        if emphasis := self._emphasis:
            classes += dict.fromkeys(name for link in links for name in emphasis.of_link(link))
        stopped = [head for head in heads if head.role] and [
            tail for tail in tails if tail.role or tail.on_path
        ]
        is_unwritten = all(link.is_hidden for link in _one_for_each_reason(links))
        return classes + ["stopped"] * bool(stopped) + ["unwritten"] * is_unwritten

    def _node(self, parent: Element, shown: Shown, corner: Point) -> None:
        node, size, is_open = shown.node, self._layout.size(shown), bool(shown.children)
        group = draw_node(
            parent, node, corner, size, self._emphasis, is_open=is_open, is_folded=shown.is_folded
        )
        if node.children and self._emphasis:
            draw_toggle(group, node, size[0], is_folded=shown.is_folded)
        if is_open:
            self._contents(group, shown, ((size[0] - self._layout.inside[shown].size[0]) / 2, HEADER))


def _one_for_each_reason(links: list[GraphEdge]) -> list[GraphEdge]:
    return list({(link.how, isinstance(link, Bridge) and link.through): link for link in links}.values())


def _prominence(edge: Element) -> list[bool]:
    """Where edges run together, the one that says most is on top."""
    classes = edge.get("class", "").split()
    return [
        *(name in classes for name in ("chosen", "upstream", "downstream", "stopped")),
        "bridge" not in classes,
        "unwritten" not in classes,
    ]
