"""Check, suspend, resume and snapshot: one step for each resource that exists, at every depth."""

from orchweb.engine import status_reasons
from orchweb.engine.apply.delete.order import dependencies_among
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.apply.scheduler import invert
from orchweb.engine.diagnose import diagnose
from orchweb.engine.drift import in_runs
from orchweb.engine.state import Action, FailureRole, ResourceState, StackState, Status
from orchweb.hot import codes
from orchweb.resources.resource import SAVED

VISITS = (Action.CHECK, Action.SUSPEND, Action.RESUME, Action.SNAPSHOT)


async def visit(run: OperationRun, stack: StackState) -> bool:
    action = run.operation.action
    if not run.journal.has_begun(stack):
        run.journal.move(stack, action, Status.IN_PROGRESS)
    dependencies = dependencies_among(
        [state for state in stack.members.values() if state.action is not Action.INIT]
    )
    if action is Action.SUSPEND:
        dependencies = invert(dependencies)
    elif action is Action.CHECK:  # Each is worth checking, whatever became of those that it needs.
        dependencies = {state: [] for state in dependencies}
    return await run.walk(stack, dependencies, lambda state: _visit(run, state), lambda state: state)


async def _visit(run: OperationRun, state: ResourceState) -> bool:
    action = run.operation.action
    if not run.journal.has_begun(state):
        unfinished = state.status is not Status.COMPLETE and state.action not in VISITS
        if state.unhealthy or (unfinished and not state.nested):
            return _already_failed(run, state)
        if run.halted:
            return False
        if state.displaced and action is Action.CHECK:  # Its successor is known to hold its claims.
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
        if action is Action.CHECK:
            ok = await in_runs.check(run, state)
        else:
            ok = state.external or await run.perform(state, getattr(state.resource_type, action.lower()))
        if ok:
            run.complete(state)
    return state.status is Status.COMPLETE


def _already_failed(run: OperationRun, state: ResourceState) -> bool:
    """The resource keeps its status and its cause, for the next update and for whoever mends it."""
    if state.role is FailureRole.NONE:
        problem = codes.RESOURCE_FAILED(
            "{name} had already failed: {reason}", name=state.name, reason=state.reason
        )
        cause = diagnose(problem, state.stack, state)
        if state.unhealthy:
            state.fault = run.blame(state, [cause])
        else:
            cause = run.journal.report(cause)
            state.fault = state.fault or status_reasons.fault_in(state, status_reasons.fault_of(cause))
    return False
