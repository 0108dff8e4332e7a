"""Deletes resources from their stored state alone, so that no template can stand in the way."""

from orchweb.engine.running.loop import invert
from orchweb.engine.running.run import Run
from orchweb.engine.state import Action, ResourceState, Role, StackState, Status
from orchweb.resources.resource import now


def needs_among(resources: list[ResourceState]) -> dict[ResourceState, list[ResourceState]]:
    """The stored edges between resources. Those of one that was never tried bind nothing."""
    by_id = {resource.id: resource for resource in resources}
    return {
        resource: []
        if resource.untried
        else [by_id[edge.needs] for edge in resource.edges if edge.needs in by_id]
        for resource in resources
    }


async def remove(run: Run, stack: StackState, resources: list[ResourceState], retain: bool = False) -> bool:
    """Delete each resource after those that need it."""
    order = invert(needs_among(resources))
    return await run.walk(stack, order, lambda state: _delete(run, state, retain), lambda state: state)


async def delete_stack(run: Run, stack: StackState, retain: bool = False) -> bool:
    """Empty a stack. A root that is being rolled back stays; any other is marked as deleted."""
    if not run.journal.has_begun(stack, Action.DELETE, Action.ROLLBACK):
        run.journal.move(stack, Action.DELETE, Status.IN_PROGRESS)
    elif stack.status is Status.FAILED and stack is not run.root:
        return False
    if not await remove(run, stack, stack.resources, retain):
        return run.finish(stack, False)
    stack.outputs = {}
    run.journal.changes.resolved[stack.id] = stack
    if stack.action is Action.DELETE:
        stack.deleted_at = now()
    if stack.owner:
        stack.owner.nested = None
    return run.finish(stack, True)


async def _delete(run: Run, state: ResourceState, retain: bool) -> bool:
    journal, hooked = run.journal, run.assignment.action is Action.DELETE and not retain
    if not journal.has_begun(state, Action.DELETE):
        if state.untried:
            journal.drop(state)
            return True
        if run.halted:
            run.cast(state, Role.BLOCKED)
            return False
        if hooked and not await run.pause_at(state, "pre-delete"):
            return False
        run.start(state, Action.DELETE)
    retain = retain or state.external or state.deletion_policy == "Retain"
    if state.status is Status.IN_PROGRESS:
        if (nested := state.nested) and not await delete_stack(run, nested, retain):
            return run.fail_through(state, nested)
        if retain or await run.perform(state, state.kind.delete):
            run.complete(state)
    if state.status is Status.FAILED or (hooked and not await run.pause_at(state, "post-delete")):
        return False
    journal.drop(state)
    return True
