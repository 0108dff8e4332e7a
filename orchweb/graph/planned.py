"""Makes a graph of what the engine holds in memory: a stack's state, or what a validation plans."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from uuid import NAMESPACE_URL, UUID, uuid5

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import PlannedChange
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import FailureRole, FileRange, ResourceState, StackState
from orchweb.engine.tree import StackNode
from orchweb.graph.icons import fact_of, family_of
from orchweb.graph.model import Graph, GraphEdge, Node, output_node
from orchweb.graph.styles import NodeStyle
from orchweb.hot.diagnostics.report import Diagnostic

Mask = Callable[[str], str]

ACTION_STYLES = {
    ChangeAction.DELETE: NodeStyle.REMOVE,
    ChangeAction.REPLACE: NodeStyle.REPLACE,
    ChangeAction.UPDATE: NodeStyle.UPDATE,
    ChangeAction.ADD: NodeStyle.ADD,
    ChangeAction.KEEP: NodeStyle.KEEP,
}
"""The gravest first."""


def of_state(stack: StackState, diagnostics: Sequence[Diagnostic] = (), mask: Mask = str) -> Graph:
    """A resource's status and role give its style. `diagnostics` tell which broken outputs are causes."""
    blamed = {(error.stack_id, error.output) for error in diagnostics if error.is_error}

    def fill(box: Node, state: StackState) -> None:
        box.stack_id, box.node_kind = state.id, "group" if state.is_group else "stack"
        for resource in state.resources:
            style = NodeStyle.of(resource.action, resource.status, resource.role)
            node = _adopt_stored(box, resource, style, mask)
            node.status, node.role = f"{resource.action}_{resource.status}", resource.role.value
            node.retired = state.members.get(resource.name) is not resource
            if resource.nested:
                fill(node, resource.nested)
        for name, output in state.outputs.items():
            if output.is_cause:
                location, is_cause = output.location, (str(state.id), name) in blamed
                box.adopt(output_node(box, name, location.file, location.line, is_cause=is_cause))

    root = Node(str(stack.id), stack.name, "stack", NodeStyle.of(stack.action, stack.status), file=stack.file)
    root.status = f"{stack.action}_{stack.status}"
    fill(root, stack)
    return Graph(root)


def of_validation(validation: Validation, name: str, changes: Iterable[PlannedChange] | None = None) -> Graph:
    """Resources with errors are drawn as causes. With the `changes` of a preview, each shows its own."""
    root = Node(_id(None, name), name, "stack", NodeStyle.PLANNED, status=validation.report.status)
    actions = None if changes is None else {change.resource_id: change.action for change in changes}
    if validation.node:
        root.file = validation.root.file
        _PlannedTree(validation, actions).fill(root, validation.node)
    faulty = {error.resource for error in validation.occurrences if error.is_error and not error.output}
    for node in root.walk():  # Outermost first, so a box's own error is not overwritten.
        if node.address in faulty:
            for parent in (parent for parent in node.ancestors if not parent.role):
                parent.style, parent.role = NodeStyle.THROUGH, FailureRole.THROUGH.value
            node.style, node.role = NodeStyle.CAUSE, FailureRole.CAUSE.value
    return Graph(root)


def _id(box: Node | None, name: str) -> str:
    """The same files give the same ids, so that two exports can be compared."""
    return str(uuid5(NAMESPACE_URL, ascii((box and box.id, name))))


def _node(key: str, resource: ResourceState, style: NodeStyle, at: FileRange, mask: Mask) -> Node:
    address, type_name = str(resource.address), mask(resource.type)
    node = Node(key, resource.name, "resource", style, address, type_name, file=at.file, line=at.line)
    node.family = family_of(resource.resource_type)
    attributes = {} if style in (NodeStyle.UPDATE, NodeStyle.REPLACE) else resource.attributes
    node.fact = fact_of(resource.resource_type, attributes, resource.properties, mask)
    return node


def _adopt_stored(box: Node, resource: ResourceState, style: NodeStyle, mask: Mask) -> Node:
    box.adopt(node := _node(str(resource.id), resource, style, resource.location, mask))
    box.links += (GraphEdge(str(edge.on), node.id, edge.how, edge.line) for edge in resource.edges)
    return node


class _PlannedTree:
    def __init__(self, validation: Validation, actions: Mapping[UUID, ChangeAction] | None) -> None:
        self._mask, self._actions = validation.secrets.mask, actions

    def _style(self, resource: ResourceState) -> NodeStyle:
        if self._actions is None:
            return NodeStyle.PLANNED
        return ACTION_STYLES[self._actions.get(resource.id, ChangeAction.KEEP)]

    def fill(self, box: Node, stack: StackNode, *, is_sample: bool = False) -> None:
        box.node_kind = "group" if stack.state.is_group else "stack"
        ids = {member: _id(box, name) for name, member in stack.nodes.items()}
        for member, key in ids.items():
            location = FileRange.of(member.definition.source)
            box.adopt(node := _node(key, member.state, self._style(member.state), location, self._mask))
            node.uncertain = is_sample or not member.certain
            for dependency, why in member.dependencies.items():
                box.links.append(GraphEdge(ids[dependency], key, why.how, why.source.range.line))
            if member.child:
                self.fill(node, member.child)
            elif member.sample and self._actions is None:  # The group's count is unknown.
                self.fill(node, member.sample, is_sample=True)
        self._add_deleted(box, stack.state.retired)

    def _add_deleted(self, box: Node, resources: Iterable[ResourceState]) -> None:
        for resource in resources:
            if self._style(resource) is not NodeStyle.REMOVE:
                continue
            node = _adopt_stored(box, resource, NodeStyle.REMOVE, self._mask)
            if resource.nested:
                node.node_kind = "group" if resource.nested.is_group else "stack"
                self._add_deleted(node, resource.nested.resources)
