"""One stretch of an operation: what every kind of walk uses to act on a resource, wait, and fail."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any, TypeVar
from uuid import UUID

from msgspec.structs import replace

from orchweb.cloud.protocol import CloudError, PassingError
from orchweb.engine import status_reasons
from orchweb.engine.apply.claims import Claims
from orchweb.engine.apply.journal import Journal
from orchweb.engine.apply.operation import OperationState
from orchweb.engine.apply.scheduler import Job, Scheduler, invert
from orchweb.engine.apply.store import LeaseLostError, Services
from orchweb.engine.boot_failures import source_of, with_console
from orchweb.engine.diagnose import diagnose
from orchweb.engine.plan import obstacles
from orchweb.engine.protection import refusal
from orchweb.engine.state import Action, FailureRole, Fault, ResourceState, StackState, Status
from orchweb.engine.tree import Tree
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Secret, Value
from orchweb.resources.base import NestingType, Step, Wait
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.memo import Memo
from orchweb.resources.resource import REPAIRS, Context, Errand, Resource, now

logger = logging.getLogger(__name__)
T = TypeVar("T")
Followers = Callable[[ResourceState], Iterable[ResourceState]]
MAX_BLOCKED = 50
"""How many blocked resources a diagnostic names."""
ERRAND_PAUSE = 5
"""Seconds before a step is tried again, after a passing fault in one of its errands."""


def _work_of(state: ResourceState) -> tuple[object, ...]:
    """What a type's step may change."""
    return state.physical_id, state.data, state.attributes


def _nobody(state: ResourceState) -> list[ResourceState]:
    return []


def _downstream(
    state: ResourceState, followers_of: Followers, seen: set[ResourceState]
) -> Iterator[ResourceState]:
    """What follows a resource, depth first. It stops at those that are `seen`, and adds the rest to them."""
    pending = [iter(followers_of(state))]
    while pending:
        if (follower := next(pending[-1], None)) is None:
            pending.pop()
        elif follower not in seen:
            seen.add(follower)
            yield follower
            pending.append(iter(followers_of(follower)))


