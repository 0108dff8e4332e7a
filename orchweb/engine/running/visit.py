"""Check, suspend, resume and snapshot: one step for each resource that exists, at every depth."""

from orchweb.engine import wording
from orchweb.engine.diagnose import diagnose
from orchweb.engine.running.deletion_order import needs_among
from orchweb.engine.running.loop import invert
from orchweb.engine.running.run import Run
from orchweb.engine.state import Action, ResourceState, Role, StackState, Status
from orchweb.hot import codes
from orchweb.resources.resource import SAVED


async def visit(run: Run, stack: StackState) -> bool:
    action = run.assignment.action
    if not run.journal.has_begun(stack):
        run.journal.move(stack, action, Status.IN_PROGRESS)
    needs = needs_among([state for state in stack.members.values() if state.action is not Action.INIT])
    if action is Action.SUSPEND:
        needs = invert(needs)
    elif action is Action.CHECK:  # Each is worth checking, whatever became of those that it needs.
        needs = {state: [] for state in needs}
    return await run.walk(stack, needs, lambda state: _visit(run, state), lambda state: state)


async def _visit(run: Run, state: ResourceState) -> bool:
    action = run.assignment.action
    if not run.journal.has_begun(state):
        unfinished = state.status is not Status.COMPLETE and state.action not in (
            Action.CHECK,
            Action.SUSPEND,
            Action.RESUME,
            Action.SNAPSHOT,
        )
        if state.unhealthy or (unfinished and not state.nested):
            return _already_failed(run, state)
        if run.halted:
            return False
        if state.displaced and action is Action.CHECK:  # It is known to lack what its successor took.
            return True
        state.data.pop(SAVED, None)
        run.start(state, action)
    if state.status is Status.IN_PROGRESS:
        if nested := state.nested:
            if run.journal.has_begun(nested) and nested.status is not Status.IN_PROGRESS:
                ok = nested.status is Status.COMPLETE
            else:
                ok = run.finish(nested, await visit(run, nested))
            return run.complete(state) if ok else run.fail_through(state, nested)
        if (state.external and action is not Action.CHECK) or await run.perform(
            state, getattr(state.kind, action.lower())
        ):
            run.complete(state)
    return state.status is Status.COMPLETE


def _already_failed(run: Run, state: ResourceState) -> bool:
    """Its status and its cause stay as they are, for the next update and for whoever mends it."""
    if state.role is Role.NONE:
        problem = codes.RESOURCE_FAILED(
            "{name} had already failed: {reason}", name=state.name, reason=state.reason
        )
        cause = diagnose(problem, state.stack, state)
        if state.unhealthy:
            state.fault = run.blame(state, [cause])
        else:
            cause = run.journal.report(cause)
            state.fault = state.fault or wording.fault_in(state, wording.fault_of(cause))
    return False
