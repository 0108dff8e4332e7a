"""The parts of any picture of a stack: the canvas, a node, a box and an arrow. CSS gives the colours."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement

from orchweb.graph.emphasis import Emphasis
from orchweb.graph.icons import ICONS
from orchweb.graph.model import Node
from orchweb.graph.styles import NodeStyle
from orchweb.graph.text import clipped, ems, printable, shortened_list
from orchweb.resources.families import Family

Point = tuple[float, float]

NODE_HEIGHT, HEADER, PADDING = 44, 32, 10
_NAME_SIZE, _CAPTION_SIZE = 14.2, 12  # A name is 13 units high, but bold.
_TEXT, _SIGN, _TOGGLE = 42, 16, 24
"""Where a node's text starts, and the room that its sign and its button take."""
_TITLE = 50
_LEAST_CAPTION = 100
_CAPTION_ROOM = {Family.SERVER: 140}
_TALLY_ROOM = 160
"""Captions have their room from the start, so that an address or a count can come and move nothing."""
_UNSETTLED = (NodeStyle.PENDING, NodeStyle.RUNNING)
_BEND = 8


def add(
    parent: Element, tag: str, classes: str = "", text: str | None = None, **attributes: object
) -> Element:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    element = SubElement(parent, tag, named | ({"class": classes} if classes else {}))
    element.text = text
    return element


def moved(x: float, y: float) -> str:
    return f"translate({x:.1f} {y:.1f})"


def canvas(title: str, size: Point) -> Element:
    width, height = (f"{side:.0f}" for side in size)
    svg = Element("svg", {"class": "graph"}, width=width, height=height, viewBox=f"0 0 {width} {height}")
    add(svg, "title", text=printable(title))
    return svg


def node_size(node: Node, *, is_folded: bool = False) -> Point:
    name = ems(clipped(node.name)) * _NAME_SIZE + _TOGGLE * is_folded
    caption = max(_caption_width(node), _CAPTION_ROOM.get(node.family, _LEAST_CAPTION))
    return math.ceil(_TEXT + max(name, _SIGN + caption) + 8), NODE_HEIGHT


def title_width(box: Node) -> float:
    """The least width of an open box."""
    return _TITLE + ems(clipped(box.name)) * _NAME_SIZE + _caption_width(box) + _TOGGLE + 2 * PADDING


def _caption(node: Node) -> str:
    return shortened_list(node.caption, 25) if node.is_tallied else clipped(node.brief)


def _caption_width(node: Node) -> float:
    is_settled = node.node_kind == "rest" and all(child.style not in _UNSETTLED for child in node.children)
    return _TALLY_ROOM if node.is_tallied and not is_settled else ems(_caption(node)) * _CAPTION_SIZE


def draw_node(
    parent: Element,
    node: Node,
    corner: Point,
    size: Point,
    emphasis: Emphasis | None = None,
    *,
    is_open: bool = False,
    is_folded: bool = False,
) -> Element:
    """An open node is a box, whose contents go in the result. With `emphasis`, the node can be selected."""
    width, height = size
    classes = ["cluster" if is_open else "node", f"kind-{node.node_kind}", f"style-{node.style.slug}"]
    flags = {
        "folded": is_folded,
        "on-path": node.on_path,
        "foremost": node.is_foremost,
        "retired": node.retired,
        "uncertain": node.uncertain,
    }
    classes += [name for name, holds in flags.items() if holds]
    classes += emphasis.of(node) if emphasis else ()
    address = printable(node.address)
    group = add(
        parent, "g", " ".join(classes), transform=moved(*corner), data_address=address, data_key=node.id
    )
    face = add(group, "g", "face")
    if emphasis:
        face.attrib |= _button("open", node.id) if node.node_kind == "rest" else _button("node", node.link)
    about = filter(None, (node.type, node.fact, node.style.label, "simulated" * node.simulated))
    add(face, "title", text=printable(f"{node.address or node.name}: {', '.join(about)}"))
    if is_folded:
        add(face, "rect", "behind", x=3, y=3, width=width, height=height, rx=8)
    add(face, "rect", "shape", width=width, height=height, rx=height / 2 if node.node_kind == "output" else 8)
    if is_open:
        _draw_sign(face, node, moved(9, 8))
        draw_icon(face, node.family, moved(29, 8))
        title = add(face, "text", "name", clipped(node.name), x=_TITLE, y=20.5)
        add(title, "tspan", "caption", _caption(node), dx=8)
    else:
        add(face, "rect", "tile", x=7, y=8, width=28, height=28, rx=14 if node.node_kind == "output" else 6)
        draw_icon(face, node.family, f"{moved(12, 13)} scale(1.125)")
        add(face, "text", "name", clipped(node.name), x=_TEXT, y=19)
        if has_status := node.style is not NodeStyle.PLANNED:
            _draw_sign(face, node, f"{moved(_TEXT - 1, 24.5)} scale(.8)")
        add(
            face,
            "text",
            "caption fact" if node.fact else "caption",
            _caption(node),
            x=_TEXT + _SIGN * has_status,
            y=35,
        )
    return group


def draw_icon(parent: Element, family: Family, transform: str) -> None:
    add(parent, "path", f"icon family-{family}", d=ICONS[family], transform=transform)


def _draw_sign(face: Element, node: Node, transform: str) -> None:
    add(add(face, "g", transform=transform), "path", "sign", d=node.style.sign)


def draw_toggle(group: Element, node: Node, width: float, *, is_folded: bool) -> None:
    verb = "Open" if is_folded else "Fold"
    toggle = add(group, "g", "toggle", transform=moved(width - _TOGGLE - 4, 3))
    toggle.attrib |= _button(verb.lower(), node.id)
    add(toggle, "title", text=printable(f"{verb} {node.name}"))
    add(toggle, "rect", width=_TOGGLE, height=_TOGGLE, rx=5)
    add(toggle, "path", d="M7.5 12h9" + "M12 7.5v9" * is_folded)


def _button(action: str, key: str) -> dict[str, str]:
    return {"role": "button", "tabindex": "0", f"data-{action}": key}


def draw_arrow(parent: Element, points: Sequence[Point], classes: Iterable[str], title: str) -> Element:
    edge = add(parent, "g", " ".join(["edge", *classes]))
    add(edge, "title", text=printable(title))
    add(edge, "path", "line", d=rounded(points))
    (x0, y0), (x, y) = points[-2:]
    turn = f"{moved(x, y)} rotate({math.degrees(math.atan2(y - y0, x - x0)):.0f})"
    add(edge, "path", "arrow", d="M0 0l-6-3.5v7z", transform=turn)
    return edge


def rounded(points: Sequence[Point]) -> str:
    """A path through the points. Its round corners show which way a line goes where it meets another."""
    start, *corners, end = [points[0], *(point for last, point in pairwise(points) if point != last)]
    path = [f"M{_spelt(start)}"]
    for before, corner, after in zip([start, *corners], corners, [*corners[1:], end], strict=False):
        path.append(f"L{_spelt(_towards(corner, before))}Q{_spelt(corner)} {_spelt(_towards(corner, after))}")
    return "".join([*path, f"L{_spelt(end)}"])


def _towards(corner: Point, other: Point) -> Point:
    share = min(_BEND / math.dist(corner, other), 0.5)
    return corner[0] + (other[0] - corner[0]) * share, corner[1] + (other[1] - corner[1]) * share


def _spelt(point: Point) -> str:
    return f"{point[0]:.1f} {point[1]:.1f}"
