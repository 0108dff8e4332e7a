"""Paints a topology with the graph's own shapes. Colours are left to CSS."""

from collections import Counter, defaultdict
from collections.abc import Collection
from xml.etree.ElementTree import Element

from msgspec import Struct

from orchweb.graph.model import Node
from orchweb.graph.shapes import NODE_HEIGHT, Point, add, canvas, draw_node, moved, rounded
from orchweb.graph.styles import FAILURES, NodeStyle
from orchweb.graph.text import printable
from orchweb.graph.topology.kinds import PartKind
from orchweb.graph.topology.layout import TAG_HEIGHT, Tag, TopologyLayout, WireRoute
from orchweb.graph.topology.model import Part, Topology

_MARGIN = 4
_HUES = 5
_ELSEWHERE = "M6.5 3.5h-3v9h9v-3M9 3h4v4M13 3L7.5 8.5"
"""The sign of what lies outside the stack, and so has no status."""
_UNBUILT = (NodeStyle.PENDING, NodeStyle.BLOCKED, NodeStyle.DELETED)


class Highlights(Struct, frozen=True):
    """What the reader has selected, and what the filters match if any is set."""

    selected: Node
    matches: Collection[Node] | None = None

    def of(self, part: Part) -> list[str]:
        subject, is_own = part.subject, part.subject is not None and part.subject.id == part.node.id
        way = (*subject.ancestors[1:], subject) if subject and subject.parent else ()
        is_selected = is_own and subject is self.selected
        flags = {"selected": is_selected, "within": not is_selected and self.selected in way}
        if self.matches is not None:
            is_match = subject in self.matches
            flags |= {"match": is_match, "unmatched": not is_match}
        return [name for name, holds in flags.items() if holds]


def paint(topology: Topology, title: str, highlights: Highlights | None = None) -> Element:
    """With no `highlights`, nothing can be selected."""
    return _TopologyPainter(topology, title, highlights).svg


class _TopologyPainter:
    def __init__(self, topology: Topology, title: str, highlights: Highlights | None) -> None:
        layout, self._highlights = TopologyLayout(topology), highlights
        self.svg = canvas(title, (layout.size[0] + 2 * _MARGIN, layout.size[1] + 2 * _MARGIN))
        self.svg.set(
            "class", "graph topology" + " filtered" * bool(highlights and highlights.matches is not None)
        )
        self._top = add(self.svg, "g", transform=moved(_MARGIN, _MARGIN))
        inner = [bus for bus in layout.buses if not bus.is_external]
        self._hues = {bus: f"hue-{number % _HUES + 1}" for number, bus in enumerate(inner)}
        for part, (corner, size) in layout.boxes.items():
            self._card(part, corner, size, is_open=True)
        lines = add(self._top, "g", data_key="lines")
        for part, (x, top, bottom) in layout.buses.items():
            if bottom > top:
                add(lines, "path", self._line_classes("bus", part, [part]), d=f"M{x:g} {top:g}V{bottom:g}")
        for route in sorted(layout.routes, key=lambda route: "chosen" in self._wire_classes(route)):
            self._wire(lines, route)
        tags, seen = defaultdict[Part, list[tuple[Tag, Point]]](list), Counter[Part | None]()
        for route in layout.routes:
            tags[route.wire.owner] += route.tags
        for part, (corner, size) in sorted(layout.cards.items(), key=lambda card: card[1][0][::-1]):
            self._card(part, corner, size)  # The order is the one in which Tab goes.
            for tag, start in tags[part]:
                self._tag(tag, start, f" {seen[tag.joint]}" if seen[tag.joint] else "")
                seen[tag.joint] += 1

    def _line_classes(self, name: str, bus: Part | None, parts: list[Part]) -> str:
        styles = {part.node.style for part in parts}
        hue = self._hues.get(bus, "") if bus else ""
        is_unbuilt = not styles.isdisjoint((*_UNBUILT, *FAILURES))
        return " ".join(filter(None, (name, hue, "unbuilt" * is_unbuilt)))

    def _wire_classes(self, route: WireRoute) -> str:
        wire = route.wire
        parts = [wire.owner, wire.target, *wire.joints]
        classes = self._line_classes("wire", route.bus, parts)
        is_chosen = self._highlights and any("selected" in self._highlights.of(part) for part in parts)
        has_failed = any(joint.node.style in FAILURES for joint in wire.joints)
        has_failed |= wire.target.kind is PartKind.SCRIPT
        return classes + " failed" * has_failed + " chosen" * bool(is_chosen)

    def _wire(self, parent: Element, route: WireRoute) -> None:
        group, (x, y) = add(parent, "g", self._wire_classes(route)), route.points[0]
        add(group, "title", text=printable(f"{route.wire.owner.node.name} to {route.wire.target.node.name}"))
        add(group, "path", d=rounded(route.points))
        if route.bus:
            add(group, "circle", cx=f"{x:g}", cy=f"{y:g}", r=4.5)

    def _card(self, part: Part, corner: Point, size: Point, *, is_open: bool = False) -> None:
        spare = 0 if is_open else (size[1] - NODE_HEIGHT) / 2
        corner, is_pile = (corner[0], corner[1] + spare), bool(part.opener)
        group = draw_node(self._top, part.node, corner, size, is_open=is_open, is_folded=is_pile)
        for shape in (*group.iterfind("g/rect[@class='shape']"), *group.iterfind("g/rect[@class='behind']")):
            shape.set("transform", moved(0, -spare))  # The words stay in the middle.
        if part.is_outside:
            group.set("class", f"{group.get('class')} outside")
            for title in group.iterfind("g/title"):
                title.text = printable(f"{part.node.name}: {part.node.fact}, not made by this stack")
            for sign in group.iterfind(".//path[@class='sign']"):
                sign.set("d", _ELSEWHERE)
        self._activate(group, part)

    def _tag(self, tag: Tag, start: Point, suffix: str) -> None:
        """A port on two subnets has two tags, and the `suffix` keeps their keys apart."""
        group = add(self._top, "g", "tag", transform=moved(start[0], start[1] - TAG_HEIGHT / 2))
        face = add(group, "g", "face")
        add(face, "rect", "shape", width=tag.width, height=TAG_HEIGHT, rx=TAG_HEIGHT / 2)
        add(face, "text", "label", tag.text, x=TAG_HEIGHT if tag.joint else 5, y=14.2)
        if tag.joint:
            node = tag.joint.node
            flags = " on-path" * node.on_path + " foremost" * node.is_foremost + " retired" * node.retired
            group.set("class", f"tag joint style-{node.style.slug}{flags}")
            group.attrib |= {"data-address": printable(node.address), "data-key": printable(node.id) + suffix}
            about = ", ".join(filter(None, (node.type, node.fact, node.style.label)))
            add(face, "title", text=printable(f"{node.address}: {about}"))
            add(add(face, "g", transform=f"{moved(4, 4)} scale(.75)"), "path", "sign", d=node.style.sign)
            self._activate(group, tag.joint)

    def _activate(self, group: Element, part: Part) -> None:
        if not self._highlights:
            return
        group.set("class", " ".join([group.get("class", ""), *self._highlights.of(part)]))
        actions = {
            "open": part.opener,
            "node": part.subject.link if part.subject else "",
            "value": part.parameter and f"parameters.{part.parameter}",
        }
        if chosen := {f"data-{action}": key for action, key in actions.items() if key}:
            group[0].attrib |= {"role": "button", "tabindex": "0"} | chosen
