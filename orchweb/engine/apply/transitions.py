"""How an operation begins, ends and is rolled back. A root stack has one operation at a time."""

from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta
from itertools import takewhile
from typing import Any, Protocol
from uuid import UUID

from orchweb.engine.apply.operation import OperationState
from orchweb.engine.diagnose import unlocated
from orchweb.engine.plan.model import Plan
from orchweb.engine.refactoring.moves import Shift, undoing
from orchweb.engine.state import Action, Status
from orchweb.engine.status_reasons import stack_reason
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.resources.resource import now

DEFAULT_TIMEOUT_MINS = 60
_NOT_ROLLED_BACK = codes.NOT_ROLLED_BACK(
    "The update was not rolled back. It was built in full, and had already deleted some of what it replaced.",
    hint="Mend what stops the delete and retry, or give up on that resource.",
)


class History(Protocol):
    """The operations of one root stack, which nobody else may change meanwhile."""

    running: OperationState | None

    @property
    def timeout_mins(self) -> int | None: ...

    def add(self, operation: OperationState) -> None:
        """Give an operation its id, and have it worked on. Unless it is quiet, the stack is now its."""

    def save(self, operation: OperationState) -> None:
        """Keep the `status`, `reason`, `built` and `cancelled` of the operation that was last added."""

    def announce(self, action: Action, status: Status, reason: str) -> None:
        """Set the root's status, and log that."""

    def set_policies(self, policies: Mapping[UUID, str]) -> None: ...

    def report(self, operation: OperationState, diagnostic: Diagnostic) -> None: ...

    def converging(self) -> Iterable[OperationState]:
        """The operations whose action is `CONVERGING`, the latest first."""


def begin(
    history: History, action: Action, blueprint_id: int, plan: Plan | None = None, **options: Any
) -> OperationState:
    """Start an operation, which overtakes any that is running, and is held to its plan."""
    deadline = now() + timedelta(minutes=history.timeout_mins or DEFAULT_TIMEOUT_MINS)
    operation = OperationState(action, blueprint_id, deadline, **options)
    if plan:
        operation.spared, operation.changing, operation.policies = plan.spared, plan.changing, plan.policies
    if overtaken := history.running:
        operation.policies = {**_unapplied_policies(overtaken), **operation.policies}
        end(history, overtaken, Status.FAILED, f"Overtaken by a {action}")
    if action in (Action.UPDATE, Action.RESTORE):
        operation.baseline = baseline(history.converging())
    history.set_policies(operation.policies)
    history.add(operation)
    history.running = operation
    if not operation.is_quiet:
        history.announce(action, Status.IN_PROGRESS, stack_reason(action, Status.IN_PROGRESS))
    return operation


def _unapplied_policies(operation: OperationState) -> Mapping[UUID, str]:
    """Policies are set again as an operation starts, since a worker that it overtook may have undone them."""
    return {} if operation.started_at else operation.policies


def end(history: History, operation: OperationState, status: Status, reason: str) -> None:
    operation.status, operation.reason, history.running = status, reason, None
    history.save(operation)


def conclude(history: History, operation: OperationState, outcome: Status, reason: str) -> None:
    """End an operation whose run is over. A rollback begins at once, so no one sees the stack as failed."""
    has_failed = outcome is Status.FAILED or operation.cancelled
    if has_failed and not operation.irreversible:
        operation.built = False  # All can still be taken back.
    end(history, operation, Status.FAILED if has_failed else outcome, "" if operation.is_quiet else reason)
    if not has_failed or not operation.rollback or operation.cancelled:
        return
    if operation.irreversible:
        history.report(operation, unlocated(_NOT_ROLLED_BACK))
    else:  # Nobody confirms this rollback, so it is held to the plan of what it undoes.
        _roll_back(history, operation, operation.spared)


def cancel(history: History, operation: OperationState, rollback: Plan | None) -> None:
    """Without a rollback the stack fails at once, and what is already running is left to finish."""
    operation.cancelled, reason = True, stack_reason(operation.action, Status.FAILED)
    if rollback:  # With no event of a failure, at which `openstack stack cancel --wait` would give up.
        end(history, operation, Status.FAILED, reason)
        _roll_back(history, operation, rollback.spared)
    else:
        history.save(operation)
        history.announce(operation.action, Status.FAILED, reason)


def _roll_back(history: History, undone: OperationState, spared: Collection[UUID] | None) -> None:
    """What a stack has adopted is let go rather than deleted."""
    goal = goal_of_rollback(history.converging(), undone.id)
    begin(
        history,
        Action.ROLLBACK,
        (goal or undone).blueprint_id,
        undoes_id=undone.id,
        removes=goal is None,
        retain=undone.action is Action.ADOPT,
        baseline=undone.baseline,
        spared=spared,
        policies=_unapplied_policies(undone),
        moves=moves_back_to(goal, history.converging()),
    )


def moves_back_to(goal: OperationState | None, converging: Iterable[OperationState]) -> list[Shift]:
    """What undoes the moves of all the operations after the goal of a rollback."""
    later = list(takewhile(lambda operation: goal and operation.id > goal.id, converging))
    return undoing(shift for operation in reversed(later) for shift in operation.moves)


def baseline(converging: Iterable[OperationState]) -> int | None:
    """The id of the latest operation that completed, or that got too far to be undone."""
    return whole.id if (whole := _last_whole(converging)[0]) else None


def goal_of_rollback(converging: Iterable[OperationState], undone_id: int) -> OperationState | None:
    """The last operation that was applied in full, or else the one that was tried before the undone one.

    None if the stack held nothing, and is to be emptied.
    """
    whole, latest = _last_whole(operation for operation in converging if operation.id < undone_id)
    return whole or (None if latest is None or latest.removes else latest)


def _last_whole(converging: Iterable[OperationState]) -> tuple[OperationState | None, OperationState | None]:
    """The operation of the `baseline`, and the latest of all."""
    latest, undone = None, set()
    for operation in converging:
        latest, is_applied = latest or operation, operation.status is Status.COMPLETE or operation.built
        if is_applied and not operation.removes and operation.id not in undone:
            return operation, latest
        undone.add(operation.undoes_id)
    return None, latest
