"""How an operation begins and ends. Callers hold the lock on the stack's `Run`, and save it."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from orchweb import logs
from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.database.compiled import compiled
from orchweb.engine import wording
from orchweb.engine.state import Action, Status
from orchweb.stacks.models import Event, Operation, Revision, Run, Stack
from orchweb.stacks.queue import advance_soon

logger = logging.getLogger(__name__)

DEFAULT_TIMEOUT_MINS = 60
CONVERGING = (Action.CREATE, Action.UPDATE, Action.ADOPT, Action.ROLLBACK, Action.RESTORE)


@compiled
def _locked(root_id: UUID) -> QuerySet[Run, tuple[UUID]]:
    return Run.objects.select_for_update().filter(pk=root_id).values_list("pk")


@compiled
def _run_of(root_id: UUID) -> QuerySet[Run]:
    return Run.objects.select_related("stack", "operation").filter(pk=root_id)


def lock_run(root_id: UUID) -> None:
    """Read afterwards: a query that had itself waited would join other rows as they were before the wait."""
    if connection.features.has_select_for_update:
        _locked(root_id)


def lock(stack: Stack) -> Run:
    """Lock a stack's root, and read the root afresh as `run.stack`."""
    lock_run(stack.root_id)
    [run] = _run_of(stack.root_id)
    return run


def begin(
    run: Run, action: Action, user: User | None, revision: Revision | None = None, **options: Any
) -> Operation:
    """Start an operation, which overtakes any that is running."""
    stack, now = run.stack, timezone.now()
    revision_id = revision.pk if revision else stack.revision_id
    assert revision_id
    if run.operation:
        end(run, Status.FAILED, f"Overtaken by a {action}")
    operation = run.operation = stack.operations.create(
        action=action,
        status=Status.IN_PROGRESS,
        revision_id=revision_id,
        user=user,
        deadline=now + timedelta(minutes=stack.timeout_mins or DEFAULT_TIMEOUT_MINS),
        **options,
    )
    _log(operation)
    if user:
        actor = Membership(user=user, project_id=stack.project_id)
        audit.record(actor, audit.Deed.CHANGED_STACK, f"{action} {stack} ({stack.pk})")
    if not operation.is_quiet:
        stack.operation, stack.revision_id, stack.acted_in = operation, operation.revision_id, operation.pk
        announce(stack, action, Status.IN_PROGRESS)
    wake(run)
    return operation


def wake(run: Run) -> None:
    run.wake_at, run.version = timezone.now(), run.version + 1
    advance_soon(run.pk)


def announce(stack: Stack, action: Action, status: Status, reason: str = "") -> None:
    """Set and save a root stack's status, from outside a run."""
    stack.action, stack.status, stack.reason = action, status, reason or wording.stack_reason(action, status)
    stack.updated_at = timezone.now()
    stack.save()
    stack.events.create(
        root=stack,
        operation=stack.operation,
        action=action,
        status=status,
        reason=stack.reason,
        name=stack.name,
        type=Event.STACK_TYPE,
        physical_id=str(stack.pk),
    )


def end(run: Run, status: Status, reason: str) -> None:
    operation = run.operation
    assert operation
    operation.status, operation.reason, operation.ended_at = status, reason, timezone.now()
    operation.save(update_fields=["status", "reason", "ended_at"])
    run.operation = run.wake_at = None
    _log(operation)


def _log(operation: Operation) -> None:
    with logs.about(stack_id=operation.stack_id, operation_id=operation.pk):
        logger.info("The operation is %s.", operation.state)


def roll_back(run: Run, undone: Operation, user: User | None) -> Operation:
    """Go back to the last revision that was applied in full, or else to the one that was tried before.

    Only a stack that held nothing is emptied, and what it adopted is then let go rather than deleted.
    """
    earlier = run.stack.operations.filter(action__in=CONVERGING, pk__lt=undone.pk)
    goal = earlier.filter(status=Status.COMPLETE, removes=False).last() or earlier.last()
    return begin(
        run,
        Action.ROLLBACK,
        user,
        goal.revision if goal else None,
        undoes=undone,
        removes=goal is None or goal.removes,
        retain=undone.action == Action.ADOPT,
    )
