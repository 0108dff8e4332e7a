"""Deletes what an update has replaced or dropped: once, from the root, when the whole tree has been built.

Until then any of it can be taken back. Only the batches of a rolling update delete as they go.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial

from orchweb.cloud.protocol import CloudError
from orchweb.engine.diagnose import diagnose
from orchweb.engine.running.deletion_order import Needs, needs_of_the_old, reached_from
from orchweb.engine.running.loop import invert
from orchweb.engine.running.run import Run
from orchweb.engine.running.teardown import delete
from orchweb.engine.state import Action, ResourceState, Role, StackState, Status
from orchweb.hot import codes


async def clean_up(run: Run, stack: StackState) -> bool:
    """Delete the retired resources at every depth, but for those that the plan did not name."""
    staying = _staying(run, stack.resources)
    if not await _Sweep(run, staying, early=False).through(stack, stack.resources):
        if run.assignment.rollback and await _has_lost_something(run, stack):
            run.journal.changes.irreversible = True
        return False
    for state in stack.walk():
        if run.is_spared(state) and state.kind.is_irreplaceable and state.is_retired:
            message = "{name} is no longer wanted, but stays, since the plan did not name it. Its id is {id}."
            hint = "The next update deletes it, unless its template wants it again."
            problem = codes.LEFT_BEHIND(message, name=state.address, id=state.shown_id, hint=hint)
            run.journal.report(diagnose(problem, state.stack, state))
        elif state.former_needs is not None and not staying:
            state.former_needs = None
            run.journal.touch(state)
    return True


async def clean_up_batch(run: Run, group: StackState, names: Iterable[str]) -> None:
    """Delete what some members have replaced. What is still in use outside the group waits for the root."""
    resources = [
        state for name in names for state in (group.members.get(name), *group.retired.named(name)) if state
    ]
    await _Sweep(run, _staying(run, resources), early=True).through(group, resources)


def _retired_in(state: ResourceState) -> list[ResourceState]:
    """The outermost retired resources, at or below one."""
    if state in state.stack.retired:
        return [state]
    return [one for inner in state.nested.resources for one in _retired_in(inner)] if state.nested else []


def _staying(run: Run, resources: list[ResourceState]) -> set[ResourceState]:
    """Among the retired at or below some resources of one stack: the spared, and what those need."""
    staying, holders = set(), []
    for state in resources if run.spared else ():
        if state in state.stack.retired:
            found = {state} if any(map(run.is_spared, state.walk())) else set()
        else:
            found = _staying(run, state.nested.resources) if state.nested else set()
        if found:
            staying |= found
            holders.append(state)
    for needed in reached_from(holders, needs_of_the_old(resources)) if holders else ():
        staying.update(_retired_in(needed))
    return staying


async def _has_lost_something(run: Run, stack: StackState) -> bool:
    """Whether a delete that did not end well has taken effect all the same, or may have."""
    for state in list(stack.walk()):
        if state.served and state.kind.is_cloud_object and run.journal.has_begun(state, Action.DELETE):
            with suppress(CloudError):
                if await run.loop.call(partial(state.kind.is_sound, state.draft(), run.context)):
                    continue
            return True
    return False


class _Sweep:
    """Resources that stay take part in the order too, since they hold or lead to those that go."""

    def __init__(self, run: Run, staying: Collection[ResourceState], *, early: bool) -> None:
        self._run, self._staying, self._early = run, staying, early

    async def through(self, stack: StackState, resources: list[ResourceState]) -> bool:
        if not any(map(_retired_in, resources)):
            return True
        run, needs = self._run, needs_of_the_old(resources)
        if not self._early:
            run.follow(stack, partial(_next_retired, needs))
        return await run.loop.walk(invert(needs), lambda state: run.guarded(state, self._one, lambda it: it))

    async def _one(self, state: ResourceState) -> bool:
        run = self._run
        if state in self._staying:
            return True
        if state in state.stack.retired:
            if self._early and state.nested:
                return False
            return await delete(run, state, tentative=self._early and state.kind.calls_cloud)
        if (nested := state.nested) is None or await self.through(nested, nested.resources):
            return True
        if state.status is not Status.FAILED and state.role is Role.THROUGH:
            run.finish(nested, False)
            run.fail_through(state, nested)
        return False


def _next_retired(needs: Needs, state: ResourceState) -> list[ResourceState]:
    """The retired resources that one needs: directly, or by way of those that stay."""
    reached = reached_from([state], needs, lambda one: one not in one.stack.retired) if state in needs else ()
    return [one for one in reached if one in one.stack.retired]
