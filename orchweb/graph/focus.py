"""What a picture of a failure keeps, when the screen cannot hold all that lies on the way to it."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from orchweb.graph.model import Node
from orchweb.graph.styles import URGENCY, NodeStyle


class Fallout(Struct, frozen=True):
    """Of a box's children, the most telling first."""

    failing: list[Node]
    blocked: list[Node]
    needed: list[Node]
    """What the first of the failing ones needs."""


class Spotlight(Struct, frozen=True):
    """How many nodes of each sort a box on a failing path shows."""

    failing: int
    opened: int
    """Of the failing ones."""
    blocked: int
    needed: int
    """By a failure itself."""
    needed_by_box: int

    def chosen(self, around: Fallout) -> list[Node]:
        needed = self.needed_by_box if around.failing and around.failing[0].children else self.needed
        return [*around.failing[: self.failing], *around.blocked[: self.blocked], *around.needed[:needed]]


def narrowing() -> Iterator[Spotlight]:
    """What a failure needs is given up first, then the insides of further failures, then what it blocked."""
    steps = (
        (24, 3, 24),
        (8, 3, 8),
        (24, 1, 24),
        (12, 1, 12),
        (6, 1, 8),
        (4, 1, 6),
        (4, 1, 4),
        (3, 1, 3),
        (2, 1, 2),
        (1, 1, 1),
    )
    for failing, opened, blocked in steps:
        for needs in ((4, 3), (3, 0), (0, 0)):
            yield Spotlight(failing, opened, blocked, *needs)


def fallout(box: Node) -> Fallout:
    failing = [child for child in box.children if child.on_path]
    failing.sort(key=lambda child: (not child.is_foremost, not child.role, URGENCY[child.style]))
    children = {child.id: child for child in box.children}
    followers = defaultdict(list)
    needed: dict[Node, None] = {}
    for link in box.links:
        followers[link.source].append(link.target)
        if failing and link.target == failing[0].id and link.source in children:
            needed[children[link.source]] = None
    unreached = {key: child for key, child in children.items() if child.style is NodeStyle.BLOCKED}
    reached = list(failing)
    for node in reached:  # The nearest first, so that each has an edge from one before it.
        reached += (unreached.pop(key) for key in followers[node.id] if key in unreached)
    blocked = [*reached[len(failing) :], *unreached.values()]
    return Fallout(failing, blocked, [node for node in needed if not node.on_path])
