"""Deletes what an update has replaced or dropped: once, from the root, when the whole tree has been built.

Until then any of it can be taken back. Only the batches of a rolling update delete as they go.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from orchweb.cloud.protocol import CloudError
from orchweb.engine.apply.delete.order import Dependencies, after_moves, former_dependencies, reached_from
from orchweb.engine.apply.delete.resources import delete
from orchweb.engine.apply.run import OperationRun
from orchweb.engine.apply.scheduler import invert
from orchweb.engine.diagnose import diagnose
from orchweb.engine.state import Action, FailureRole, ResourceState, StackState, Status
from orchweb.hot import codes
from orchweb.hot.values import leaves
from orchweb.resources.resource import UNTIDY


async def clean_up(run: OperationRun, stack: StackState) -> bool:
    """Delete the retired resources at every depth, but for those that the plan did not name."""
    sweep = _Sweep(run, stack.resources, early=False)
    if not await sweep.through(stack, stack.resources):
        if await _has_lost_something(run, stack):
            run.journal.changes.irreversible = True
        return False
    for state in stack.walk():
        if run.is_spared(state) and state.resource_type.is_irreplaceable and state.is_retired:
            message = "{name} is no longer wanted, but stays, since the plan did not name it. Its id is {id}."
            hint = "The next update deletes it, unless its template wants it again."
            problem = codes.LEFT_BEHIND(message, name=str(state.address), id=state.shown_id, hint=hint)
            run.journal.report(diagnose(problem, state.stack, state))
        elif state.former_needs is not None and not sweep.staying:
            state.former_needs = None
            run.journal.touch(state)
    return True


async def clean_up_batch(run: OperationRun, group: StackState, names: Iterable[str]) -> None:
    """Delete what some members have replaced. What is still in use outside the group waits for the root."""
    resources = [
        state for name in names for state in (group.members.get(name), *group.retired.named(name)) if state
    ]
    await _Sweep(run, resources, early=True).through(group, resources)


async def _has_lost_something(run: OperationRun, stack: StackState) -> bool:
    """Whether a delete that did not end well has taken effect all the same, or may have."""
    for state in list(stack.walk()):
        is_doomed = state.served and state.resource_type.is_cloud_object
        if is_doomed and run.journal.has_begun(state, Action.DELETE):
            with suppress(CloudError):
                if await run.scheduler.call(
                    partial(state.resource_type.is_sound, state.draft(), run.context)
                ):
                    continue
            return True
    return False


class _Sweep:
    """Resources that stay take part in the order too, since they hold or lead to those that go."""

    def __init__(self, run: OperationRun, resources: list[ResourceState], *, early: bool) -> None:
        self._run, self._early = run, early
        self.staying: set[ResourceState] = set()
        """The retired resources that the plan spares, and the others of their stacks that they need."""
        self._doubtful: set[ResourceState] = set()
        """Retired resources that the spared may need, across stacks. Each goes if the cloud lets it."""
        self._opened: set[StackState] = set()
        """Retired stacks that stay. What they hold counts as retired, and goes unless it has to stay too."""
        if run.spared and self._hold_back(resources):
            self._keep_what_is_used()

    def _is_unwanted(self, state: ResourceState) -> bool:
        return state in state.stack.retired or state.stack in self._opened

    def _has_work(self, state: ResourceState) -> bool:
        return any(self._is_unwanted(inner) or UNTIDY in inner.data for inner in state.walk())

    def _open(self, state: ResourceState) -> bool:
        """Let a retired resource stay. Return whether what it holds may still go."""
        self.staying.add(state)
        if state.nested is None or state.is_retained or self._early:
            return False
        self._opened.add(state.nested)
        return True

    def _hold_back(self, resources: list[ResourceState]) -> bool:
        """Return whether any stays, at or below these resources of one stack."""
        retired = list(filter(self._is_unwanted, resources))
        costly = (state for state in retired if any(map(self._costs_too_much, state.walk())))
        spared = [state for state in costly if not self._open(state)]
        searched = (
            state for state in resources if not self._is_unwanted(state) or state.nested in self._opened
        )
        holders = [state for state in searched if state.nested and self._hold_back(state.nested.resources)]
        if not (spared or holders):
            return False
        dependencies = former_dependencies(resources)
        self.staying.update(reached_from(spared, dependencies).intersection(retired))
        for state in reached_from(spared + holders, dependencies):
            self._doubt(state)
        return True

    def _doubt(self, state: ResourceState) -> None:
        """What is unwanted, at or below a resource that the spared may need."""
        if self._is_unwanted(state) and state.resource_type.calls_cloud:
            self._doubtful.add(state)
        elif (not self._is_unwanted(state) or self._open(state)) and state.nested:
            for inner in state.nested.resources:
                self._doubt(inner)

    def _keep_what_is_used(self) -> None:
        """The cloud would let go of some things that are in use, such as a server's port."""
        by_id = {state.physical_id: state for state in self._doubtful if not state.resource_type.is_link}
        users = [state for state in self.staying if state.resource_type.calls_cloud]
        while users:
            named = (leaf for leaf in leaves(users.pop().properties) if leaf and isinstance(leaf, str))
            used = [by_id.pop(object_id) for object_id in by_id.keys() & named]
            self.staying.update(used)
            users += used

    def _costs_too_much(self, state: ResourceState) -> bool:
        """Whether a resource is spared, or the cloud would delete a spared one along with it."""
        others = map(self._run.tree.find, state.resource_type.takes_along(state))
        return any(
            isinstance(doomed, ResourceState) and self._run.is_spared(doomed) for doomed in (state, *others)
        )

    async def through(self, stack: StackState, resources: list[ResourceState]) -> bool:
        if not any(map(self._has_work, resources)):
            return True
        run, dependencies = self._run, after_moves(former_dependencies(resources), lambda it: it.is_retired)
        if not self._early:
            run.follow(stack, partial(_next_retired, dependencies))
        return await run.scheduler.walk(
            invert(dependencies), lambda state: run.guarded(state, self._one, lambda it: it)
        )

    async def _one(self, state: ResourceState) -> bool:
        run = self._run
        if state in self.staying:
            if state.nested not in self._opened:
                return True
        elif self._is_unwanted(state):
            if self._early and state.nested:
                return False
            if state in self._doubtful:
                return await delete(run, state, tentative=True) or (
                    state.role is FailureRole.NONE and not run.halted
                )
            return await delete(run, state, tentative=self._early and state.resource_type.calls_cloud)
        if UNTIDY in state.data and not self._early:
            return state.status is Status.COMPLETE and await run.perform(state, state.resource_type.tidy)
        if (nested := state.nested) is None or await self.through(nested, nested.resources):
            return True
        return run.fail_after_build(state, nested)


def _next_retired(dependencies: Dependencies, state: ResourceState) -> list[ResourceState]:
    """The retired resources that one needs: directly, or by way of those that stay."""
    starts = [state] if state in dependencies else []
    reached = reached_from(starts, dependencies, lambda resource: resource not in resource.stack.retired)
    return [resource for resource in reached if resource in resource.stack.retired]
