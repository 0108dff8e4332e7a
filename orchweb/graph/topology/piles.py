"""Folds the like members of a large group into piles, so that a group of any size takes a few rows."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from msgspec.structs import replace

from orchweb.graph.folding import MORE
from orchweb.graph.model import Node
from orchweb.graph.styles import URGENCY, NodeStyle
from orchweb.graph.topology.kinds import BELONGINGS
from orchweb.graph.topology.model import Part, Topology, Wire
from orchweb.hot.address import Address

MAX_UNPILED = 4
"""A group of more members shows `SHOWN` of them, or up to this many that stand out."""
SHOWN = 2
_OPENER = "pile/"
_ANY = "/"
"""In the address of a pile, it stands for the members' names. No name holds it."""

Names = tuple[str, ...]


def pile_up(
    topology: Topology, choices: Mapping[str, bool], selected: Node, matches: Collection[Node]
) -> Topology:
    """`choices` says which piles the user has opened."""
    parts = topology.everything
    hidden = _hidden_members(parts, choices, selected, matches)
    alike: dict[tuple[str, Names], list[Part]] = defaultdict(list)
    for part in parts:
        if (depth := next((at for at in part.members if part.names[: at + 1] in hidden), None)) is not None:
            pattern = tuple(
                _ANY if at in part.members and at >= depth else name for at, name in enumerate(part.names)
            )
            alike[hidden[part.names[: depth + 1]], pattern].append(part)
    shown: dict[Part, Part] = {}
    groups: dict[Part, Names] = {}
    for (opener, pattern), like in alike.items():
        shown |= dict.fromkeys(like, pile := _pile(opener, pattern, like))
        groups[pile] = pattern[: pattern.index(_ANY)]

    def drawn(part: Part) -> Part:
        return shown.get(part, part)

    for pile in groups:
        pile.network = pile.network and drawn(pile.network)
    for part in topology.parts:
        if part not in shown and part.network in shown:
            shown[part] = replace(part, network=shown[part.network])
    wires: dict[Hashable, Wire] = {}
    for wire in topology.wires:
        before = (wire.owner, wire.target, *wire.joints)
        owner, target, *joints = after = tuple(map(drawn, before))
        key = wire if after == before else after
        label = wire.label if key not in wires or wires[key].label == wire.label else ""
        wires[key] = Wire(owner, target, joints, label)
    # A pile follows the last member of its group that is shown.
    last = {drawn(part): number for number, part in enumerate(topology.parts)}
    ends = defaultdict[Names, int](int)
    for part, number in last.items():
        for depth in part.members:
            ends[part.names[:depth]] = max(number, ends[part.names[:depth]])
    kept = sorted(last, key=lambda part: (ends[groups[part]], 1) if part in groups else (last[part], 0))
    return replace(topology, parts=kept, wires=list(wires.values()))


def is_opener(key: str) -> bool:
    return key.startswith(_OPENER)


def _hidden_members(
    parts: list[Part], choices: Mapping[str, bool], selected: Node, matches: Collection[Node]
) -> dict[Names, str]:
    """By the address of each member that is left out: the key that opens its piles."""
    groups: dict[Names, dict[Names, int]] = defaultdict(dict)
    ordinary, way = len(URGENCY) + 1, tuple(step.name for step in (*selected.ancestors, selected)[1:])
    for part in parts:
        # Ordinary progress does not count, or the picture would change at every step.
        rank = URGENCY[part.node.style] if part.node.on_path else ordinary - (part.subject in matches)
        for depth in part.members:
            members, member = groups[part.names[:depth]], part.names[: depth + 1]
            is_pinned = part.node.is_foremost or member == way[: depth + 1]
            members[member] = min(-1 if is_pinned else rank, members.get(member, ordinary))
    hidden: dict[Names, str] = {}
    for group, members in groups.items():
        standing_out = sum(rank < ordinary for rank in members.values())
        count, opener = min(max(SHOWN, standing_out), MAX_UNPILED), f"{_OPENER}{Address(group).path}/"
        while choices.get(f"{opener}{count // MORE}"):
            count += MORE
        if len(members) > max(MAX_UNPILED, count + 1):
            hidden |= dict.fromkeys(
                sorted(members, key=members.__getitem__)[count:], f"{opener}{count // MORE}"
            )
    return hidden


def _pile(opener: str, pattern: Names, like: list[Part]) -> Part:
    first, nodes = like[0].node, [part.node for part in like]
    style = min((node.style for node in nodes), key=URGENCY.__getitem__).broadly
    words = [word for word in first.name.split(".") if word in pattern] or [first.name]
    address = ".".join(pattern).replace(_ANY, "*")
    is_belonging = like[0].kind in BELONGINGS and first.name == pattern[-1]  # Its row tells whose it is.
    name = f"{len(like):,} more" + f" {'.'.join(words)}" * (not is_belonging)
    node = Node(f"{opener} {address}", name, "rest", style, address, first.type, children=nodes)
    node.family, node.on_path = first.family, style is NodeStyle.FAILED
    return replace(like[0], node=node, subject=None, opener=opener)
