"""Makes a graph of what the engine holds in memory: a stack's state, or what a validation plans."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from uuid import NAMESPACE_URL, UUID, uuid5

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import PlannedChange
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import FailureRole, FileRange, ResourceState, StackState
from orchweb.engine.tree import StackNode
from orchweb.graph.model import Graph, GraphEdge, Node, output_node
from orchweb.graph.styles import NodeStyle
from orchweb.hot.diagnostics.report import Diagnostic

VERDICT_LOOKS = {
    ChangeAction.DELETE: NodeStyle.REMOVE,
    ChangeAction.REPLACE: NodeStyle.REPLACE,
    ChangeAction.UPDATE: NodeStyle.UPDATE,
    ChangeAction.ADD: NodeStyle.ADD,
    ChangeAction.KEEP: NodeStyle.KEEP,
}
"""The gravest first."""


def of_state(
    stack: StackState, diagnostics: Sequence[Diagnostic] = (), mask: Callable[[str], str] = str
) -> Graph:
    """Each resource looks as its status and role say. `diagnostics` tell which broken outputs are causes."""
    blamed = {(one.stack_id, one.output) for one in diagnostics if one.is_error}

    def fill(box: Node, state: StackState) -> None:
        box.stack_id, box.node_kind = state.id, "group" if state.is_group else "stack"
        for resource in state.resources:
            style = NodeStyle.of(resource.action, resource.status, resource.role)
            box.adopt(node := _node(str(resource.id), resource, style, resource.location, mask))
            node.status, node.role = f"{resource.action}_{resource.status}", resource.role.value
            node.retired = state.members.get(resource.name) is not resource
            box.links += (GraphEdge(str(edge.on), node.id, edge.how, edge.line) for edge in resource.edges)
            if resource.nested:
                fill(node, resource.nested)
        for name, output in state.outputs.items():
            if output.is_cause:
                place, is_cause = output.location, (str(state.id), name) in blamed
                box.adopt(output_node(box, name, place.file, place.line, is_cause=is_cause))

    root = Node(str(stack.id), stack.name, "stack", NodeStyle.of(stack.action, stack.status), file=stack.file)
    root.status = f"{stack.action}_{stack.status}"
    fill(root, stack)
    return Graph(root)


def of_validation(validation: Validation, name: str, changes: Iterable[PlannedChange] | None = None) -> Graph:
    """Resources with errors are drawn as causes. With the `changes` of a preview, each shows its own."""
    root = Node(_id(None, name), name, "stack", NodeStyle.PLANNED, status=validation.report.status)
    verdicts = None if changes is None else {change.resource_id: change.action for change in changes}
    if validation.node:
        root.file = validation.root.file
        _PlannedTree(validation, verdicts).fill(root, validation.node)
    faulty = {one.resource for one in validation.occurrences if one.is_error and not one.output}
    for node in root.walk():  # Outermost first, so a box's own error is not overwritten.
        if node.address in faulty:
            for parent in (parent for parent in node.ancestors if not parent.role):
                parent.style, parent.role = NodeStyle.THROUGH, FailureRole.THROUGH.value
            node.style, node.role = NodeStyle.CAUSE, FailureRole.CAUSE.value
    return Graph(root)


def _id(box: Node | None, name: str) -> str:
    """The same files give the same ids, so that two exports can be compared."""
    return str(uuid5(NAMESPACE_URL, ascii((box and box.id, name))))


def _node(
    key: str, resource: ResourceState, style: NodeStyle, place: FileRange, mask: Callable[[str], str]
) -> Node:
    address, type_name = str(resource.address), mask(resource.type)
    return Node(key, resource.name, "resource", style, address, type_name, file=place.file, line=place.line)


class _PlannedTree:
    def __init__(self, validation: Validation, verdicts: Mapping[UUID, ChangeAction] | None) -> None:
        self._mask, self._verdicts = validation.secrets.mask, verdicts

    def _style(self, resource: ResourceState) -> NodeStyle:
        if self._verdicts is None:
            return NodeStyle.PLANNED
        return VERDICT_LOOKS[self._verdicts.get(resource.id, ChangeAction.KEEP)]

    def fill(self, box: Node, stack: StackNode, *, is_sample: bool = False) -> None:
        box.node_kind = "group" if stack.state.is_group else "stack"
        ids = {one: _id(box, name) for name, one in stack.nodes.items()}
        for one, key in ids.items():
            place = FileRange.of(one.definition.source)
            box.adopt(node := _node(key, one.state, self._style(one.state), place, self._mask))
            node.uncertain = is_sample or not one.certain
            box.links += (
                GraphEdge(ids[other], key, why.how, why.source.range.line)
                for other, why in one.dependencies.items()
            )
            if one.child:
                self.fill(node, one.child)
            elif one.sample and self._verdicts is None:  # Its count is unknown.
                self.fill(node, one.sample, is_sample=True)
        self._add_deleted(box, stack.state.retired)

    def _add_deleted(self, box: Node, resources: Iterable[ResourceState]) -> None:
        for resource in (one for one in resources if self._style(one) is NodeStyle.REMOVE):
            box.adopt(
                node := _node(str(resource.id), resource, NodeStyle.REMOVE, resource.location, self._mask)
            )
            box.links += (GraphEdge(str(edge.on), node.id, edge.how, edge.line) for edge in resource.edges)
            if resource.nested:
                node.node_kind = "group" if resource.nested.is_group else "stack"
                self._add_deleted(node, resource.nested.resources)
