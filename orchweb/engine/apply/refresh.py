"""Catches a stack at rest up with what a signal, a check, a suspend or a resume has changed in it."""

from orchweb.engine.apply.converge import nest
from orchweb.engine.apply.delete.clean_up import clean_up
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.expand import expand_again
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.resources.nesting.groups import GroupType


async def refresh(run: OperationRun, stack: StackNode) -> bool:
    """Rebuild the groups that were asked to change, and resolve outputs again from the bottom up."""
    nesting: dict[ResourceNode, list[ResourceNode]] = {node: [] for node in stack.order if node.state.nested}
    ok = await run.walk(stack.state, nesting, lambda node: _refresh(run, node), lambda node: node.state)
    run.journal.resolve_outputs(stack)
    return ok


async def _refresh(run: OperationRun, node: ResourceNode) -> bool:
    state = node.state
    assert state.nested
    if state.stale:
        ok = await _scale(run, node)
        state.stale = False
        return ok
    # A stack that a failed update never reached is not what the present templates describe.
    current = (
        state.nested.blueprint_id == run.operation.blueprint_id and state.status is not Status.IN_PROGRESS
    )
    child = expand_again(node) if current else None
    return child is None or await refresh(run, child)


async def _scale(run: OperationRun, node: ResourceNode) -> bool:
    state, group = node.state, node.state.nested
    assert group
    _spare_those_that_stay(run, state)
    run.start(state, Action.UPDATE)
    if not await nest(run, node):
        return False
    if not await clean_up(run, group):
        run.finish(group, False)
        return run.fail_through(state, group)
    return run.complete(state)


def _spare_those_that_stay(run: OperationRun, group: ResourceState) -> None:
    """Nobody confirms a signal, so it may destroy nothing but the members that it scales away."""
    assert group.nested
    assert isinstance(group.resource_type, GroupType)
    wanted, protected = set(group.resource_type.members(group)), run.operation.protected
    run.spared = (run.spared or set()) | {
        state.id
        for member in group.nested.resources
        for state in member.walk()
        if (member.name in wanted and state.is_worth_sparing)
        or (state.served and state.address.is_within(protected))
    }
