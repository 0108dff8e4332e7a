"""A stack as a tree of nodes."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Literal
from uuid import UUID, uuid5

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from orchweb.engine.state import FailureRole
from orchweb.graph.styles import CHANGES, FAILURES, URGENCY, NodeStyle
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.resources.families import Family

NodeKind = Literal["stack", "group", "resource", "output", "rest"]
"""A resource with a child stack is a `stack` or a `group`. Folding adds a `rest` for what it leaves out."""

_WRITTEN = ("get_attr", "get_resource", "depends_on", "Ref")


class GraphEdge(Struct, frozen=True):
    """`target` needs `source`. They are always in the same stack."""

    source: str
    target: str
    how: str
    line: int

    @property
    def is_hidden(self) -> bool:
        """No template states the edge, and `how` is the rule that added it."""
        return self.how not in _WRITTEN

    @property
    def reason(self) -> str:
        return f"a hidden rule ({self.how})" if self.is_hidden else self.how


class Node(Struct, eq=False):
    id: str
    name: str
    node_kind: NodeKind
    style: NodeStyle
    address: str = ""
    type: str = ""
    status: str = ""
    role: str = ""
    file: str = ""
    line: int = 1
    retired: bool = False
    simulated: bool = False
    stack_id: UUID | None = None
    """The stack that the node holds; for an output, the stack that has the output."""
    parent: "Node | None" = None
    children: "list[Node]" = field(default_factory=list)
    links: list[GraphEdge] = field(default_factory=list)
    """Between the node's children."""
    on_path: bool = False
    """Whether the node is, or holds, a cause, a failure, a broken output, drift or a planned change."""
    is_foremost: bool = False
    """Whether the node is, or holds, the first of several causes, with which every explanation begins."""
    uncertain: bool = False
    """Whether the resource will exist depends on a value that is not known yet."""
    family: Family = Family.OTHER
    fact: str = ""
    """What a person looks for, such as an address, with secrets masked. See `Graph.look_up_facts`."""

    __repr__ = object.__repr__  # It is linked to all the others.

    @property
    def ancestors(self) -> "list[Node]":
        """Outermost first."""
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def link(self) -> str:
        """What a URL names it by: its address, which a replacement takes over, and its id once retired."""
        way = (*self.ancestors, self)[1:]
        if any(step.retired for step in way):
            return self.id
        names = [step.name for step in way]
        if self.node_kind == "output":
            names.insert(-1, "outputs")
        return Address(tuple(names)).link

    @property
    def is_tallied(self) -> bool:
        """Whether the caption counts members, and so changes with their status."""
        is_collection = self.node_kind in ("group", "rest")
        return is_collection and any(child.style is not NodeStyle.PLANNED for child in self.children)

    @property
    def caption(self) -> str:
        """The node's type in few words, or how its members stand."""
        if self.is_tallied:
            return tally(self.children)
        return self._noted(self._short_type + " · simulated" * self.simulated)

    @property
    def brief(self) -> str:
        """The caption beside an icon, which says enough of the type if there is a fact to show."""
        return self._noted(self.fact or self._short_type)

    @property
    def _short_type(self) -> str:
        return self.type.rpartition("::")[2].rpartition("/")[2]

    def _noted(self, text: str) -> str:
        return text + " · to be deleted" * self.retired + " · maybe" * self.uncertain

    def walk(self) -> "Iterator[Node]":
        """What the node holds, at any depth."""
        for child in self.children:
            yield child
            if child.children:
                yield from child.walk()

    def adopt(self, child: "Node") -> None:
        child.parent = self
        self.children.append(child)

    def pruned(self, depth: int) -> "Node":
        """A copy that goes only this many levels down."""
        copy = replace(self, children=[], links=self.links if depth else [])
        for child in self.children if depth else ():
            copy.adopt(child.pruned(depth - 1))
        return copy

    def reach(self, *, forward: bool) -> set[str]:
        """The ids of the node's dependents, or its dependencies, with those of the boxes around it."""
        return set(self.routes(forward=forward))

    def routes(self, *, forward: bool) -> dict[str, GraphEdge]:
        """By each id in its `reach`, the edge that first leads there. The nearest come first."""
        found: dict[str, GraphEdge] = {}
        for step in (self, *reversed(self.ancestors)):
            beyond = defaultdict(list)
            for link in step.parent.links if step.parent else ():
                near, far = (link.source, link.target) if forward else (link.target, link.source)
                beyond[near].append((far, link))
            pending = deque([step.id])
            while pending:
                for far, link in beyond[pending.popleft()]:
                    if far not in found:
                        found[far] = link
                        pending.append(far)
        return found


