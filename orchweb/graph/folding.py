"""Chooses what to show of a graph, so that a stack of any size opens on what matters."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from orchweb.graph.looks import Look
from orchweb.graph.model import Graph, Link, Node

SMALL = 24
"""A stack of this many nodes is shown whole. A larger, healthy one is opened until it shows as many."""
FAILING = 60
"""Further failing paths are opened until this many nodes show."""
MOST_MEMBERS = 5
MOST_RESOURCES = 80
"""A box with more than these shows the most urgent, and sums up the rest."""

_URGENCY = {look: rank for rank, look in enumerate(Look)}


@dataclass(eq=False)
class Shown:
    node: Node
    children: "list[Shown]" = field(default_factory=list)
    """Empty if it is folded."""
    links: list[Link] = field(default_factory=list)

    @property
    def is_folded(self) -> bool:
        return bool(self.node.children) and not self.children

    def walk(self) -> "Iterator[Shown]":
        for child in self.children:
            yield child
            yield from child.walk()


def fold(graph: Graph, choices: Mapping[str, bool] | None = None, selected: Node | None = None) -> Shown:
    """`choices` says which boxes the user has opened or folded. The `selected` node is always shown."""
    pinned = {node.id for node in (*selected.ancestors, selected)} if selected else set()
    forced = {**(choices or {}), **{node.id: True for node in (selected.ancestors if selected else ())}}
    small = len(graph.nodes) <= SMALL

    def contents(box: Node) -> list[Node]:
        return box.children if small or forced.get(_rest_id(box)) else _abridge(box, pinned)

    if small:
        opened = set(graph.nodes)
    elif graph.root.on_path:
        opened = _failing_paths(graph.root)
    else:
        opened = _outermost(graph.root)

    def show(node: Node) -> Shown:
        if not (node is graph.root or forced.get(node.id, node.id in opened)):
            return Shown(node)
        inside = contents(node)
        ids = {child.id for child in inside}
        links = [link for link in node.links if link.source in ids and link.target in ids]
        return Shown(node, [show(child) for child in inside], links)

    return show(graph.root)


def _failing_paths(root: Node) -> set[str]:
    """Depth first, so that one cause shows in full before the next shows at all."""
    opened: set[str] = set()
    count = 0

    def descend(box: Node) -> None:
        nonlocal count
        opened.add(box.id)
        count += len(inside := _abridge(box, set()))
        failing = [child for child in inside if child.on_path and child.children and child.kind != "rest"]
        for number, child in enumerate(sorted(failing, key=_urgency)):
            if number == 0 or count < FAILING:
                descend(child)

    descend(root)
    return opened


def _outermost(root: Node) -> set[str]:
    opened: set[str] = set()
    count, pending = 0, deque([root])
    while pending:
        box = pending.popleft()
        inside = _abridge(box, set())
        if box is root or count + len(inside) <= SMALL:
            opened.add(box.id)
            count += len(inside)
            pending += (child for child in inside if child.children and child.kind != "rest")
    return opened


def _urgency(node: Node) -> tuple[bool, int]:
    """Ordinary progress does not count, or the picture would be laid out anew at every step."""
    return not node.on_path, _URGENCY[node.look if node.role else Look.COMPLETE]


def _rest_id(box: Node) -> str:
    return f"{box.id}-rest"


def _abridge(box: Node, pinned: set[str]) -> list[Node]:
    most = MOST_MEMBERS if box.kind == "group" else MOST_RESOURCES
    if len(box.children) <= most:
        return box.children
    kept = {child.id for child in sorted(box.children, key=_urgency)[: most - 2]} | pinned
    others = [child for child in box.children if child.id not in kept]
    tally = Counter(Look.FAILED if node.look in (Look.CAUSE, Look.THROUGH) else node.look for node in others)
    looks = sorted(tally, key=_URGENCY.__getitem__)
    summary = ", ".join(f"{tally[look]:,} {look.label}" for look in looks)
    rest = Node(_rest_id(box), f"{len(others):,} more", "rest", looks[0], type=summary, children=others)
    return [*(child for child in box.children if child.id in kept), rest]
