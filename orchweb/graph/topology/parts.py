"""Makes a part of each resource that is drawn, and finds the part that a property's value names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from orchweb.engine.provenance import NOT_TOLD
from orchweb.engine.state import ResourceState, StackState
from orchweb.graph.icons import fact_of, family_of
from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import FAILURES, NodeStyle
from orchweb.graph.topology.entries import first_of, items_of, ports_in
from orchweb.graph.topology.kinds import BELONGINGS, PartKind, is_drawn, kind_of
from orchweb.graph.topology.model import Part
from orchweb.graph.topology.sketch import token_of
from orchweb.graph.topology.spellings import sole_subnets, spellings_in
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Secret, Value, leaves, measure, reveal
from orchweb.resources.families import Family
from orchweb.resources.survey import HOLE

_OUTSIDE = {
    PartKind.NETWORK: Family.NETWORK,
    PartKind.SUBNET: Family.SUBNET,
    PartKind.ROUTER: Family.ROUTER,
    PartKind.SERVER: Family.SERVER,
    PartKind.PORT: Family.PORT,
    PartKind.FLOATING_IP: Family.ADDRESS,
    PartKind.VOLUME: Family.VOLUME,
    PartKind.BALANCER: Family.BALANCER,
    PartKind.LISTENER: Family.BALANCER,
    PartKind.POOL: Family.BALANCER,
}
_ADDRESSES = {
    PartKind.SERVER: ("networks", "first_address", "PrivateIp"),
    PartKind.BALANCER: ("vip_address",),
    PartKind.FLOATING_IP: ("floating_ip_address", "ip"),
}
"""The attributes that hold the addresses of each kind."""
_UUID = re.compile(r"\A([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{8}([0-9a-f]{4})\Z")


class Inventory:
    def __init__(self, root: StackState, graph: Graph, secrets: Secrets) -> None:
        self._secrets = secrets
        self.resources: dict[Part, ResourceState] = {}
        self.outside: dict[tuple[PartKind, str, bool], Part] = {}
        self._known: dict[tuple[PartKind, str, tuple[str, ...]], Part] = {}
        """By kind, by what names it, and by each box that holds it, since names and addresses repeat."""
        self._parameters = {
            (text, measure(value).secret): name
            for name, value in reversed(root.parameters.items())
            for text in leaves(value)
            if isinstance(text, str)
        }
        """A secret is never taken for a plain text that equals it, or the picture would give it away."""
        self._collect(root, graph.root, graph.root)
        for part in sorted(self.resources, key=lambda part: part.node.retired):
            for text in self._aliases(part):
                for depth in range(len(part.names)):
                    self._known.setdefault((part.kind, text, part.names[:depth]), part)
        _shorten_names(list(self.resources))
        self._ids: dict[tuple[PartKind, str], str] = {}
        self._names: dict[tuple[PartKind, str], str] = {}
        """Both are for what lies outside. A name that is secret is not among the second."""
        for kind, name, found_id in spellings_in(self.resources):
            self._ids.setdefault((kind, reveal(name)), found_id)
            if (kind, found_id) not in self._names and self.text(name) == name:
                self._names[kind, found_id] = name

    def _collect(self, stack: StackState, box: Node | None, nearest: Node) -> None:
        """`box` is the stack's node, if it has one."""
        stored = {node.id: node for node in box.children} if box else {}
        by_name = {
            node.name: node for node in stored.values() if node.node_kind != "output" and not node.retired
        }
        for resource in stack.resources:
            node = stored.get(str(resource.id)) or by_name.get(resource.name)
            if box and stored and not node:  # Only a later version of the template has it.
                continue
            if resource.nested:
                self._collect(resource.nested, node, node or nearest)
            elif (kind := kind_of(resource)) and is_drawn(resource):
                self.resources[self._part(kind, resource, node, nearest)] = resource

    def _part(self, kind: PartKind, resource: ResourceState, node: Node | None, nearest: Node) -> Part:
        if node:
            drawn = replace(node, parent=None, retired=any(step.retired for step in (*node.ancestors, node)))
        else:
            is_held_up = nearest.style is NodeStyle.BLOCKED or nearest.style in FAILURES
            style, address = NodeStyle.BLOCKED if is_held_up else NodeStyle.PENDING, resource.address
            drawn = Node(f"/{address.path}", resource.name, "resource", style, str(address))
            drawn.type, drawn.family = self._secrets.mask(resource.type), family_of(resource.resource_type)
        fact = fact_of(resource.resource_type, resource.attributes, resource.properties, self._secrets.mask)
        drawn.fact = "" if HOLE in fact or NOT_TOLD in fact else fact
        members = tuple(depth for depth, step in enumerate(resource.lineage) if step.stack.is_group)
        return Part(kind, drawn, node or nearest, resource.address.names, members)

    def _aliases(self, part: Part) -> Iterator[str]:
        """All that another resource may know it by."""
        resource = self.resources[part]
        texts = [
            token_of(resource),
            resource.physical_id,
            resource.physical_id and resource.reference(),
            resource.physical_name,
            self.given(part, "name"),
        ]
        texts += [*self.addresses(part), resource.attributes.get("vip_port_id")]
        texts += (first_of(entry, "port") for entry in ports_in(resource.attributes))
        return (text for text in map(reveal, texts) if text and isinstance(text, str))

    def given(self, part: Part, *names: str) -> Value:
        return first_of(self.resources[part].properties, *names)

    def addresses(self, part: Part) -> list[Value]:
        """Those that it was given, which keep their secret marks, and then those that it got."""
        found: list[Value] = []
        for values in (self.resources[part].properties, self.resources[part].attributes):
            found += (first_of(entry, "ip_address") for entry in items_of(first_of(values, "fixed_ips")))
        found += leaves([self.resources[part].attributes.get(name) for name in _ADDRESSES.get(part.kind, ())])
        return [address for address in found if self.text(address)]

    def text(self, value: Value) -> str:
        """A value as it may be shown. Empty if it is not known."""
        plain = reveal(value)
        if not isinstance(plain, str | int) or HOLE in str(plain) or plain in ("", NOT_TOLD):
            return ""
        return str(self._secrets.mask_value(value))

    def find(self, value: Value, kinds: Sequence[PartKind], near: Part) -> Part | None:
        """The nearest part that a value names. If none answers to it, one of the first kind, outside."""
        if not isinstance(text := reveal(value), str):
            return None
        for depth in reversed(range(len(near.names))):
            for kind in kinds:
                if part := self._known.get((kind, text, near.names[:depth])):
                    return part
        return self._outside(kinds[0], value, text) if self.text(value) else None

    def _outside(self, kind: PartKind, value: Value, text: str) -> Part:
        """There is one part, whether it is given by name or by id. It shows the name if that is known."""
        shown, is_secret = self.text(value), isinstance(value, Secret)
        found_id = self._ids.get((kind, text), text)
        if (key := (kind, found_id if shown == text else text, is_secret)) not in self.outside:
            name = self._names.get((kind, text), text) if shown == text else shown
            name = _UUID.sub(r"\1…\2", name)
            node = Node(
                f"outside-{len(self.outside)}", name, "resource", NodeStyle.KEEP, family=_OUTSIDE[kind]
            )
            node.fact = f"existing {kind.name.lower().replace('_ip', ' IP')}"
            self.outside[key] = Part(kind, node)
        part = self.outside[key]
        if not part.parameter and (parameter := self._parameters.get((text, is_secret))):
            part.parameter, part.node.fact = parameter, f"parameter {parameter}"
        return part

    def nest_outside(self) -> None:
        """Put a subnet in its network, where each is given by itself and both lie outside."""
        for network_id, subnet_id in sole_subnets(self.resources.values()).items():
            network = self.outside.get((PartKind.NETWORK, network_id, False))
            if network and (subnet := self.outside.get((PartKind.SUBNET, subnet_id, False))):
                subnet.network = network


def _shorten_names(parts: list[Part]) -> None:
    """Name each part by as little of its address as tells it apart.

    In a member of a group, the only server goes by the member's name, and its belongings by their own.
    """
    distinct = {(part.kind, part.names): part for part in parts}.values()
    ends = Counter((part.kind, part.names[start:]) for part in distinct for start in range(len(part.names)))
    held = Counter((part.kind, part.names[: part.members[-1] + 1]) for part in distinct if part.members)
    for part in parts:
        names, start = part.names, len(part.names) - 1
        if part.members:
            member = names[: part.members[-1] + 1]
            if part.kind in BELONGINGS and held[PartKind.SERVER, member] and names != member:
                continue
            start = len(member) - 2
        while start and ends[part.kind, names[start:]] > 1:
            start -= 1
        if part.members and part.kind in (PartKind.SERVER, PartKind.VOLUME) and held[part.kind, member] == 1:
            names = member
        part.node.name = ".".join(names[start:])
