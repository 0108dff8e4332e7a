"""Gives the rows of a topology their columns. From the left, these are:

external networks | routers and floating IPs | inner buses | servers and load balancers | volumes and pools

Buses run down narrow lanes, which are used again once they end. So the picture grows downwards only.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from itertools import chain, repeat

from msgspec import Struct

from orchweb.graph.shapes import PADDING, Point, node_size, title_width
from orchweb.graph.styles import FAILURES, NodeStyle
from orchweb.graph.text import clipped, ems
from orchweb.graph.topology.kinds import PartKind
from orchweb.graph.topology.model import Part, Topology, Wire
from orchweb.graph.topology.rows import Rows

TAG_HEIGHT = 20
_TAG_TEXT, _TAG_GAP = 12, 6
_STEM = 14
"""How far from its card's edge a bus starts."""
_BUS_PITCH, _LANE_PITCH, _CLEAR = 36, 8, 9
_LONGEST = 26


class Tag(Struct, frozen=True):
    """A joint on its wire, or a wire's label."""

    joint: Part | None
    text: str

    @property
    def width(self) -> float:
        is_bold = self.joint is not None and self.joint.node.style is NodeStyle.CAUSE
        text = math.ceil(ems(self.text) * (_TAG_TEXT + 1.6 * is_bold))
        return TAG_HEIGHT + (text + 6 if text else 0) if self.joint else text + 10


class WireRoute(Struct, frozen=True):
    wire: Wire
    points: list[Point]
    bus: Part | None
    """The one that it starts on."""
    tags: list[tuple[Tag, Point]]
    """Each with the middle of its left edge."""


