"""A stack as a tree of nodes, read without decrypting any resource's values."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, Literal, Self
from uuid import UUID, uuid5

from orchweb.engine.state import Role
from orchweb.graph.looks import Look
from orchweb.resources.catalogue import stored_type
from orchweb.stacks import reports
from orchweb.stacks.models import Edge, Output, Resource, Stack

Kind = Literal["stack", "group", "resource", "output", "rest"]
"""A resource with a child stack is a `stack` or a `group`. Folding adds a `rest` for what it leaves out."""

_ROW = (
    "id",
    "stack_id",
    "name",
    "address",
    "type",
    "kind",
    "action",
    "status",
    "role",
    "file",
    "line",
    "retired",
)


@dataclass(frozen=True)
class Link:
    """`target` needs `source`. They are always in the same stack."""

    source: str
    target: str
    how: str
    line: int


@dataclass(eq=False, slots=True)
class Node:
    id: str
    name: str
    kind: Kind
    look: Look
    address: str = ""
    type: str = ""
    status: str = ""
    role: str = ""
    file: str = ""
    line: int = 1
    retired: bool = False
    simulated: bool = False
    stack_id: UUID | None = None
    """The stack that it holds; for an output, the stack that has it."""
    parent: "Node | None" = field(default=None, repr=False)
    children: "list[Node]" = field(default_factory=list, repr=False)
    links: list[Link] = field(default_factory=list, repr=False)
    """Between its children."""
    on_path: bool = False
    """It is, or holds, a cause, a failure or a broken output."""

    @property
    def ancestors(self) -> "list[Node]":
        """Outermost first."""
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def caption(self) -> str:
        """Its type, in few words."""
        short = self.type.rpartition("::")[2].rpartition("/")[2]
        notes = ["simulated"] * self.simulated + ["to be deleted"] * self.retired
        return " · ".join([short, *notes])

    def walk(self) -> "Iterator[Node]":
        """What it holds, at any depth."""
        for child in self.children:
            yield child
            yield from child.walk()

    def adopt(self, child: "Node") -> None:
        child.parent = self
        self.children.append(child)


def output_id(stack_id: UUID | str, name: str) -> str:
    return str(uuid5(UUID(str(stack_id)), ascii(name)))


class Graph:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.nodes = {node.id: node for node in root.walk()}
        for node in self.nodes.values():
            if node.look in (Look.CAUSE, Look.BROKEN, Look.FAILED):
                for step in (*node.ancestors, node):
                    step.on_path = True

    @classmethod
    def of(cls, stack: Stack) -> Self:
        """`stack` may be a nested one."""
        look = Look.of(stack.action, stack.status)
        root = Node(str(stack.pk), stack.name, "stack", look, stack.address, stack.file, stack.state)
        root.stack_id, root.file = stack.pk, stack.file
        boxes = _add_resources(stack, root)
        _add_broken_outputs(stack, boxes)
        edges = Edge.objects.filter(root_id=stack.root_id).order_by("pk")
        for stack_id, source, target, how, line in edges.values_list(
            "resource__stack_id", "needs_id", "resource_id", "how", "line"
        ):
            if stack_id in boxes:
                boxes[stack_id].links.append(Link(str(source), str(target), how, line))
        return cls(root)

    def to_json(self) -> dict[str, Any]:
        """A node's `parent` is null if it lies in the stack itself."""
        plain = ("id", "name", "address", "kind", "type", "status", "file", "line", "retired", "simulated")
        return {
            "stack": {"id": self.root.id, "name": self.root.name, "status": self.root.status},
            "nodes": [
                {name: getattr(node, name) for name in plain}
                | {
                    "parent": node.parent.id if node.parent and node.parent is not self.root else None,
                    "role": node.role or None,
                    "on_failing_path": node.on_path,
                }
                for node in self.nodes.values()
            ],
            "edges": [asdict(link) for box in (self.root, *self.nodes.values()) for link in box.links],
        }


def _add_resources(stack: Stack, root: Node) -> dict[UUID, Node]:
    """Return the node that holds each stack's resources."""
    mask = cache(reports.secrets_of(stack).mask)  # A group's members can take their type from a parameter.
    rows = list(Resource.objects.filter(root_id=stack.root_id).values_list(*_ROW, named=True))
    kinds = {row.kind for row in rows} if stack.root.cloud == "local" else set()
    simulated = {kind for kind in kinds if stored_type(kind).calls_cloud}
    nodes = {
        row.id: Node(
            str(row.id),
            row.name,
            "resource",
            Look.of(row.action, row.status, row.role),
            row.address,
            mask(row.type),
            f"{row.action}_{row.status}",
            row.role,
            row.file,
            row.line,
            row.retired,
            row.kind in simulated,
        )
        for row in rows
    }
    boxes = {}
    nested = Stack.objects.filter(root_id=stack.root_id).live()
    for stack_id, owner_id, is_group in nested.values_list("id", "owner_id", "is_group"):
        if owner := nodes.get(owner_id):
            owner.kind, owner.stack_id = "group" if is_group else "stack", stack_id
            boxes[stack_id] = owner
    boxes[stack.pk] = root
    for row in rows:
        if row.stack_id in boxes:
            boxes[row.stack_id].adopt(nodes[row.id])
    return boxes


def _add_broken_outputs(stack: Stack, boxes: dict[UUID, Node]) -> None:
    """A broken output is a cause if something failed on it, and otherwise only a warning."""
    broken = Output.objects.filter(root_id=stack.root_id, is_cause=True).defer("value", "errors")
    if not (outputs := [output for output in broken if output.stack_id in boxes]):
        return
    blamed = {(one.stack_id, one.output) for one in reports.occurrences(stack.root) if one.is_error}
    for output in outputs:
        box, is_cause = boxes[output.stack_id], (str(output.stack_id), output.name) in blamed
        box.adopt(
            Node(
                output_id(output.stack_id, output.name),
                output.name,
                "output",
                Look.CAUSE if is_cause else Look.BROKEN,
                ".".join(filter(None, (box.address, "outputs", output.name))),
                "output",
                "BROKEN",
                Role.CAUSE.value if is_cause else "",
                output.file,
                output.line,
                stack_id=output.stack_id,
            )
        )
