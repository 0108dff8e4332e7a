"""Chooses what to show of a graph, so that a stack of any size opens on what matters."""

from collections import deque
from collections.abc import Collection, Mapping
from functools import cache

from orchweb.graph.bridges import Bridging
from orchweb.graph.focus import Spotlight, fallout, narrowing
from orchweb.graph.layout.boxes import fits_screen
from orchweb.graph.model import Graph, Node, Shown, tally
from orchweb.graph.styles import CHANGES, URGENCY, NodeStyle
from orchweb.resources.families import Family

SMALL = 24
"""A stack of this many nodes is shown whole. A larger, healthy one is opened until it shows as many."""
FAILING = 60
"""Further failing or matching paths are opened until this many nodes show."""
MAX_MEMBERS = 5
MAX_RESOURCES = 80
"""A box with more than these shows the most urgent, and sums up the rest."""
MAX_BESIDE_A_FAILURE = 9
"""The same, for a box of more than `SMALL` nodes that was opened only for the failure in it."""
MORE = 100
"""How many of the rest show each time that it is opened."""
_FAILED = (NodeStyle.CAUSE, NodeStyle.FAILED)


def fold(
    graph: Graph,
    choices: Mapping[str, bool] | None = None,
    selected: Node | None = None,
    matches: Collection[Node] | None = None,
) -> Shown:
    """`choices` says which boxes the user has opened or folded. The `selected` node is always shown.

    With `matches`, only they and the boxes around them are.
    """
    folder = _Folder(graph, matches)
    if matches is None and any(node.style in _FAILED for node in graph.nodes.values()):
        folder.narrow()
    shown = folder.show(choices or {}, selected)
    graph.look_up_facts(inner.node for inner in shown.walk())
    return shown


def unfold(node: Node) -> Shown:
    """Everything, at every depth."""
    return _open(node, [unfold(child) for child in node.children])


def _open(box: Node, inside: list[Shown]) -> Shown:
    ids = {child.node.id for child in inside}
    return Shown(box, inside, [link for link in box.links if link.source in ids and link.target in ids])


def _hides_blocked(shown: Shown) -> bool:
    rests = (inner.node for inner in shown.walk() if inner.node.node_kind == "rest")
    return any(node.style is NodeStyle.BLOCKED for rest in rests for node in rest.children)


