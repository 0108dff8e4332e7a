"""Adds resources and children that Heat says exist, though our own evaluation would leave them out."""

from dataclasses import replace

from orchweb.engine.implementation import implement
from orchweb.engine.plan.prepare import plan_context
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot.problems import ProblemError
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.resources.base import Child, NestingType
from orchweb.resources.heat.resource_chain import ResourceChain


def add_resource(stack: StackNode, definition: ResourceDefinition) -> ResourceNode:
    """Add a resource to a stack, whatever its condition."""
    implementation = implement(definition, stack.environment, stack.tree.bundle, deploying=False)
    node = ResourceNode(stack, replace(definition, condition=True), implementation, True, len(stack.nodes))
    stack.nodes[definition.name] = node
    stack.state.members[definition.name] = node.new_state()
    return node


def child_of(node: ResourceNode, members: list[str]) -> Child | None:
    """What a prepared resource expands into. If it is a group, it is given these members."""
    state = node.state
    if not isinstance(state.resource_type, NestingType) or state.external:
        return None
    if "members" in state.data and not isinstance(
        state.resource_type, ResourceChain
    ):  # A chain's go by position.
        state.data |= {"members": members, "creating": False}
    try:
        return state.resource_type.child(state, plan_context(node))
    except ProblemError:
        return None
