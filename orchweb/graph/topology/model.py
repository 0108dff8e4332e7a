"""Parts, and the wires between them."""

from msgspec import Struct, field

from orchweb.graph.model import Node
from orchweb.graph.topology.kinds import PartKind


class Part(Struct, eq=False):
    kind: PartKind
    node: Node
    """How it is drawn."""
    subject: Node | None = None
    """What a click selects: its node in the graph, or the nearest box if its own stack was never made."""
    names: tuple[str, ...] = ()
    """Those of its address. What lies outside the stack has none."""
    members: tuple[int, ...] = ()
    """The positions, in `names`, of the members of groups."""
    parameter: str = ""
    """For what lies outside the stack: the root's parameter that names it."""
    network: "Part | None" = None
    """A subnet's."""
    is_external: bool = False
    """The network is a router's gateway, or gives floating IPs."""
    opener: str = ""
    """For a pile of like parts: the key that shows more of them."""

    @property
    def is_outside(self) -> bool:
        return not self.names


class Wire(Struct, eq=False):
    owner: Part
    """A server, a load balancer, a router or the like."""
    target: Part
    """What the owner is plugged into, or has: a subnet, a floating IP, a volume or a pool."""
    joints: list[Part] = field(default_factory=list)
    """The resources that make the connection, such as a port or an attachment, from the owner's end."""
    label: str = ""
    """Such as an address or a device. It stands for the fact of the first joint."""


class Topology(Struct):
    parts: list[Part] = field(default_factory=list)
    """Those that are nodes. The joints are on the wires."""
    wires: list[Wire] = field(default_factory=list)
    is_partial: bool = False
    """Some of what was never built could not be worked out."""

    @property
    def everything(self) -> list[Part]:
        return [*self.parts, *dict.fromkeys(joint for wire in self.wires for joint in wire.joints)]
