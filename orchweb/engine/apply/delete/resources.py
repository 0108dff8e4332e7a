"""Deletes resources from their stored state alone, so that no template can stand in the way."""

from functools import partial

from orchweb.cloud.protocol import CloudError
from orchweb.engine.apply.delete.order import after_moves, all_dependencies
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.apply.scheduler import invert
from orchweb.engine.diagnose import diagnose
from orchweb.engine.refactoring import import_steps
from orchweb.engine.state import Action, FailureRole, ResourceState, StackState, Status
from orchweb.hot import codes
from orchweb.resources.resource import now


async def delete_stack(run: OperationRun, stack: StackState, retain: bool = False) -> bool:
    """Empty a stack. A root that is being rolled back stays; any other is marked as deleted."""
    if not run.journal.has_begun(stack, Action.DELETE, Action.ROLLBACK):
        run.journal.move(stack, Action.DELETE, Status.IN_PROGRESS)
    elif stack.status is Status.FAILED and stack is not run.root:
        return False
    order = invert(after_moves(all_dependencies(stack.resources), bool))
    if not await run.walk(stack, order, lambda state: delete(run, state, retain), lambda state: state):
        return run.finish(stack, False)
    if stack is run.root:
        await _delete_copies(run)
    stack.outputs = {}
    run.journal.changes.resolved[stack.id] = stack
    if stack.action is Action.DELETE:
        stack.deleted_at = now()
    if stack.owner:
        stack.owner.nested = None
    return run.finish(stack, True)


async def _delete_copies(run: OperationRun) -> None:
    """A root's snapshots go with it. One that the cloud will not let go of is no reason to keep the stack."""
    for kind, object_id in run.operation.copies:
        try:
            await run.scheduler.call(partial(run.context.cloud.delete, kind, object_id))
        except CloudError as error:
            message = "The {kind} {id}, of one of the stack's snapshots, stays on the cloud: {reason}"
            problem = codes.LEFT_BEHIND(message, kind=str(kind), id=object_id, reason=str(error))
            run.journal.report(diagnose(problem, run.root))


async def delete(
    run: OperationRun, state: ResourceState, retain: bool = False, *, tentative: bool = False
) -> bool:
    """A `tentative` delete that the cloud refuses fails nothing, and the next that is not tries again."""
    journal, hooked = run.journal, run.operation.action is Action.DELETE and not retain
    if not tentative and state.status is Status.FAILED and state.role is FailureRole.NONE:
        state.operation_id = None
    if not journal.has_begun(state, Action.DELETE):
        if state.untried:
            journal.drop(state)
            return True
        if run.halted:
            run.cast(state, FailureRole.BLOCKED)
            return False
        if hooked and not await run.pause_at(state, "pre-delete"):
            return False
        run.start(state, Action.DELETE)
    retain = retain or state.is_retained
    if state.status is Status.IN_PROGRESS:
        if (nested := state.nested) and not await delete_stack(run, nested, retain):
            return run.fail_through(state, nested)
        if import_steps.is_undone(run, state) and not await import_steps.hand_back(run, state):
            return False
        if retain or await run.perform(state, state.resource_type.delete, tentative=tentative):
            run.complete(state)
    if state.status is Status.FAILED or (hooked and not await run.pause_at(state, "post-delete")):
        return False
    if run.root.cleaning_up and _is_lost(run, state):
        journal.changes.irreversible = True
    journal.drop(state)
    return True


def _is_lost(run: OperationRun, state: ResourceState) -> bool:
    """An object that another resource has inherited, as after a rename, is there for a rollback."""
    return state.served and state.resource_type.is_irreplaceable and not run.claims.is_inherited(state)
