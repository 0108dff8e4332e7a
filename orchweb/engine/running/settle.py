"""What the root does once the whole tree is built: it passes the point of no return, and cleans up."""

from orchweb.engine.running.clean_up import clean_up
from orchweb.engine.running.mend import mend
from orchweb.engine.running.observe import reads_cloud, refresh_for_outputs
from orchweb.engine.running.run import Run
from orchweb.engine.state import Role, StackState
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.engine.unfold import unfold_again
from orchweb.hot.diagnostics import Diagnostic


def broken_outputs(stack: StackState) -> list[Diagnostic]:
    return [error for output in stack.outputs.values() if output.is_cause for error in output.errors]


async def _breaks_an_output(run: Run, root: StackNode) -> bool:
    """In strict mode that fails the operation, which must be known while it can still be undone."""
    await refresh_for_outputs(run, root)
    run.journal.resolve_outputs(root)
    return bool(broken_outputs(root.state))


async def settle(run: Run, root: StackNode, is_resumed: bool) -> bool:
    """A root whose output is broken in strict mode is left as it is, for the caller to fail."""
    if not await mend(run, root.state):
        return False
    if run.tree.blueprint.strict and await _breaks_an_output(run, root):
        return True
    retired = [state for state in root.state.walk() if state in state.stack.retired and not state.untried]
    if retired:
        run.journal.changes.built = True
        await run.loop.call(lambda: None)  # It commits, and so learns of a cancel while all can be undone.
    if retired and run.halted:
        for state in retired:
            run.cast(state, Role.BLOCKED)
        return False
    changes_cloud = is_resumed or any(one.kind.calls_cloud for state in retired for one in state.walk())
    ok = await clean_up(run, root.state)
    if changes_cloud:
        await _resolve_nested_outputs(run, root)
    return ok


async def _resolve_nested_outputs(run: Run, stack: StackNode) -> bool:
    """Deleting a link changes what is true of the objects that stay. Return whether any were resolved."""

    async def resolve(node: ResourceNode) -> bool:
        child = node.child or unfold_again(node)
        if child and (await _resolve_nested_outputs(run, child) or reads_cloud(child)):
            await refresh_for_outputs(run, child)
            run.journal.resolve_outputs(child)
            resolved.append(node)
        return True

    resolved: list[ResourceNode] = []
    wanted = (node for name, node in stack.nodes.items() if name in stack.state.members)  # Spares have gone.
    await run.loop.walk({node: () for node in wanted if node.state.nested}, resolve)
    return bool(resolved)
