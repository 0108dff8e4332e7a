"""Works out, from the templates, how the resources that were never built would have been connected.

Such a resource has no id and no attributes, so a token stands for all of them. A token is plain text, and so
passes through functions, parameters and outputs as an id would, until `wiring` finds it in a property.
"""

import time
from contextlib import suppress

from orchweb.engine.expand import expand_child
from orchweb.engine.plan.prepare import prepare
from orchweb.engine.provenance import NOT_TOLD
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.state import ResourceState, StackState, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.graph.topology.kinds import PartKind, is_drawn, kind_of
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value, is_known, opened
from orchweb.resources.base import NestingType
from orchweb.resources.heat.autoscaling_group import AutoScalingGroup
from orchweb.resources.heat.value import Value as HeldValue
from orchweb.resources.survey import HOLE

_BY_ATTRIBUTE = (PartKind.MEMBER, PartKind.FLOATING_IP, PartKind.ASSOCIATION)


def token_of(resource: ResourceState) -> str:
    return f"{HOLE}{resource.id}"


class _Tokenised(ResourceState):
    """Answers with its token for whatever it does not have."""

    def reference(self) -> Value:
        return super().reference() if self.physical_id else token_of(self)

    def attribute(self, name: str, selector: Selector) -> Value:
        with suppress(ProblemError):
            known = super().attribute(name, selector)
            if known is not None and is_known(known):
                return known
        return token_of(self)


def _lacks_properties(resource: ResourceState) -> bool:
    """A copy lacks those that come from an attribute which its Heat did not tell."""
    is_untold = kind_of(resource) in _BY_ATTRIBUTE and NOT_TOLD in resource.properties.values()
    return resource.unbegun or is_untold or not (resource.properties or resource.status is Status.COMPLETE)


def _is_unsettled(resource: ResourceState) -> bool:
    if isinstance(resource.resource_type, NestingType):
        return resource.nested is None and not resource.served and not resource.external
    return is_drawn(resource) and _lacks_properties(resource)


def _holds_parts(box: ResourceState) -> bool:
    return any(map(is_drawn, box.walk()))


def needs_sketch(stack: StackState) -> bool:
    return not stack.deleted_at and any(map(_is_unsettled, stack.walk()))


def sketch(root: StackLeads) -> bool:
    """Fill in the state, which is no use for anything else afterwards. Return whether all of it was."""
    walk = _Sketcher(time.monotonic() + root.node.tree.bundle.limits.validation_seconds)
    walk.stack(root.node)
    return walk.is_whole


class _Sketcher:
    def __init__(self, deadline: float) -> None:
        self._deadline, self.is_whole = deadline, True

    def stack(self, stack: StackNode) -> None:
        for node in stack.order:
            if time.monotonic() > self._deadline:
                self.is_whole = False
                return
            self._resource(node)
        if stack.parent:
            stack.resolve_outputs()

    def _resource(self, node: ResourceNode) -> None:
        state = node.state
        if state.nested:
            if needs_sketch(state.nested) or (state.status is not Status.COMPLETE and _holds_parts(state)):
                inside = StackLeads(node.stack).inside(node)
                self._enter(inside.node if inside else None)
        elif is_drawn(state):
            _tokenise(node)
        elif _is_unsettled(state):
            self._enter(_expanded(node))
        elif state.untried and isinstance(state.resource_type, HeldValue):
            prepare(node, planned=True).install()

    def _enter(self, child: StackNode | None) -> None:
        if child:
            self.stack(child)
        else:
            self.is_whole = False


def _tokenise(node: ResourceNode) -> None:
    state, twin, definition = node.state, object.__new__(_Tokenised), node.definition
    vars(twin).update(vars(state))
    node.stack.state.members[state.name] = twin
    if _lacks_properties(state):
        written = Evaluation(node.stack.scope).entries(
            definition.properties, definition.source / "properties"
        )
        twin.properties = properties if isinstance(properties := opened(written), dict) else {}


def _expanded(node: ResourceNode) -> StackNode | None:
    """The stack that a nested template or a group would have made."""
    node.stack.state.members[node.definition.name] = node.new_state()
    with suppress(ProblemError, KeyError):  # A template that is missing or broken has no file to expand.
        state = prepare(node, planned=True).install()
        members = None
        if isinstance(state.resource_type, AutoScalingGroup):  # Its names would be drawn anew at each poll.
            members = [f"new-{number}" for number, _ in enumerate(state.resource_type.members(state), 1)]
        nested = state.new_stack(planned=True)
        if child := expand_child(node, nested, certain=node.certain, members=members).node:
            state.nested, state.physical_id = child.state, token_of(state)
            return child
    return None
