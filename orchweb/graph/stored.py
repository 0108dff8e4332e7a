"""Reads a stored stack's graph, without decrypting any resource's values."""

from functools import cache
from uuid import UUID

from orchweb.database import snapshot
from orchweb.graph.looks import Look
from orchweb.graph.model import Graph, Link, Node, output_node
from orchweb.resources.catalogue import stored_type
from orchweb.stacks import reports
from orchweb.stacks.models import Edge, Output, Resource, Stack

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


@snapshot()
def read(stack: Stack) -> Graph:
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
    return Graph(root)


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
        box.adopt(output_node(box, output.name, output.file, output.line, is_cause=is_cause))
