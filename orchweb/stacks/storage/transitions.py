"""How an operation begins and ends. Callers hold the lock on the stack's `Run`, and save it."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Q
from django.utils import timezone

from orchweb import logs
from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.database import bulk
from orchweb.engine import status_reasons
from orchweb.engine.plan.model import Plan
from orchweb.engine.state import Action, Status
from orchweb.stacks.models import Event, Operation, Resource, Revision, Run, Stack
from orchweb.stacks.workers.queue import advance_soon

logger = logging.getLogger(__name__)

DEFAULT_TIMEOUT_MINS = 60
CONVERGING = (Action.CREATE, Action.UPDATE, Action.ADOPT, Action.ROLLBACK, Action.RESTORE)


def lock_run(root_id: UUID) -> None:
    """Read afterwards: a query that had itself waited would join other rows as they were before the wait."""
    if connection.features.has_select_for_update:
        list(Run.objects.select_for_update().filter(pk=root_id).values_list("pk"))


def lock(stack: Stack) -> Run:
    """Lock a stack's root, and read the root afresh as `run.stack`."""
    lock_run(stack.root_id)
    return Run.objects.select_related("stack", "operation").get(pk=stack.root_id)


def begin(
    run: Run,
    action: Action,
    user: User | None,
    revision: Revision | None = None,
    plan: Plan | None = None,
    **options: Any,
) -> Operation:
    """Start an operation, which overtakes any that is running, and is held to its plan."""
    stack, now = run.stack, timezone.now()
    revision_id = revision.pk if revision else stack.revision_id
    assert revision_id
    planned = {str(key): policy for key, policy in plan.policies.items()} if plan else {}
    policies = options.pop("policies", planned)
    if overtaken := run.operation:
        policies = ({} if overtaken.started_at else overtaken.policies) | policies
        end(run, Status.FAILED, f"Overtaken by a {action}")
    if plan:
        options |= {name: sorted(map(str, getattr(plan, name))) for name in ("spared", "changing")}
    if action in (Action.UPDATE, Action.RESTORE):
        options["baseline"] = getattr(last_whole(stack), "pk", None)
    store_policies(policies)
    operation = run.operation = stack.operations.create(
        action=action,
        status=Status.IN_PROGRESS,
        revision_id=revision_id,
        user=user,
        deadline=now + timedelta(minutes=stack.timeout_mins or DEFAULT_TIMEOUT_MINS),
        policies=policies,
        **options,
    )
    _log(operation)
    if user:
        actor = Membership(user=user, project_id=stack.project_id)
        audit.record(actor, audit.AuditAction.CHANGED_STACK, f"{action} {stack} ({stack.pk})")
    if not operation.is_quiet:
        stack.operation, stack.revision_id, stack.acted_in = operation, operation.revision_id, operation.pk
        announce(stack, action, Status.IN_PROGRESS)
    wake(run)
    return operation


def store_policies(policies: dict[str, str]) -> None:
    """Once at acceptance, and again at the start, since a worker that was overtaken may have undone it."""
    for policy in set(policies.values()):
        for batch in bulk.batches(
            [key for key, one in policies.items() if one == policy], bulk.MAX_PARAMETERS
        ):
            Resource.objects.filter(pk__in=batch).exclude(deletion_policy=policy).update(
                deletion_policy=policy
            )


def wake(run: Run) -> None:
    run.wake_at, run.version = timezone.now(), run.version + 1
    advance_soon(run.pk)


def announce(stack: Stack, action: Action, status: Status, reason: str = "") -> None:
    """Set and save a root stack's status, from outside a run."""
    stack.action, stack.status, stack.reason = (
        action,
        status,
        reason or status_reasons.stack_reason(action, status),
    )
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
    operation.spared, operation.changing = None, []
    operation.save(update_fields=["status", "reason", "ended_at", "spared", "changing"])
    run.operation = run.wake_at = None
    _log(operation)


def _log(operation: Operation) -> None:
    with logs.about(stack_id=operation.stack_id, operation_id=operation.pk):
        logger.info("The operation is %s.", operation.state)


def last_whole(stack: Stack, before: Operation | None = None) -> Operation | None:
    """The last operation that completed, or that got too far to be undone."""
    whole = stack.operations.filter(
        Q(status=Status.COMPLETE) | Q(built=True), action__in=CONVERGING, removes=False
    )
    undone = stack.operations.exclude(undoes=None).values("undoes")
    return (whole.filter(pk__lt=before.pk) if before else whole).exclude(pk__in=undone).last()


def goal_of_rollback(stack: Stack, undone: Operation) -> Operation | None:
    """The last operation that was applied in full, or else the one that was tried before.

    None if the stack held nothing, and is to be emptied.
    """
    earlier = stack.operations.filter(action__in=CONVERGING, pk__lt=undone.pk)
    goal = last_whole(stack, undone) or earlier.last()
    return None if goal is None or goal.removes else goal


def roll_back(run: Run, undone: Operation, user: User | None, spared: list[str] | None) -> Operation:
    """What a stack has adopted is let go rather than deleted."""
    goal = goal_of_rollback(run.stack, undone)
    return begin(
        run,
        Action.ROLLBACK,
        user,
        goal.revision if goal else None,
        undoes=undone,
        removes=goal is None,
        retain=undone.action == Action.ADOPT,
        baseline=undone.baseline,
        spared=spared,
        **({} if undone.started_at else {"policies": undone.policies}),
    )
