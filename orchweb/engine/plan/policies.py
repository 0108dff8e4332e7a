"""Extends the deletion policies that keep data to the resources that an update names, but will not build."""

from collections.abc import Iterator

from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import ResourceState, StackState
from orchweb.engine.tree import StackNode
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.values import reveal

Family = tuple[str | None, ...]
"""The names that lead to a resource, with None for each that is a group's member."""


def extend_policies(validation: Validation) -> None:
    """Unbuilt are the members that a group loses or may lose, and whatever a condition switches off."""
    assert validation.node
    unbuilt = [*(state for state in validation.root.walk() if state.is_retired), *validation.walk_unopened()]
    written = dict(_written(validation.node)) if unbuilt else {}
    for state in unbuilt if written else ():
        state.keep_data(written.get((*_family(state.stack), _step(state)), ""))


def _family(stack: StackState) -> Family:
    return tuple(map(_step, stack.owners))


def _step(resource: ResourceState) -> str | None:
    return None if resource.stack.is_group else resource.name


def _written(stack: StackNode) -> Iterator[tuple[Family, str]]:
    for name, definition in stack.template.resources.items():
        if definition.deletion_policy:
            policy = reveal(Evaluation(stack.scope).value(definition.deletion_policy, definition.source))
            if isinstance(policy, str) and policy.title() != "Delete":
                yield (*_family(stack.state), None if stack.state.is_group else name), policy.title()
        if (node := stack.nodes.get(name)) is not None:
            for child in filter(None, (node.child, node.sample)):
                yield from _written(child)
