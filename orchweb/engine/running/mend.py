"""Once the whole tree is built, has each resource that another displaced on the way take back what it needs.

Links change hands between resources that work at the same time, so one may undo what another has just done.
"""

from orchweb.engine.running.deletion_order import needs_among
from orchweb.engine.running.run import Run
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.resources.resource import now


async def mend(run: Run, stack: StackState) -> bool:
    if not any(state.displaced and not state.is_retired for state in stack.walk()):
        return True
    needs = needs_among(list(stack.members.values()))
    return await run.walk(stack, needs, lambda state: _mend(run, state), lambda state: state)


async def _mend(run: Run, state: ResourceState) -> bool:
    if (nested := state.nested) and not await mend(run, nested):
        return run.fail_after_build(state, nested)
    if not state.displaced or state.unhealthy:
        return True
    if state.status is Status.COMPLETE and not run.halted:
        state.started_at = now()
        run.journal.move(state, Action.UPDATE, Status.IN_PROGRESS)
    return (
        state.status is Status.IN_PROGRESS
        and await run.perform(state, state.kind.update)
        and run.complete(state)
    )
