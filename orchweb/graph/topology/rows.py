"""Decides the order of a topology from top to bottom, and how far down each part and wire lies.

A bus, a server or a load balancer is the anchor of a row. Routers and floating IPs lie to the left of the
first anchor that they serve, and volumes and pools to the right of it, so most wires are straight.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate, chain, pairwise, starmap

from orchweb.graph.shapes import HEADER, NODE_HEIGHT, PADDING
from orchweb.graph.topology.kinds import PartKind
from orchweb.graph.topology.model import Part, Topology, Wire

WIRE_PITCH, _RIM, _GAP, _SECTION_GAP = 24, 20, 10, 20
_LEFT = (PartKind.ROUTER, PartKind.FLOATING_IP)
_RIGHT = (PartKind.VOLUME, PartKind.POOL, PartKind.LISTENER, PartKind.SCRIPT)


class Rows:
    def __init__(self, topology: Topology) -> None:
        parts, self._wires = topology.parts, topology.wires
        self.subnets: dict[Part, list[Part]] = defaultdict(list)
        for part in parts:
            if part.network:
                self.subnets[part.network].append(part)
        owners, targets = {wire.owner for wire in self._wires}, {wire.target for wire in self._wires}
        self.external = [part for part in parts if part.is_external]
        self.left = dict.fromkeys(part for part in parts if part.kind in _LEFT)
        self.right = dict.fromkeys(part for part in parts if part.kind in _RIGHT and part not in owners)
        self.sections = self._sections([part for part in parts if _is_top_level(part, targets)])
        """By each inner network, or by a bus that has none: its buses."""
        self.buses = {bus: rank for rank, bus in enumerate(chain(*self.sections.values()))}
        taken = {*self.external, *self.left, *self.right, *self.sections, *self.buses}
        others = (part for part in parts if part not in taken and not part.network)
        self.devices = dict.fromkeys(sorted(others, key=lambda part: part.kind.value))

        self.middles: dict[Part, float] = {}
        self.heights: dict[Part, float] = dict.fromkeys(parts, NODE_HEIGHT)
        """A card is as tall as its wires need."""
        self.levels: dict[Wire, float] = {}
        """Where each wire meets its anchor, or for an uplink its owner."""
        self.boxes: dict[Part, tuple[float, float]] = {}
        self.height = 0.0
        self._at: dict[Part, list[Wire]] = defaultdict(list)
        for wire in self._wires:
            self._at[self.anchor_of(wire)].append(wire)
        self._place()

    def anchor_of(self, wire: Wire) -> Part:
        return wire.target if wire.owner in self.left and wire.target in self.buses else wire.owner

    def far_end(self, wire: Wire) -> Part:
        return wire.owner if self.anchor_of(wire) is wire.target else wire.target

    def _sections(self, tops: list[Part]) -> dict[Part, list[Part]]:
        """A network that is shared with others comes first, and its bus runs on down past them.

        A device lies in the last of its networks, which so is one of the stack's own if it can be.
        """
        plugged = defaultdict(set)
        for wire in self._wires:
            if wire.owner not in self.left:
                plugged[wire.owner].add(wire.target.network or wire.target)
        inner = set(tops)
        shared = Counter(top for found in plugged.values() if len(found & inner) > 1 for top in found)
        tops = sorted(tops, key=lambda top: (not (shared[top] and top.is_outside), -shared[top]))
        return {top: self.subnets.get(top, [top]) for top in tops}

    def _place(self) -> None:
        uplinks = {part: _spread(dict.fromkeys(self._at[part], 0)) for part in self.left}
        for part, offsets in uplinks.items():
            self._fit(part, offsets)
        for network in self.external:
            for part in (network, *self.subnets.get(network, ())):
                self._row(part)
        homes: dict[Part | None, list[Part]] = defaultdict(list)
        for device in self.devices:
            plugged = (wire.target for wire in self._at[device] if wire.target in self.buses)
            homes[max(plugged, key=self.buses.__getitem__, default=None)].append(device)
        for number, (top, buses) in enumerate(self.sections.items()):
            if is_boxed := top not in self.buses:  # The first title fits beside the last external network.
                start = self.height if number else max(0, self.height - HEADER)
                self.height = start + HEADER
            for bus in buses:
                for part in (bus, *homes[bus]):
                    self._row(part)
            if is_boxed:
                self.height += PADDING
                self.boxes[top] = start, self.height - _GAP
            self.height += _SECTION_GAP - _GAP
        for part in (*homes[None], *self.left, *self.right):
            if part not in self.middles:
                self._row(part)
        for part, offsets in uplinks.items():
            self.levels |= {wire: self.middles[part] + offset for wire, offset in offsets.items()}
        self.height -= _GAP

    def _row(self, anchor: Part) -> None:
        wires = [] if anchor in self.left else sorted(self._at[anchor], key=self._order)
        hosted: dict[Part, Wire] = {}
        for wire in wires:
            if ((far := self.far_end(wire)) in self.left or far in self.right) and far not in self.middles:
                hosted.setdefault(far, wire)
        # Only a wire that passes through the column of the cards has to keep clear of them.
        rooms = {wire: self.heights[part] + _GAP for part, wire in hosted.items()}
        has_script = any(part.kind is PartKind.SCRIPT for part in hosted)  # Its card may reach to the left.
        for wire in wires:
            is_passing = wire.target.is_external or (has_script and wire.target in self.right)
            rooms.setdefault(wire, WIRE_PITCH * is_passing)
        offsets: dict[Wire, float] = {}
        for is_right in (False, True):
            side = [wire for wire in rooms if (wire.target in self.right) is is_right]
            side.sort(key=lambda wire: wire.target.kind is PartKind.SCRIPT)  # Below the lanes that lead up.
            offsets |= _spread({wire: rooms[wire] for wire in side})
        self._fit(anchor, offsets)
        halves = {wire: max(rooms[wire] - _GAP, WIRE_PITCH) / 2 for wire in wires}
        above = max([self.heights[anchor] / 2, *(halves[wire] - offsets[wire] for wire in wires)])
        below = max([self.heights[anchor] / 2, *(halves[wire] + offsets[wire] for wire in wires)])
        middle = self.middles[anchor] = self.height + above
        self.levels |= {wire: middle + offset for wire, offset in offsets.items()}
        self.middles |= {part: self.levels[wire] for part, wire in hosted.items()}
        self.height = middle + below + _GAP

    def _fit(self, part: Part, offsets: Mapping[Wire, float]) -> None:
        self.heights[part] = max(
            [self.heights[part], *(2 * abs(offset) + _RIM for offset in offsets.values())]
        )

    def _order(self, wire: Wire) -> tuple[bool, int]:
        return not wire.target.is_external, self.buses.get(wire.target, -1)


def _is_top_level(part: Part, targets: set[Part]) -> bool:
    """A port that lies outside the stack stands for its unknown network."""
    is_bus = part.kind in (PartKind.NETWORK, PartKind.SUBNET) or (
        part.kind is PartKind.PORT and part in targets
    )
    return is_bus and not (part.is_external or part.network)


def _pitch(upper: float, lower: float) -> float:
    return max((upper + lower) / 2 if upper and lower else 0, WIRE_PITCH)


def _spread(rooms: Mapping[Wire, float]) -> dict[Wire, float]:
    """How far each wire lies below the middle of its card."""
    levels = list(accumulate(starmap(_pitch, pairwise(rooms.values())), initial=0.0))
    return {wire: level - levels[-1] / 2 for wire, level in zip(rooms, levels, strict=False)}