class TopologyLayout:
    def __init__(self, topology: Topology) -> None:
        self._rows = rows = Rows(topology)
        self._tags = {wire: _tags_of(wire) for wire in topology.wires}
        self.cards: dict[Part, tuple[Point, Point]] = {}
        self.boxes: dict[Part, tuple[Point, Point]] = {}
        """Both have a corner and a size."""
        self.buses: dict[Part, tuple[float, float, float]] = {}
        """The x of each, its top and its bottom."""
        self._lanes: dict[Part, float] = {}
        self._ends = dict(rows.middles)
        self._of: dict[str, list[Wire]] = defaultdict(list)
        self._tags_at: dict[Wire, float] = {}
        for wire in topology.wires:
            self._of[self._stretch(wire)].append(wire)
            if rows.anchor_of(wire) is wire.owner:
                self._ends[wire.target] = max(self._ends[wire.target], rows.levels[wire])
        for network in rows.external:
            self._ends[network] = max(self._ends[part] for part in (network, *rows.subnets.get(network, ())))
        self._right(self._middle(self._left()))
        corners = (corner[0] + size[0] for corner, size in (*self.cards.values(), *self.boxes.values()))
        self.size = max(corners, default=0), rows.height
        self.routes = list(map(self._route, topology.wires))

    def _stretch(self, wire: Wire) -> str:
        """Between which columns its tags lie."""
        rows, anchor = self._rows, self._rows.anchor_of(wire)
        if wire.target in rows.right:
            return "attachments"
        return "uplinks" if anchor in rows.left else "interfaces" if anchor in rows.buses else "ports"

    def _left(self) -> float:
        """This and `_middle` each place some columns, and return where they end."""
        rows, x, overhang = self._rows, 0.0, 0.0
        for lane, network in enumerate(rows.external):
            left = lane * _BUS_PITCH
            overhang = max(overhang, self._column([network, *rows.subnets.get(network, ())], left) + _CLEAR)
            x = max(x, self._bus(network, left) + _CLEAR)
        x = self._column(rows.left, self._make_room("uplinks", x + _CLEAR * bool(x)))
        x = self._lay_lanes(rows.left, x + _CLEAR * bool(x))
        return max(self._make_room("interfaces", x), overhang)

    def _middle(self, start: float) -> float:
        rows, lefts, active = self._rows, {}, list[tuple[float, float]]()
        for top, buses in rows.sections.items():
            floor, begins = start + PADDING * bool(rows.boxes), rows.boxes.get(top, (math.inf,))[0]
            for bus in buses:
                active = [
                    lane for lane in active if lane[1] > min(begins, rows.middles[bus] - rows.heights[bus])
                ]
                lefts[bus] = max([floor, *(left + _BUS_PITCH for left, _ in active)])
                floor, begins = lefts[buses[0]], math.inf
                active.append((lefts[bus], self._ends[bus]))
        x = max((self._bus(bus, left) + _CLEAR for bus, left in lefts.items()), default=start)
        x = self._column(rows.devices, self._make_room("ports", x + _CLEAR * bool(x)))
        x = max([x, *(self._column([bus], left) for bus, left in lefts.items())])
        edges = {top: lefts[rows.sections[top][0]] - PADDING for top in rows.boxes}
        x = max([x + PADDING * bool(edges), *(left + title_width(top.node) for top, left in edges.items())])
        for top, (upper, lower) in rows.boxes.items():
            self.boxes[top] = (edges[top], upper), (x - edges[top], lower - upper)
        return x

    def _right(self, start: float) -> None:
        """A deployment has a long name and no tags, so it takes their room unless a lane runs there."""
        rows, x = self._rows, self._make_room("attachments", start + _CLEAR * bool(start))
        left = self._lay_lanes(rows.right, x) + _CLEAR * bool(x)
        bent = (wire for wire in self._of["attachments"] if wire.target in self._lanes)
        ends = [y for wire in bent for y in (rows.levels[wire], rows.middles[wire.target])]
        top, bottom = min(ends, default=0), max(ends, default=0)
        scripts = (part for part in rows.right if part.kind is PartKind.SCRIPT)
        reaching = dict.fromkeys(part for part in scripts if not top <= rows.middles[part] <= bottom)
        end = self._column([part for part in rows.right if part not in reaching], left)
        width = max((node_size(part.node)[0] for part in reaching), default=0)
        self._column(reaching, min(left, max(end - width, start + 2 * _CLEAR * bool(start))))

    def _bus(self, part: Part, left: float) -> float:
        self.buses[part] = left + _STEM, self._rows.middles[part], self._ends[part]
        return left + _STEM

    def _column(self, parts: Collection[Part], left: float) -> float:
        width = max((node_size(part.node)[0] for part in parts), default=0)
        for part in parts:
            height = self._rows.heights[part]
            self.cards[part] = (left, self._rows.middles[part] - height / 2), (width, height)
        return left + width

    def _make_room(self, stretch: str, left: float) -> float:
        """For the tags, which keep close to their anchor."""
        lengths = {wire: sum(tag.width + _TAG_GAP for tag in self._tags[wire]) for wire in self._of[stretch]}
        room = max(lengths.values(), default=0)
        for wire, length in lengths.items():
            self._tags_at[wire] = left if stretch == "attachments" else left + room - length
        return left + room + _TAG_GAP * bool(room)

    def _lay_lanes(self, hubs: Collection[Part], left: float) -> float:
        """One that serves several rows, such as a router or a pool, has a line that runs down past them."""
        rows, bottoms, levels = self._rows, list[float](), defaultdict[Part, list[float]](list)
        for wire, level in rows.levels.items():
            if (hub := rows.far_end(wire)) in hubs and level != rows.middles[hub]:
                levels[hub] += (level, rows.middles[hub])
        for hub in sorted(levels, key=lambda hub: min(levels[hub])):
            free = (lane for lane, bottom in enumerate(bottoms) if bottom < min(levels[hub]))
            lane = next(free, len(bottoms))
            bottoms[lane : lane + 1] = [max(levels[hub])]
            self._lanes[hub] = left + lane * _LANE_PITCH
        return left + len(bottoms) * _LANE_PITCH

    def _route(self, wire: Wire) -> WireRoute:
        rows, level = self._rows, self._rows.levels[wire]
        anchor, far, is_right = rows.anchor_of(wire), rows.far_end(wire), wire.target in rows.right
        if bus := (far if far in self.buses else None):
            points = [(self.buses[bus][0], level)]
        else:
            points = [(self._edge(far, is_right=not is_right), rows.middles[far])]
            if level != rows.middles[far]:
                points += ((self._lanes[far], y) for y in (rows.middles[far], level))
        points.append((self._edge(anchor, is_right=is_right), level))
        x, placed = self._tags_at[wire], []
        for tag in self._tags[wire] if is_right or anchor is wire.target else reversed(self._tags[wire]):
            placed.append((tag, (x, level)))
            x += tag.width + _TAG_GAP
        return WireRoute(wire, points, bus, placed)

    def _edge(self, part: Part, *, is_right: bool) -> float:
        (left, _), (width, _) = self.cards[part]
        return left + width * is_right


def _tags_of(wire: Wire) -> list[Tag]:
    if not wire.joints:
        return [Tag(None, clipped(wire.label, _LONGEST))] if wire.label else []
    labels = chain([wire.label], repeat(""))
    return [Tag(joint, clipped(_words(joint, next(labels)), _LONGEST)) for joint in wire.joints]


def _words(joint: Part, label: str) -> str:
    """A joint that has failed gives its name. Where the line says it all, its sign is enough."""
    node = joint.node
    if joint.opener:
        return label or f"{len(node.children):,} ports" * (joint.kind is PartKind.PORT)
    if node.style in FAILURES:
        return node.name if len(joint.names) - 1 in joint.members else joint.names[-1]
    if joint.kind in (PartKind.MONITOR, PartKind.TRUNK):
        return joint.kind.name.lower()
    return label or node.fact or "port" * (joint.kind is PartKind.PORT)
