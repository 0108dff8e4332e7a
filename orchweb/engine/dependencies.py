"""Finds what each resource of a stack depends on, and the order that follows from that."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.cycles import find_cycles
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot import codes
from orchweb.hot.evaluation.dependencies import Reference, references
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.values import NOT_YET, Unknown, Value, reveal


def order_resources(stack: StackNode) -> None:
    for node in stack.nodes.values():
        _add_written(stack, node)
    _add_implicit(stack)
    _cut_cycles(stack)
    stack.order = list(
        TopologicalSorter({node: node.dependencies for node in stack.nodes.values()}).static_order()
    )


def _add_written(stack: StackNode, node: ResourceNode) -> None:
    definition = node.definition
    for name, source in definition.depends_on:
        if name in stack.nodes:
            node.dependencies.setdefault(stack.nodes[name], Reference(name, "depends_on", source))
        elif name not in stack.template.resources:
            problem = stack.no_such_resource(name).under(source)
            stack.report([problem if node.certain else problem.as_warning()], node.state)
    for expression in (definition.properties, definition.metadata):
        for reference in references(expression, stack.scope):
            if reference.resource in stack.nodes:
                node.dependencies.setdefault(stack.nodes[reference.resource], reference)


def _cut_cycles(stack: StackNode) -> None:
    """Each cycle is reported, and cut so that the rest can be checked."""
    for node, needed, cycle in find_cycles({node: list(node.dependencies) for node in stack.nodes.values()}):
        if cycle:
            steps = [
                f"{first.definition.name} needs {second.definition.name} by {first.dependencies[second].how}"
                for first, second in pairwise(cycle)
            ]
            message = "Resources depend on each other in a circle: {steps}."
            problem = codes.CYCLE(message, steps=steps, at=node.dependencies[needed].source)
            stack.report(
                [problem if all(link.certain for link in cycle) else problem.as_warning()], node.state
            )
        del node.dependencies[needed]


def _add_implicit(stack: StackNode) -> None:
    """A type only guesses at what the cloud will need, so it yields to any order that is already settled."""
    nodes = [node for node in stack.nodes.values() if node.implementation.resource_type.calls_cloud]
    definitions = _Definitions(stack, nodes)
    for node in (node for node in nodes if node.definition.external_id is None):
        for sibling, rule in node.implementation.resource_type.implicit_dependencies(
            definitions.by_node[node]
        ):
            assert isinstance(sibling, _Sibling)
            if (other := sibling.node) not in node.dependencies and not _leads_to(other, node):
                node.dependencies[other] = Reference(other.definition.name, rule, node.definition.source)


def _leads_to(start: ResourceNode, end: ResourceNode) -> bool:
    seen, pending = {start}, [start]
    while pending and end not in seen:
        new = [node for node in pending.pop().dependencies if node not in seen]
        seen.update(new)
        pending += new
    return end in seen


class _Definitions:
    """A stack's resources as they are before any is built, whatever has become of them since."""

    def __init__(self, stack: StackNode, nodes: list[ResourceNode]) -> None:
        self._stack, self.scope = stack, replace(stack.scope, resources=self)
        self.by_node = {node: _Sibling(node, self) for node in nodes}
        self.values: dict[tuple[ResourceNode, tuple[str, ...]], Value] = {}
        self.by_type: dict[str, list[_Sibling]] = {}
        for node, sibling in self.by_node.items():
            self.by_type.setdefault(node.implementation.resource_type.name, []).append(sibling)

    def reference(self, resource: str) -> Value:
        self._stack.reference(resource)  # Raises if there is no such resource.
        node = self._stack.nodes[resource]
        if not node.implementation.resource_type.calls_cloud:
            return NOT_YET  # A nested template's id may be that of anything in it.
        return Unknown(f"the id of {resource}", referent=node)

    def attribute(self, resource: str, name: str, selector: Selector) -> Value:
        return NOT_YET

    def attributes(self, resource: str) -> Value:
        return NOT_YET


class _Sibling(Struct, frozen=True):
    node: ResourceNode
    definitions: _Definitions

    def get(self, *spellings: str) -> Value:
        """Each resource may ask about all the others of a type."""
        if (key := (self.node, spellings)) not in self.definitions.values:
            self.definitions.values[key] = self._evaluate(spellings)
        return self.definitions.values[key]

    def _evaluate(self, spellings: Sequence[str]) -> Value:
        definition, evaluation = self.node.definition, Evaluation(self.definitions.scope)
        if definition.external_id is not None:
            return NOT_YET
        if not isinstance(written := definition.properties, dict):
            written = reveal(evaluation.value(written, definition.source))
        if not isinstance(written, dict):
            return NOT_YET if written else None
        values = (reveal(evaluation.value(written.get(name), definition.source)) for name in spellings)
        return next(filter(None, values), None)

    def others(self, type_name: str) -> Sequence["_Sibling"]:
        return self.definitions.by_type.get(type_name, ())

    def behind(self, value: Value, type_name: str) -> "_Sibling | None":
        other = self.definitions.by_node.get(value.referent) if isinstance(value, Unknown) else None
        return other if other and other.node.implementation.resource_type.name == type_name else None