class OperationRun:
    def __init__(self, operation: OperationState, root: StackState, tree: Tree, services: Services) -> None:
        self.operation, self.root, self.tree, self.services = operation, root, tree, services
        self.scheduler = Scheduler(services.cloud_calls)
        self.journal = Journal(operation.id, tree)
        self.spared = None if operation.spared is None else set(operation.spared)
        self.claims = Claims(operation, root, tree, self.journal)
        self.context = Context(
            services.cloud,
            services.store.software,
            tree.secrets,
            tree.find,
            self._signal_url,
            lambda resource: services.poll_access(resource.id),
            self._save,
            self._rebuild,
            self.claims,
            Memo(),
            services.assume,
            on_real_cloud=services.on_real_cloud,
            play=services.play,
        )
        self.failed_at = operation.failed_at
        self.cancelled = self.superseded = False
        self._followers: dict[UUID, tuple[Followers, set[ResourceState]]] = {}
        """For each stack, with the resources that its failures have blocked so far."""
        self._shaken: set[UUID] = set()
        """Resources that were displaced in the middle of their own work, which may not have mended that."""
        self._blocked: dict[UUID, list[str]] = {}

    def is_spared(self, state: ResourceState) -> bool:
        """Whether destroying a resource would go beyond the plan. A link may go, unless it is protected."""
        if self.spared is None or state.id not in self.spared:
            return False
        return not state.resource_type.is_link or state.address.is_within(self.operation.protected)

    def _signal_url(self, resource: Resource) -> Value:
        self.tree.secrets.add(url := self.services.signal_url(resource.id))
        return Secret(url)

    def _save(self, resource: Resource) -> None:
        assert isinstance(resource, ResourceState)
        if resource.stack.holds(resource):  # `find` also gives those that this run has deleted.
            self.journal.touch(resource)

    def _rebuild(self, resource: Resource, leaving: Collection[str]) -> None:
        assert isinstance(resource, ResourceState)
        current = self.operation.blueprint_id
        if resource.is_retired or any(link.stack.blueprint_id != current for link in resource.lineage):
            message = "The last update did not get as far as {name}. Update the stack first."
            raise ProblemError(codes.RESOURCE_FAILED(message, name=resource.name))
        members = resource.nested.members if resource.nested else {}
        for state in (inner for name in leaving if name in members for inner in members[name].walk()):
            if state.served and state.address.is_within(self.operation.protected):
                raise ProblemError(refusal(state.address, "delete"))
        resource.stale = True
        self.journal.touch(resource)

    @property
    def halted(self) -> bool:
        """Whether nothing new may start. After a failure, a plain create goes on with what is independent."""
        operation = self.operation
        careful = operation.rollback or operation.action in (Action.UPDATE, Action.ROLLBACK, Action.RESTORE)
        has_failed = self.failed_at is not None and careful and not operation.removes
        return self.cancelled or self.superseded or has_failed

    def note_failure(self) -> None:
        if self.failed_at is None:
            self.failed_at = self.journal.changes.failed_at = now()
            self.scheduler.wake_all()

    # Walking

    async def walk(
        self,
        stack: StackState,
        dependencies: Mapping[T, list[T]],
        job: Callable[[T], Job],
        state_of: Callable[[T], ResourceState],
    ) -> bool:
        """Work through resources of one stack, keeping track of which would be blocked by which."""
        followers = {state_of(item).name: others for item, others in invert(dependencies).items()}
        self.follow(stack, lambda state: map(state_of, reversed(followers.get(state.name, []))))
        return await self.scheduler.walk(dependencies, lambda item: self.guarded(item, job, state_of))

    def follow(self, stack: StackState, followers: Followers) -> None:
        """Say which of a stack's resources the failure of one would block."""
        self._followers[stack.id] = followers, set()

    async def guarded(self, item: T, job: Callable[[T], Job], state_of: Callable[[T], ResourceState]) -> bool:
        """A fault of ours, or of a plug-in's, fails one resource and leaves the stack usable."""
        try:
            return await job(item)
        except Exception as error:
            if isinstance(error, (LeaseLostError, *self.services.outages)):
                raise
            state = state_of(item)
            logger.exception("The resource %s of stack %s could not be handled.", state.address, self.root.id)
            problem = codes.INTERNAL_ERROR("orchweb went wrong here, with {kind}.", kind=type(error).__name__)
            return self.fail(state, state.action if self.journal.has_begun(state) else None, [problem])

    # Acting

    def start(self, state: ResourceState, action: Action) -> None:
        if not self.journal.has_begun(state, action):
            state.started_at, state.intact = now(), False
            self.journal.move(state, action, Status.IN_PROGRESS)

    def complete(self, state: ResourceState) -> bool:
        state.previous = None
        state.data.pop(REPAIRS, None)
        if state.action in (Action.CREATE, Action.UPDATE, Action.ADOPT) or state.external:
            state.served, state.displaced = True, state.id in self._shaken
            self._shaken.discard(state.id)
        self.journal.move(state, state.action, Status.COMPLETE)
        return True

    async def perform(
        self, state: ResourceState, step: Callable[[Resource, Context], Step], *, tentative: bool = False
    ) -> bool:
        """Call a type's step until it is done. If it is not, the resource has been marked as failed.

        The failure of a `tentative` step is no failure of the operation.
        """
        self.claims.add(state)
        answers: dict[Hashable, Future[Any]] = {}
        while True:
            draft, state.is_new = state.draft(), False
            draft.answers = answers
            try:
                wait = await self._step(step, draft)
            except ProblemError as error:
                if error.problems[0].code is codes.WAIT_TIMED_OUT:
                    return await self._time_out(state, state.action, error.problems[0])
                if tentative:
                    reason = self.tree.secrets.mask(error.problems[0].message)
                    self.journal.move(state, state.action, Status.FAILED, reason=reason)
                    return False
                first = await self._with_obstacle(state, draft, error.problems[0])
                return self.fail(state, state.action, [first, *error.problems[1:]])
            finally:
                self.absorb(state, draft)
            if wait is None:
                return True
            if isinstance(wait, Errand):
                answers[wait.question] = await self.scheduler.call(partial(_outcome_of, wait.ask))
            elif await self.wait(state, wait):
                answers.clear()
            else:
                return False

    async def _step(self, step: Callable[[Resource, Context], Step], draft: ResourceState) -> Step | Errand:
        def in_turn() -> tuple[Step, datetime]:
            with self.claims.turn_of(draft):
                return step(draft, self.context), now()

        try:
            if draft.resource_type.calls_cloud:
                wait, answered = await self.scheduler.call(in_turn)
                return wait and wait.counted_from(answered)  # In a burst of calls, its turn comes late.
            return step(draft, self.context)
        except Errand as errand:
            return errand
        except CloudError as error:
            if draft.answers and isinstance(error, PassingError):
                return Wait(f"another try, because the cloud said: {error}", ERRAND_PAUSE)
            raise ProblemError(problem_of(error)) from error

    async def _with_obstacle(self, state: ResourceState, draft: ResourceState, problem: Problem) -> Problem:
        """If the cloud refused what another of the stack's resources has, name that resource."""
        if problem.code is not codes.CLOUD_ERROR or state.action not in (Action.CREATE, Action.UPDATE):
            return problem
        if not (
            needs := [need for need in obstacles.needs_of(draft) if obstacles.is_spoken_of(need, problem)]
        ):
            return problem
        others = obstacles.Holdings(other for other in self.root.walk() if other is not state)
        found = await self.scheduler.call(lambda: list(others.obstacles(state, needs, self.context.cloud)))
        if not found:
            return problem
        return obstacles.explained(problem, found[0], is_leaving=self.claims.is_leaving(found[0].holder))

    def absorb(self, state: ResourceState, draft: ResourceState) -> None:
        if _work_of(draft) != _work_of(state):
            state.absorb(draft)
            self.journal.touch(state)
            self.claims.add(state)
        for rival in draft.displaces:
            assert isinstance(rival, ResourceState)
            rival.displaced = True
            if rival.status is Status.IN_PROGRESS and self.journal.has_begun(rival):
                self._shaken.add(rival.id)
            self._save(rival)
        self.tree.index([state])
        self.tree.learn(state.attributes.values())
        for warning in draft.warnings:
            source = source_of(state, self.tree.bundle)
            self.journal.report(diagnose(warning.under(source) if source else warning, state.stack, state))

    async def wait(self, state: ResourceState, wait: Wait, action: Action | None = None) -> bool:
        """Sleep until there is reason to look again. False if the wait has been given up instead."""
        action, deadline, grace = action or state.action, self._deadline(state), self._end_of_grace(wait)
        if grace and now() >= grace:
            state.role = FailureRole.BLOCKED
            self.journal.move(state, action, Status.FAILED, reason=status_reasons.aborted(action))
            return False
        if now() >= deadline:
            message = "The operation's time ran out while {name} was waiting for {reason}."
            problem = codes.TIMED_OUT(message, name=state.name, reason=wait.reason.rstrip("."))
            return await self._time_out(state, action, problem)
        awaited = self.tree.secrets.mask(wait.reason), wait.open_ended
        if (state.waiting_for, state.open_ended) != awaited:
            state.waiting_for, state.open_ended = awaited
            self.journal.touch(state)
        timer = None if wait.seconds is None else now() + timedelta(seconds=min(wait.seconds, 86_400))
        await self.scheduler.sleep(
            min(filter(None, (timer, grace, deadline))), wait.signal and wait.signal.id
        )
        return True

    def has_time_for(self, state: ResourceState) -> bool:
        """Whether a resource may still start. If not, it is the cause, unless the operation has one."""
        if now() < self._deadline(state):
            return True
        if self.failed_at is None:
            message = "The operation's time ran out before {name} could start."
            return self.fail(state, None, [codes.TIMED_OUT(message, name=state.name)])
        self.cast(state, FailureRole.BLOCKED)
        return False

    async def _time_out(self, state: ResourceState, action: Action, problem: Problem) -> bool:
        awaiting = state.resource_type
        if not state.paused_at and (fetch := awaiting.console_log(state, self.root.walk(), self.context)):
            problem = with_console(problem, await self.scheduler.call(fetch), self.tree)
        return self.fail(state, action, [problem])

    def _deadline(self, state: ResourceState) -> datetime:
        limits = (
            owner.resource_type.deadline(owner)
            for owner in state.stack.owners
            if isinstance(owner.resource_type, NestingType) and owner.status is Status.IN_PROGRESS
        )
        return min([self.operation.deadline, *filter(None, limits)])

    def _end_of_grace(self, wait: Wait) -> datetime | None:
        """After a failure, work that will end by itself may do so, unless a rollback is waiting for it."""
        if self.failed_at is None or not (wait.open_ended or self.operation.rollback):
            return None
        timed_out_together = self.failed_at >= self.operation.deadline
        return None if timed_out_together else self.failed_at + timedelta(seconds=self.services.grace_seconds)

    async def pause_at(self, state: ResourceState, hook: str) -> bool:
        """Hold a resource at one of its hooks until a signal clears it."""
        passed, action = f"{self.operation.id}:{hook}", Action(hook.partition("-")[2].upper())
        if hook not in state.hooks or passed in state.passed_hooks:
            return True
        if self.services.passes_hooks:
            note = codes.ASSUMED(
                "The hook {hook} of {name} is assumed to be cleared.", hook=hook, name=state.name
            )
            self.journal.report(diagnose(note, state.stack, state))
            return True
        if state.paused_at != hook:
            state.paused_at = hook
            self.journal.log(state, state.action, state.status, status_reasons.hook_reached(action, hook))
        while passed not in state.passed_hooks:
            intact = state.unbegun or state.status is Status.COMPLETE
            if not await self.wait(state, Wait(f"the hook {hook} to be cleared", signal=state), action):
                state.intact = intact
                return False
        return True

    # Failing

    def fail(self, state: ResourceState, action: Action | None, problems: Iterable[Problem]) -> bool:
        return self.fail_with(state, action, [diagnose(problem, state.stack, state) for problem in problems])

    def fail_with(self, state: ResourceState, action: Action | None, diagnostics: list[Diagnostic]) -> bool:
        """Mark a resource as failed. With no `action`, that is before anything was done to it."""
        if action is None:
            action = Action.CREATE if state.unbegun else Action.UPDATE
            state.intact = state.unbegun or state.intact or state.status is Status.COMPLETE
        self.journal.move(state, action, Status.FAILED, self.blame(state, diagnostics))
        return False

    def blame(self, state: ResourceState, diagnostics: list[Diagnostic]) -> Fault:
        """Record the causes at once, and show on the resource's parents and dependants what follows."""
        self.note_failure()
        blocked = tuple(self._spread(state))[:MAX_BLOCKED]
        shown = [
            self.journal.report(replace(diagnostic, blocked=blocked) if diagnostic.is_error else diagnostic)
            for diagnostic in diagnostics
        ]
        errors = [diagnostic for diagnostic in shown if diagnostic.is_error]
        state.role = FailureRole.THROUGH if all(error.output for error in errors) else FailureRole.CAUSE
        self.journal.touch(state)
        return status_reasons.fault_in(state, status_reasons.fault_of(errors[0]))

    def _spread(self, state: ResourceState) -> list[str]:
        """Mark what cannot start now, here and in every stack above, and return its addresses."""
        if state.id not in self._blocked:
            followers_of, marked = self._followers.get(state.stack.id, (_nobody, set()))
            for follower in _downstream(state, followers_of, marked):
                self.cast(follower, FailureRole.BLOCKED)
            named = islice(_downstream(state, followers_of, set()), MAX_BLOCKED)
            above = self._spread(owner) if (owner := state.stack.owner) else []
            self._blocked[state.id] = [str(follower.address) for follower in named] + above
            self.cast(state, FailureRole.THROUGH)
        return self._blocked[state.id]

    def cast(self, state: ResourceState, role: FailureRole) -> None:
        if state.role is FailureRole.NONE:
            state.role = role
            self.journal.touch(state)

    def fail_through(self, state: ResourceState, child: StackState) -> bool:
        """Mark a resource as failed because its child stack did."""
        self.cast(state, FailureRole.THROUGH if child.fault else FailureRole.BLOCKED)
        fault = child.fault and status_reasons.fault_in(state, child.fault)
        self.journal.move(
            state, state.action, Status.FAILED, fault, "" if fault else status_reasons.aborted(state.action)
        )
        return False

    def fail_after_build(self, state: ResourceState, child: StackState) -> bool:
        """Mark a child stack that was complete, and its resource, as failed if something in it has since."""
        if state.status is not Status.FAILED and state.role is FailureRole.THROUGH:
            self.finish(child, False)
            self.fail_through(state, child)
        return False

    def finish(self, stack: StackState, ok: bool, fault: Fault | None = None) -> bool:
        """End a stack's action. Its reason is that of the first of its resources to fail."""
        if not ok and fault is None:
            faulty = [resource for resource in stack.resources if resource.fault]
            failed = [
                resource for resource in faulty if resource.role in (FailureRole.CAUSE, FailureRole.THROUGH)
            ]
            failed = failed or (faulty if stack.action is Action.CHECK else [])
            fault = min(failed, key=lambda resource: resource.updated_at).fault if failed else None
        if stack is not self.root or self.operation.action is not Action.SIGNAL:
            self.journal.move(stack, stack.action, Status.COMPLETE if ok else Status.FAILED, fault)
        return ok


def _outcome_of(ask: Callable[[], object]) -> Future[object]:
    outcome: Future[object] = Future()
    try:
        outcome.set_result(ask())
    except Exception as error:
        outcome.set_exception(error)
    return outcome