class _Folder:
    def __init__(self, graph: Graph, matches: Collection[Node] | None) -> None:
        self._graph, self._root, self._small = graph, graph.root, len(graph.nodes) <= SMALL
        self._matches = matches
        boxes = {node.parent for node in matches or () if node.parent}
        self._holders = {holder for box in boxes for holder in (*box.ancestors, box)}
        self._focus: Spotlight | None = None
        self._usual, self._around, self._bridging = cache(self._most_urgent), cache(fallout), cache(Bridging)
        if matches is not None:
            self._opened = self._paths()
        elif self._small:
            self._opened = set(graph.nodes.values())
        else:
            self._opened = self._paths() if graph.root.on_path else self._outermost()

    def narrow(self) -> None:
        """Fold more and more, until the screen holds the picture. The reader's choices play no part."""
        if not _hides_blocked(usual := self.show({})) and self._fits(usual):
            return
        tried = []
        for self._focus in narrowing():
            self._opened = self._paths()
            shown = self.show({})
            if (ids := [inner.node.id for inner in shown.walk()]) not in tried and self._fits(shown):
                return
            tried.append(ids)

    def _fits(self, shown: Shown) -> bool:
        """A long fact widens its node, but only the facts of a likely picture are worth reading."""
        if not fits_screen(shown):
            return False
        self._graph.look_up_facts(inner.node for inner in shown.walk())
        return fits_screen(shown)

    def show(self, choices: Mapping[str, bool], selected: Node | None = None) -> Shown:
        parents = selected.ancestors if selected else []
        pinned = {*parents, selected} if selected else set()
        choices = {**choices, **{node.id: True for node in parents}}

        def show(node: Node) -> Shown:
            is_open = node.node_kind != "rest" and choices.get(node.id, node in self._opened)
            if not is_open and node is not self._root:
                return Shown(node)
            inside = self._contents(node, choices, pinned)
            shown = _open(node, list(map(show, inside)))
            if node.links and inside != node.children:
                shown.links += self._bridging(node).between([child.id for child in inside])
            return shown

        return show(self._root)

    def _urgent(self, box: Node) -> list[Node]:
        if not (self._focus and box.on_path and self._around(box).failing):
            return self._usual(box)
        chosen = self._focus.chosen(self._around(box))
        if len(box.children) == len(chosen) + 1:  # A count of one node takes as much room as the node.
            return list(dict.fromkeys([*chosen, *box.children]))
        return chosen

    def _paths(self) -> set[Node]:
        """Depth first, so that one cause or match shows in full before the next shows at all."""
        opened: set[Node] = set()
        count = 0

        def descend(box: Node) -> None:
            nonlocal count
            opened.add(box)
            count += len(inside := self._urgent(box))
            leading = list(filter(self._leads_on, inside))[: self._focus.opened if self._focus else None]
            for number, child in enumerate(leading):
                if number == 0 or count < FAILING:
                    descend(child)

        descend(self._root)
        return opened

    def _leads_on(self, node: Node) -> bool:
        return node.on_path and bool(node.children) if self._matches is None else node in self._holders

    def _outermost(self) -> set[Node]:
        opened: set[Node] = set()
        count, pending = 0, deque([self._root])
        while pending:
            inside = self._urgent(box := pending.popleft())
            if box is self._root or count + len(inside) <= SMALL:
                opened.add(box)
                count += len(inside)
                pending += (child for child in inside if child.children)
        return opened

    def _candidates(self, box: Node) -> list[Node]:
        """A match that holds no other shows all that is in it, once it is opened."""
        if self._matches is None or not (box in self._holders or box is self._root):
            return box.children
        return [child for child in box.children if child in self._matches or child in self._holders]

    def _ranked(self, box: Node) -> list[Node]:
        """Ordinary progress does not count, or the picture would be laid out anew at every step."""
        failing = {child.id for child in box.children if child.on_path}
        beside = {link.source for link in box.links if link.target in failing}
        beside |= {link.target for link in box.links if link.source in failing}

        def urgency(node: Node) -> tuple[bool, bool, bool, int, int]:
            style = node.style if node.role or node.style in CHANGES else NodeStyle.COMPLETE
            size = 0 if box.node_kind == "group" else len(node.children)
            is_aside = not node.on_path and node.id not in beside
            return not node.is_foremost, not node.on_path, is_aside, URGENCY[style], -size

        return sorted(self._candidates(box), key=urgency)

    def _most_urgent(self, box: Node) -> list[Node]:
        ranked = self._ranked(box)
        limit = MAX_MEMBERS if box.node_kind == "group" else MAX_RESOURCES
        if self._matches is not None:
            limit = SMALL
        elif box.on_path and box.node_kind != "group" and len(ranked) > SMALL:
            notable = sum(child.on_path for child in ranked)
            limit = min(MAX_RESOURCES, max(MAX_BESIDE_A_FAILURE, notable + 2))
        elif box.node_kind != "group" and len(ranked) > limit:
            limit = SMALL  # If some must be left out anyway, the others may as well be legible.
        return ranked if self._small or len(ranked) <= limit else ranked[: limit - 2]

    def _contents(self, box: Node, choices: Mapping[str, bool], pinned: set[Node]) -> list[Node]:
        kept, rest_id, openings = set(self._urgent(box)), f"{box.id}-rest", 0
        while choices.get(rest_id):
            openings += 1
            rest_id = f"{box.id}-rest{openings + 1}"
        if openings:
            kept.update([child for child in self._ranked(box) if child not in kept][: openings * MORE])
        kept |= pinned
        inside = [child for child in box.children if child in kept]
        if rest := [child for child in self._candidates(box) if child not in kept]:
            style = min((node.style for node in rest), key=URGENCY.__getitem__).broadly
            label = f"{len(rest):,} more"
            inside.append(
                Node(rest_id, label, "rest", style, type=tally(rest), children=rest, family=Family.GROUP)
            )
        return inside
