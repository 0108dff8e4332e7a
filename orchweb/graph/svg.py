"""Paints a layout. Colours are left to CSS, by way of each node's class."""

import math
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from django.contrib.staticfiles import finders

from orchweb.graph.folding import Shown
from orchweb.graph.layout import HEADER, NODE_HEIGHT, PADDING, SIGN, TOGGLE, Layout, Point, pairs_in
from orchweb.graph.text import clipped, printable

_MARGIN = 8
_STYLESHEETS = ("css/tokens.css", "css/graph.css")


def inline(root: Shown, selected: str = "") -> str:
    """For a page that has the stylesheets. Raises `NoGraphvizError`."""
    return tostring(_Painter(root, selected).svg, encoding="unicode")


def document(root: Shown) -> str:
    svg = _Painter(root, "").svg
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    SubElement(svg, "style").text = "".join(
        Path(str(finders.find(name))).read_text("utf-8") for name in _STYLESHEETS
    )
    return tostring(svg, encoding="unicode")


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
    def __init__(self, root: Shown, selected: str) -> None:
        self._layout, self._selected = Layout(root), selected
        inner = self._layout.inside[root].size if root.children else (0, 0)
        width, height = (f"{side + 2 * _MARGIN:.0f}" for side in inner)
        self.svg = Element(
            "svg", {"class": "graph"}, width=width, height=height, viewBox=f"0 0 {width} {height}"
        )
        _add(self.svg, "title", text=printable(root.node.name))
        if root.children:
            self._contents(self.svg, root, (_MARGIN, _MARGIN))

    def _contents(self, parent: Element, box: Shown, corner: Point) -> None:
        arrangement, group = self._layout.inside[box], _add(parent, "g", transform=_moved(*corner))
        reasons = defaultdict(list)
        for pair, link in zip(pairs_in(box), box.links, strict=True):
            reasons[pair].append(f"{link.how}, line {link.line}")
        for (tail, head), why in reasons.items():
            if curve := arrangement.curves.get((tail, head)):
                self._edge(group, box.children[tail], box.children[head], curve, why)
        for number, child in enumerate(box.children):
            self._node(group, child, arrangement.centres[number])

    def _edge(self, parent: Element, tail: Shown, head: Shown, curve: list[Point], why: list[str]) -> None:
        classes = ["edge"]
        classes += ["stopped"] * bool(head.node.role and (tail.node.role or tail.node.on_path))
        classes += ["related"] * (self._selected in (tail.node.id, head.node.id))
        edge = _add(parent, "g", " ".join(classes))
        _add(edge, "title", text=printable(f"{head.node.name} needs {tail.node.name}: {'; '.join(why)}"))
        start, *others = (f"{x} {y}" for x, y in curve)
        _add(edge, "path", "line", d=f"M{start}C{' '.join(others)}")
        (x0, y0), (x, y) = curve[-2:]
        _add(
            edge,
            "path",
            "arrow",
            d="M0 0l-6-3.5v7z",
            transform=f"{_moved(x, y)} rotate({_angle(x - x0, y - y0):.0f})",
        )

    def _node(self, parent: Element, shown: Shown, centre: Point) -> None:
        node, (width, height) = shown.node, self._layout.size(shown)
        classes = ["cluster" if shown.children else "node", f"kind-{node.kind}", f"look-{node.look.slug}"]
        flags = {"folded": shown.is_folded, "on-path": node.on_path, "retired": node.retired}
        classes += [name for name, on in (flags | {"selected": node.id == self._selected}).items() if on]
        group = _add(
            parent,
            "g",
            " ".join(classes),
            transform=_moved(centre[0] - width / 2, centre[1] - height / 2),
            data_address=printable(node.address),
        )
        action = {"data_open" if node.kind == "rest" else "data_node": node.id}
        face = _add(group, "g", "face", None, role="button", tabindex=0, **action)
        _add(face, "title", text=printable(f"{node.address or node.name}: {node.type}, {node.look.label}"))
        if shown.is_folded:
            _add(face, "rect", "behind", x=3, y=3, width=width, height=height, rx=7)
        corner = height / 2 if node.kind == "output" else 7
        _add(face, "rect", "shape", width=width, height=height, rx=corner)
        middle = (HEADER if shown.children else NODE_HEIGHT) / 2
        _add(_add(face, "g", transform=_moved(9, middle - 8)), "path", "sign", d=node.look.sign)
        if shown.children:
            title = _add(face, "text", "name", clipped(node.name), x=SIGN, y=middle + 4.5)
            _add(title, "tspan", "caption", clipped(node.caption), dx=8)
            self._contents(group, shown, ((width - self._layout.inside[shown].size[0]) / 2, HEADER))
        else:
            _add(face, "text", "name", clipped(node.name), x=SIGN, y=middle - 2)
            _add(face, "text", "caption", clipped(node.caption), x=SIGN, y=middle + 12)
        if node.children:
            self._toggle(group, shown, (width - TOGGLE - PADDING / 2, middle - TOGGLE / 2))

    def _toggle(self, parent: Element, shown: Shown, corner: Point) -> None:
        verb = "Open" if shown.is_folded else "Fold"
        action = {f"data_{verb.lower()}": shown.node.id}
        toggle = _add(
            parent, "g", "toggle", None, transform=_moved(*corner), role="button", tabindex=0, **action
        )
        _add(toggle, "title", text=printable(f"{verb} {shown.node.name}"))
        _add(toggle, "rect", width=TOGGLE, height=TOGGLE, rx=5)
        _add(toggle, "path", d="M7.5 12h9" + "M12 7.5v9" * shown.is_folded)


def _angle(dx: float, dy: float) -> float:
    return math.degrees(math.atan2(dy, dx))
