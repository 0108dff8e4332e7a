"""What follows when something goes wrong: a cancel, a rollback, a retry, or the repair of drift."""

from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.apply import transitions
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.compare import Course
from orchweb.engine.plan.model import Plan
from orchweb.engine.plan.planner import preview, preview_deletion
from orchweb.engine.plan.validate import validate
from orchweb.engine.refactoring import imports
from orchweb.engine.refactoring.moves import Shift, undoing
from orchweb.engine.state import Action, Status
from orchweb.stacks.models import Operation, Revision, Snapshot, Stack
from orchweb.stacks.operations.deleting import delete, plan_delete
from orchweb.stacks.operations.deploy import update
from orchweb.stacks.operations.errors import BusyError, UnsupportedError
from orchweb.stacks.operations.guard import changing, require_root, require_writer
from orchweb.stacks.operations.planning import Options, plan_update, require_updatable
from orchweb.stacks.operations.protection import require_confirmed, require_unprotected
from orchweb.stacks.operations.refactoring.moving import Mover
from orchweb.stacks.storage import rows
from orchweb.stacks.storage.transitions import StoredHistory, converging

_REPAIR = Options(repair=True, only_repair=True)


def _cancellable(root: Stack, operation: Operation | None, *, rollback: bool) -> Operation:
    if not (operation and root.in_progress and root.action in (Action.CREATE, Action.UPDATE)):
        raise UnsupportedError(f"Cancelling update when stack is {root.state} is not supported.")
    if rollback and operation.built:
        raise UnsupportedError(
            f"{root} is built, and is deleting what it replaced, so it is too late to roll back. "
            "The update can still be stopped."
        )
    return operation


def plan_rollback(actor: Membership, stack: Stack) -> Plan:
    """What cancelling the running operation with a rollback would do. Refuse whatever that would."""
    require_root(stack)
    undone = _cancellable(stack, stack.operation, rollback=True)
    if goal := transitions.goal_of_rollback(converging(stack), undone.pk):
        course = Course(undone.baseline, undoing=True)
        mover = Mover(stack, transitions.moves_back_to(goal, converging(stack)))
        imports.let_go(mover.state, undone.baseline)
        validation = validate(
            Revision.objects.get(pk=goal.blueprint_id).load(),
            settings.LIMITS,
            deploying=True,
            rehearsing=stack.rehearse,
            existing=mover.state,
            course=course,
            advises=False,
        )
        mover.finish(validation)
        plan = preview(validation, Action.ROLLBACK, undone.pk)
    else:
        imports.let_go(state := rows.load_state(stack.pk), undone.baseline)
        plan = preview_deletion(state, Action.ROLLBACK, undone.pk)
    require_unprotected(stack, plan)
    return plan


def cancel(actor: Membership, stack: Stack, *, rollback: bool, confirmed: str | None = None) -> None:
    require_writer(actor, stack)
    stack.refresh_from_db()
    if plan := plan_rollback(actor, stack) if rollback else None:
        require_confirmed(plan, confirmed)
    with changing(actor, stack) as run:
        operation = _cancellable(run.stack, run.operation, rollback=rollback)
        if plan and operation.pk != stack.operation_id:
            raise BusyError(f"Someone else has changed {stack} meanwhile.")
        audit.record(actor, audit.AuditAction.CHANGED_STACK, f"CANCEL {stack} ({stack.pk})")
        Operation.objects.filter(pk=operation.pk).update(cancelled_by=actor.user)
        transitions.cancel(StoredHistory(run, actor.user), rows.operation_of(operation), plan)


class _Repeat(NamedTuple):
    blueprint: Blueprint
    options: Options
    restores: Snapshot | None
    shifts: list[Shift]
    """The moves that a rollback has undone."""


def _to_repeat(stack: Stack) -> _Repeat | None:
    """None for a delete."""
    if not stack.can_retry or (attempt := stack.attempt) is None:
        raise UnsupportedError(f"There is nothing to retry: {stack} is {stack.state}.")
    failed = attempt.undoes or attempt
    if failed.action == Action.DELETE:
        return None
    is_unfinished = failed.status == Status.FAILED
    if failed.action == Action.ADOPT and is_unfinished:
        raise UnsupportedError(
            f"A retry would create what {stack} was meant to adopt. Abandon it, and adopt again."
        )
    if failed.action == Action.RESTORE and is_unfinished and failed.restores is None:
        raise UnsupportedError(f"The snapshot that {stack} was being restored to cannot be had any more.")
    shifts = undoing(rows.shifts_of(attempt.moves)) if attempt.undoes else []
    restores = failed.restores if is_unfinished else None
    imported = {f"/{path}": object_id for path, object_id in failed.imports.items()}
    options = Options(imports=imported, repair=failed.repairs, only_repair=failed.only_repairs)
    return _Repeat(failed.revision.load(), options, restores, shifts)


def plan_retry(actor: Membership, stack: Stack, give_up: Sequence[str] = ()) -> Plan:
    """Refuse whatever `retry` would."""
    if (repeated := _to_repeat(stack)) is None:
        return plan_delete(actor, stack, give_up)
    validation = plan_update(actor, stack, **repeated._asdict(), give_up=give_up)
    return preview(validation, Action.RESTORE if repeated.restores else Action.UPDATE)


def retry(
    actor: Membership, stack: Stack, *, confirmed: str | None = None, give_up: Sequence[str] = ()
) -> None:
    """Redo what failed or was blocked, and keep the rest. After a rollback, try what was rolled back."""
    if (repeated := _to_repeat(stack)) is None:
        return delete(actor, stack, confirmed=confirmed, give_up=give_up)
    return update(actor, stack, **repeated._asdict(), confirmed=confirmed, give_up=give_up, uploaded=())


def _to_repair(stack: Stack) -> Blueprint:
    """The stack's own files. They must have been applied in full, or a repair would do more than it says."""
    require_updatable(stack)
    if stack.in_progress:
        raise BusyError(f"Stack {stack} already has an action ({stack.action}) in progress.")
    attempt = stack.attempt
    if attempt is None or attempt.removes or (attempt.status == Status.FAILED and not attempt.only_repairs):
        raise UnsupportedError(
            f"{stack} is not built in full, so there is more to do than a repair. "
            "Retry it first, or deploy it with --repair."
        )
    assert stack.revision
    return stack.revision.load()


def plan_repair(actor: Membership, stack: Stack) -> Plan:
    """Refuse whatever `repair` would."""
    return preview(plan_update(actor, stack, _to_repair(stack), _REPAIR))


def repair(actor: Membership, stack: Stack, *, confirmed: str | None = None) -> None:
    """Put right what has drifted, by an update with the files and parameters that the stack has."""
    require_writer(actor, stack)
    blueprint, seen = _to_repair(stack), stack.operation_id
    update(actor, stack, blueprint, _REPAIR, after=seen, confirmed=confirmed, uploaded=())
