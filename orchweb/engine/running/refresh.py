"""Catches a stack at rest up with what a signal, a check, a suspend or a resume has changed in it."""

from orchweb.engine.prepare import site_of
from orchweb.engine.running.converge import nest
from orchweb.engine.running.run import Run
from orchweb.engine.state import Action, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.engine.unfold import unfold_child
from orchweb.resources.base import NestingType


async def refresh(run: Run, stack: StackNode) -> bool:
    """Rebuild the groups that were asked to change, and resolve outputs again from the bottom up."""
    nesting: dict[ResourceNode, list[ResourceNode]] = {node: [] for node in stack.order if node.state.nested}
    ok = await run.walk(stack.state, nesting, lambda node: _refresh(run, node), lambda node: node.state)
    run.journal.resolve_outputs(stack)
    return ok


async def _refresh(run: Run, node: ResourceNode) -> bool:
    state = node.state
    assert state.nested
    if state.stale:
        run.start(state, Action.UPDATE)
        ok = await nest(run, node) and run.complete(state)
        state.stale = False
        return ok
    # A stack that a failed update never reached is not what the present templates describe.
    current = (
        state.nested.blueprint_id == run.assignment.blueprint_id and state.status is not Status.IN_PROGRESS
    )
    if (
        not current
        or not isinstance(state.kind, NestingType)
        or not (child := state.kind.child(state, site_of(node)))
    ):
        return True
    unfolded = unfold_child(node, child, state.nested)
    return unfolded.node is None or await refresh(run, unfolded.node)
