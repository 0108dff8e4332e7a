"""What the root does once the whole tree is built: it mends links, and cleans up."""

from orchweb.engine.apply.delete.clean_up import clean_up
from orchweb.engine.apply.delete.order import dependencies_among
from orchweb.engine.apply.observe import reads_cloud, refresh_for_outputs
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.expand import expand_again
from orchweb.engine.state import Action, FailureRole, ResourceState, StackState, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.resources.resource import now


def broken_outputs(stack: StackState) -> list[Diagnostic]:
    return [error for output in stack.outputs.values() if output.is_cause for error in output.errors]


async def _breaks_an_output(run: OperationRun, root: StackNode) -> bool:
    """In strict mode that fails the operation, which must be known while it can still be undone."""
    await refresh_for_outputs(run, root)
    run.journal.resolve_outputs(root)
    return bool(broken_outputs(root.state))


async def settle(run: OperationRun, root: StackNode, is_resumed: bool) -> bool:
    """A root whose output is broken in strict mode is left as it is, for the caller to fail."""
    if not await mend(run, root.state):
        return False
    if run.tree.blueprint.strict and await _breaks_an_output(run, root):
        return True
    retired = [state for state in root.state.walk() if state in state.stack.retired and not state.untried]
    if retired:
        run.journal.changes.built = True
        # A call follows a commit, which tells the run of a cancel while all can be undone.
        await run.scheduler.call(lambda: None)
    if retired and run.halted:
        for state in retired:
            run.cast(state, FailureRole.BLOCKED)
        return False
    changes_cloud = is_resumed or any(
        inner.resource_type.calls_cloud for state in retired for inner in state.walk()
    )
    ok = await clean_up(run, root.state)
    if changes_cloud:
        await _resolve_nested_outputs(run, root)
    return ok


async def _resolve_nested_outputs(run: OperationRun, stack: StackNode) -> bool:
    """Deleting a link changes what is true of the objects that stay. Return whether any were resolved."""

    async def resolve(node: ResourceNode) -> bool:
        child = node.child or expand_again(node)
        if child and (await _resolve_nested_outputs(run, child) or reads_cloud(child)):
            await refresh_for_outputs(run, child)
            run.journal.resolve_outputs(child)
            resolved.append(node)
        return True

    resolved: list[ResourceNode] = []
    wanted = (node for name, node in stack.nodes.items() if name in stack.state.members)  # Spares have gone.
    await run.scheduler.walk({node: () for node in wanted if node.state.nested}, resolve)
    return bool(resolved)


async def mend(run: OperationRun, stack: StackState) -> bool:
    """Have each resource that another displaced on the way take back what it needs.

    Links change hands between resources that work at the same time, so one may undo what another has done.
    """
    if not any(state.displaced and not state.is_retired for state in stack.walk()):
        return True
    dependencies = dependencies_among(list(stack.members.values()))
    return await run.walk(stack, dependencies, lambda state: _mend(run, state), lambda state: state)


async def _mend(run: OperationRun, state: ResourceState) -> bool:
    if (nested := state.nested) and not await mend(run, nested):
        return run.fail_after_build(state, nested)
    if not state.displaced or state.unhealthy:
        return True
    if state.status is Status.COMPLETE and not run.halted:
        state.started_at = now()
        run.journal.move(state, Action.UPDATE, Status.IN_PROGRESS)
    is_mending = state.status is Status.IN_PROGRESS
    return is_mending and await run.perform(state, state.resource_type.update) and run.complete(state)
