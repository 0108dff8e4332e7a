"""What a stack is to hold, apart from how it is written down."""

from collections import Counter
from dataclasses import dataclass, field, replace

LANS = ("front", "back")
"""Floating IPs and pool members are on the front. All that is on the back names its subnet."""
FIRST_AUTOMATIC = 100
"""Fixed addresses end in a lower number than this, and those that the cloud picks do not."""


@dataclass
class Host:
    lan: str
    port: str | None
    """The label of the port that it is given, if any."""
    names_subnet: bool
    """Without a port: whether orchweb makes one for the subnet, or else Nova for the network."""
    address: int | None
    keyed: bool
    flavor: str = "m1.tiny"


@dataclass
class Disk:
    host: str | None
    size: int = 1


@dataclass
class Floating:
    host: str | None
    form: str
    """What binds it: its own `port_id`, an `association`, or the `server`."""


@dataclass
class Group:
    kind: str
    """`plain` and `rolling` are ResourceGroups. A `scaling` one is an AutoScalingGroup, and rolls too."""
    of_nodes: bool
    """A node is a template of a port, a server and an attached volume. Other members are volumes."""
    count: int
    removal_mode: str
    removed: list[int] = field(default_factory=list)

    @property
    def indexes(self):
        """What tells the members' objects apart in the cloud. A scaling group has nothing that does."""
        if self.kind == "scaling":
            return ["x"] * self.count
        return [index for index in range(self.count + len(self.removed)) if index not in self.removed][
            : self.count
        ]


@dataclass(frozen=True)
class Trap:
    """A TestResource that fails, or else waits until the update is cancelled."""

    fails: bool
    place: str
    """The stage that it follows, or the node that it is in."""
    blocks: bool = False
    """Whether the later stages depend on it."""

    def __str__(self):
        return f"{'fail' if self.fails else 'wait'} after {self.place}{', blocking the rest' * self.blocks}"


@dataclass
class Design:
    """Everything has a label. Its cloud object is named after that, whatever its resource is called."""

    blocks: dict[str, int]
    """The third number in each LAN's addresses."""
    inline_gateway: bool
    back_is_routed: bool
    key: str
    hosts: dict[str, Host] = field(default_factory=dict)
    disks: dict[str, Disk] = field(default_factory=dict)
    floating: dict[str, Floating] = field(default_factory=dict)
    members: dict[int, str] = field(default_factory=dict)
    """The host of each pool member, by the member's port number."""
    groups: dict[str, Group] = field(default_factory=dict)
    notes: Counter = field(default_factory=Counter)
    """By label: a number in a property that changes in place."""
    editions: Counter = field(default_factory=Counter)
    """By label: a number in a property that forces a replacement."""
    renames: Counter = field(default_factory=Counter)
    """By label: a number in the name of the resource."""
    housing: int = 0
    """A number in the name of every resource, which also lays a nested stack out anew. Moves follow it."""
    trap: Trap | None = None

    def as_large_as(self, other):
        """The same, but that no volume would have to shrink."""
        disks = {
            label: replace(disk, size=max(disk.size, other.disks.get(label, disk).size))
            for label, disk in self.disks.items()
        }
        return replace(self, disks=disks)

    def address(self, lan, last):
        return f"10.77.{self.blocks[lan]}.{last}"

    def cidr(self, lan):
        return f"{self.address(lan, 0)}/24"
