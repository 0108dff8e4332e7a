"""Paints a layout. Colours are left to CSS, by way of each node's class."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from orchweb.graph.emphasis import Emphasis
from orchweb.graph.folding import Shown
from orchweb.graph.layout import HEADER, NODE_HEIGHT, PADDING, SIGN, TOGGLE, Layout, Point, pairs_in
from orchweb.graph.model import GraphEdge
from orchweb.graph.text import clipped, printable, shortened_list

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
    svg = _Painter(root).svg
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    SubElement(svg, "style").text = stylesheet()
    return tostring(svg, encoding="unicode")


def stylesheet() -> str:
    return "".join((STATIC / "css" / name).read_text("utf-8") for name in ("tokens.css", "graph.css"))


def _add(
    parent: Element, tag: str, classes: str = "", text: str | None = None, **attributes: object
) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named | ({"class": classes} if classes else {}))
    element.text = text
    return element


def _moved(x: float, y: float) -> str:
    return f"translate({x:.1f} {y:.1f})"


class _Painter:
    """With no `emphasis`, no controls are painted."""

    def __init__(self, root: Shown, emphasis: Emphasis | None = None) -> None:
        self._layout, self._emphasis = Layout(root), emphasis
        inner = self._layout.inside[root].size if root.children else (0, 0)
        width, height = (f"{side + 2 * _MARGIN:.0f}" for side in inner)
        view_box = f"0 0 {width} {height}"
        self.svg = Element("svg", {"class": "graph"}, width=width, height=height, viewBox=view_box)
        _add(self.svg, "title", text=printable(root.node.name))
        if root.children:
            self._contents(self.svg, root, (_MARGIN, _MARGIN))

    def _contents(self, parent: Element, box: Shown, corner: Point) -> None:
        arrangement, group = self._layout.inside[box], _add(parent, "g", transform=_moved(*corner))
        reasons = defaultdict(list)
        for pair, link in zip(pairs_in(box), box.links, strict=True):
            reasons[pair].append(link)
        edges = _add(group, "g")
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
        edge = _add(parent, "g", " ".join(classes))
        why = "; ".join(f"{link.reason}, {head.node.file}:{link.line}" for link in links)
        _add(edge, "title", text=printable(f"{head.node.name} needs {tail.node.name}: {why}"))
        start, *rest = (f"{x} {y}" for x, y in curve)
        path = f"M{start}C{' '.join(rest)}"
        _add(edge, "path", "line", d=path)
        (x0, y0), (x, y) = curve[-2:]
        turn = f"{_moved(x, y)} rotate({math.degrees(math.atan2(y - y0, x - x0)):.0f})"
        _add(edge, "path", "arrow", d="M0 0l-6-3.5v7z", transform=turn)
        if self._emphasis:
            _add(edge, "path", "grip", d=path, data_node=head.node.link, data_needs=tail.node.link)

    def _node(self, parent: Element, shown: Shown, centre: Point) -> None:
        node, (width, height) = shown.node, self._layout.size(shown)
        shape = "cluster" if shown.children else "node"
        classes = [shape, f"kind-{node.node_kind}", f"style-{node.style.slug}"]
        flags = {"folded": shown.is_folded, "on-path": node.on_path, "retired": node.retired}
        classes += [name for name, on in (flags | {"uncertain": node.uncertain}).items() if on]
        classes += self._emphasis.of(node) if self._emphasis else ()
        group = _add(
            parent,
            "g",
            " ".join(classes),
            transform=_moved(centre[0] - width / 2, centre[1] - height / 2),
            data_address=printable(node.address),
            data_key=node.id,
        )
        face = _add(group, "g", "face")
        if self._emphasis:
            face.attrib |= (
                _button("open", node.id) if node.node_kind == "rest" else _button("node", node.link)
            )
        _add(face, "title", text=printable(f"{node.address or node.name}: {node.type}, {node.style.label}"))
        if shown.is_folded:
            _add(face, "rect", "behind", x=3, y=3, width=width, height=height, rx=7)
        corner = height / 2 if node.node_kind == "output" else 7
        _add(face, "rect", "shape", width=width, height=height, rx=corner)
        middle = (HEADER if shown.children else NODE_HEIGHT) / 2
        _add(_add(face, "g", transform=_moved(9, middle - 8)), "path", "sign", d=node.style.sign)
        caption = shortened_list(node.caption) if node.is_tallied else clipped(node.caption)
        if shown.children:
            title = _add(face, "text", "name", clipped(node.name), x=SIGN, y=middle + 4.5)
            _add(title, "tspan", "caption", caption, dx=8)
            self._contents(group, shown, ((width - self._layout.inside[shown].size[0]) / 2, HEADER))
        else:
            _add(face, "text", "name", clipped(node.name), x=SIGN, y=middle - 2)
            _add(face, "text", "caption", caption, x=SIGN, y=middle + 12)
        if node.children and self._emphasis:
            self._toggle(group, shown, (width - TOGGLE - PADDING / 2, middle - TOGGLE / 2))

    def _toggle(self, parent: Element, shown: Shown, corner: Point) -> None:
        verb = "Open" if shown.is_folded else "Fold"
        toggle = _add(parent, "g", "toggle", transform=_moved(*corner))
        toggle.attrib |= _button(verb.lower(), shown.node.id)
        _add(toggle, "title", text=printable(f"{verb} {shown.node.name}"))
        _add(toggle, "rect", width=TOGGLE, height=TOGGLE, rx=5)
        _add(toggle, "path", d="M7.5 12h9" + "M12 7.5v9" * shown.is_folded)


def _button(action: str, key: str) -> dict[str, str]:
    return {"role": "button", "tabindex": "0", f"data-{action}": key}