class Shown(Struct, eq=False):
    """A node as a picture has it."""

    node: Node
    children: "list[Shown]" = field(default_factory=list)
    """Empty if the node is folded."""
    links: list[GraphEdge] = field(default_factory=list)

    @property
    def is_folded(self) -> bool:
        return bool(self.node.children) and not self.children

    def walk(self) -> "Iterator[Shown]":
        for child in self.children:
            yield child
            yield from child.walk()


def tally(nodes: Iterable[Node]) -> str:
    """Such as `3 failed, 47 complete`."""
    counts = Counter(node.style.broadly for node in nodes)
    return ", ".join(f"{counts[style]:,} {style.label}" for style in sorted(counts, key=URGENCY.__getitem__))


def output_id(stack_id: UUID | str, name: str) -> str:
    return str(uuid5(UUID(str(stack_id)), ascii(name)))


def output_node(box: Node, name: str, file: str, line: int, *, is_cause: bool) -> Node:
    """A broken output is a cause if something failed on it, and otherwise only a warning."""
    assert box.stack_id
    return Node(
        output_id(box.stack_id, name),
        name,
        "output",
        NodeStyle.CAUSE if is_cause else NodeStyle.BROKEN,
        ".".join(filter(None, (box.address, "outputs", name))),
        "output",
        "BROKEN",
        FailureRole.CAUSE.value if is_cause else "",
        file,
        line,
        stack_id=box.stack_id,
        family=Family.VALUE,
    )


class Graph:
    def __init__(
        self, root: Node, read_facts: Callable[[list[str]], Mapping[str, str]] | None = None
    ) -> None:
        """`read_facts` gives the facts of nodes by their ids, if the nodes do not have them yet."""
        self.root, self._read_facts = root, read_facts
        self._looked_up: set[str] = set()
        self.nodes = {node.id: node for node in root.walk()}
        notable = (*FAILURES, NodeStyle.DRIFTED, *CHANGES)
        for node in self.nodes.values():
            if node.style in notable and node.style is not NodeStyle.THROUGH:
                for step in (*node.ancestors, node):
                    step.on_path = True

    def look_up_facts(self, nodes: Iterable[Node]) -> None:
        """A stored fact has to be decrypted, so only the nodes that will be drawn get theirs."""
        wanted = [node.id for node in nodes if node.id not in self._looked_up]
        if wanted and self._read_facts:
            for key, fact in self._read_facts(wanted).items():
                self.nodes[key].fact = fact
            self._looked_up.update(wanted)

    @cached_property
    def by_address(self) -> dict[str, Node]:
        """A replacement and what it replaces share an address. This has the replacement."""
        return {node.address: node for node in self.nodes.values() if not node.retired}

    def find(self, link: str) -> Node | None:
        """By a node's `link`, its id, or its address as people write it. What is retired comes last."""
        if not link or link in self.nodes:
            return self.nodes.get(link)
        address = link.removeprefix("/").replace("/", ".")
        namesakes = [node for node in self.nodes.values() if node.address == address]
        return min(namesakes, key=lambda node: (node.link != link, node.link == node.id), default=None)

    def subject_of(self, diagnostic: Diagnostic) -> Node | None:
        """A warning from validation has the ids of a plan, so it goes by its address."""
        stack_id, output = diagnostic.stack_id, diagnostic.output
        key = output_id(stack_id, output) if stack_id and output else diagnostic.resource_id
        return self.nodes.get(key or "") or self.by_address.get(diagnostic.resource or "")

    def to_json(self) -> dict[str, Any]:
        """A node's `parent` is null if it lies in the stack itself."""
        plain = ("id", "name", "address", "type", "status", "file", "line", "retired", "simulated")
        return {
            "stack": {"id": self.root.id, "name": self.root.name, "status": self.root.status},
            "nodes": [
                {name: getattr(node, name) for name in plain}
                | {
                    "kind": node.node_kind,
                    "parent": node.parent.id if node.parent and node.parent is not self.root else None,
                    "role": node.role or None,
                    "on_failing_path": node.on_path,
                    "drifted": node.style is NodeStyle.DRIFTED,
                    "uncertain": node.uncertain,
                }
                for node in self.nodes.values()
            ],
            "edges": [asdict(link) for box in (self.root, *self.nodes.values()) for link in box.links],
        }
