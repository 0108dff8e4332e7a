"""Check, suspend, resume and snapshot: one step for each resource that exists, at every depth."""

from orchweb.engine.diagnose import diagnose
from orchweb.engine.running.loop import invert
from orchweb.engine.running.run import Run
from orchweb.engine.running.teardown import needs_among
from orchweb.engine.state import Action, ResourceState, Role, StackState, Status
from orchweb.hot import codes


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
            if state.role is Role.CAUSE:  # An earlier stretch of this operation has said so.
                return False
            # Its status has to stay as it is, for the next update to know that it needs replacing.
            problem = codes.RESOURCE_FAILED(
                "{name} had already failed: {reason}", name=state.name, reason=state.reason
            )
            state.fault = run.blame(state, [diagnose(problem, state.stack, state)])
            return False
        if run.halted:
            return False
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
