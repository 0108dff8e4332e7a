"""Reads a stored stack's graph. A resource's values are decrypted only once its node is to be drawn."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from uuid import UUID

from orchweb.database import snapshot
from orchweb.database.sql_text import IdText
from orchweb.graph.icons import fact_of, family_of
from orchweb.graph.model import Graph, GraphEdge, Node, output_node
from orchweb.graph.styles import NodeStyle
from orchweb.hot.address import Address
from orchweb.hot.causes import group_by_cause
from orchweb.resources.base import ResourceType
from orchweb.resources.catalogue import stored_type
from orchweb.stacks import reports
from orchweb.stacks.models import Edge, Output, Resource, Stack

_FIELDS = ("name", "address", "type", "kind", "action", "status", "role", "file", "line", "retired")


@snapshot()
def graph_of(stack: Stack) -> Graph:
    """`stack` may be a nested one."""
    style = NodeStyle.of(stack.action, stack.status)
    root = Node(str(stack.pk), stack.name, "stack", style, stack.address, stack.file, stack.state)
    root.stack_id, root.file = stack.pk, stack.file
    mask = cache(reports.secrets_of(stack).mask)  # A group's members can take their type from a parameter.
    with_facts: set[str] = set()
    _add_broken_outputs(stack, _add_resources(stack, root, mask, with_facts))
    graph = Graph(root, partial(_facts, with_facts, mask))
    edges = Edge.objects.filter(root_id=stack.root_id).order_by("pk")
    for source, target, how, line in edges.values_list(IdText("needs"), IdText("resource"), "how", "line"):
        if (node := graph.nodes.get(target)) and node.parent:
            node.parent.links.append(GraphEdge(source, node.id, how, line))
    _mark_first_cause(stack, graph)
    return graph


def _mark_first_cause(stack: Stack, graph: Graph) -> None:
    if sum(node.style is NodeStyle.CAUSE for node in graph.nodes.values()) < 2:
        return
    causes = group_by_cause(diagnostic for diagnostic in reports.occurrences(stack) if diagnostic.is_error)
    if causes and (first := graph.subject_of(causes[0][0])):
        for step in (*first.ancestors, first):
            step.is_foremost = step.on_path


def link_to(resource: Resource | None) -> str:
    """The `link` of a resource's node, without reading the graph."""
    way = [resource] if resource else []
    while way and (holder := way[0].stack.owner):
        way.insert(0, holder)
    if any(step.retired for step in way):
        return str(way[-1].pk)
    return Address(tuple(step.name for step in way)).link


def _facts(with_facts: set[str], mask: Callable[[str], str], ids: list[str]) -> dict[str, str]:
    rows = Resource.objects.only("kind", "attributes", "properties").in_bulk(with_facts.intersection(ids))
    return {
        str(key): fact_of(stored_type(row.kind), row.attributes, row.properties, mask)
        for key, row in rows.items()
    }


def _is_the_clouds(resource_type: ResourceType) -> bool:
    return resource_type.calls_cloud or resource_type.stands_in


def _add_resources(
    stack: Stack, root: Node, mask: Callable[[str], str], with_facts: set[str]
) -> dict[str, Node]:
    """Return the node that holds each stack's resources, by the stack's id. Fill in `with_facts`."""
    is_local = stack.root.cloud == "local" and not stack.root.origin
    style_of, type_of = cache(NodeStyle.of), cache(stored_type)
    nodes, members = {}, defaultdict(list)
    resources = Resource.objects.filter(root_id=stack.root_id)
    drifted = set(resources.drifted().values_list(IdText("id"), flat=True))
    rows = resources.values_list(IdText("id"), IdText("stack"), *_FIELDS)
    for key, stack_id, name, address, type_name, kind, action, status, role, file, line, retired in rows:
        style, state = style_of(action, status, role), f"{action}_{status}"
        style = NodeStyle.DRIFTED if key in drifted and style is NodeStyle.COMPLETE else style
        node = nodes[key] = Node(key, name, "resource", style, address, mask(type_name), state, role, file)
        resource_type = type_of(kind)
        node.line, node.retired, node.family = line, retired, family_of(resource_type)
        node.simulated = is_local and _is_the_clouds(resource_type)
        if resource_type.headlines:
            with_facts.add(key)
        members[stack_id].append(node)
    boxes = {}
    nested = Stack.objects.filter(root_id=stack.root_id).live()
    for stack_id, owner_id, is_group in nested.values_list(IdText("id"), IdText("owner"), "is_group"):
        if owner := nodes.get(owner_id):
            owner.node_kind, owner.stack_id = "group" if is_group else "stack", UUID(stack_id)
            boxes[stack_id] = owner
    boxes[root.id] = root
    for stack_id, inside in members.items():
        if box := boxes.get(stack_id):
            for node in inside:
                box.adopt(node)
    return boxes


def _add_broken_outputs(stack: Stack, boxes: dict[str, Node]) -> None:
    broken = Output.objects.filter(root_id=stack.root_id, is_cause=True).defer("value", "errors")
    if not (outputs := [output for output in broken if str(output.stack_id) in boxes]):
        return
    errors = (diagnostic for diagnostic in reports.occurrences(stack.root) if diagnostic.is_error)
    blamed = {(error.stack_id, error.output) for error in errors}
    for output in outputs:
        box, is_cause = boxes[str(output.stack_id)], (str(output.stack_id), output.name) in blamed
        box.adopt(output_node(box, output.name, output.file, output.line, is_cause=is_cause))
