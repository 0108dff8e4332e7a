"""Stores how operations begin and end. Callers hold the lock on the stack's `Run`, and save it."""

import logging
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection
from django.dispatch import Signal
from django.utils import timezone

from orchweb import logs
from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.database import bulk
from orchweb.engine.apply import transitions
from orchweb.engine.apply.operation import CONVERGING, OperationState
from orchweb.engine.plan.model import Plan
from orchweb.engine.state import Action, Status
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.stacks.models import Cause, Event, Operation, Resource, Run, Stack
from orchweb.stacks.storage import rows
from orchweb.stacks.workers.queue import advance_soon

logger = logging.getLogger(__name__)

_PAGE = 5

operation_ended = Signal()
"""Sent with an `operation` that a root's status was about, within the transaction that ends it."""


def lock_run(root_id: UUID) -> None:
    """Read afterwards: a query that had itself waited would join other rows as they were before the wait."""
    if connection.features.has_select_for_update:
        list(Run.objects.select_for_update().filter(pk=root_id).values_list("pk"))


def lock(stack: Stack) -> Run:
    """Lock a stack's root, and read the root afresh as `run.stack`."""
    lock_run(stack.root_id)
    return Run.objects.select_related("stack", "operation").get(pk=stack.root_id)


def begin(run: Run, action: Action, user: User | None, plan: Plan | None = None, **options: Any) -> Operation:
    """Start an operation on the stack's present revision. `options` are fields of `OperationState`."""
    assert run.stack.revision_id
    transitions.begin(StoredHistory(run, user), action, run.stack.revision_id, plan, **options)
    assert run.operation
    return run.operation


def wake(run: Run) -> None:
    run.wake_at, run.version = timezone.now(), run.version + 1
    advance_soon(run.pk)


def converging(stack: Stack) -> Iterator[OperationState]:
    """The latest first. A few are read at a time, since the first is usually the one that is wanted."""
    operations = stack.operations.filter(action__in=CONVERGING).order_by("-pk")
    for start in count(0, _PAGE):
        yield from map(rows.operation_of, page := operations[start : start + _PAGE])
        if len(page) < _PAGE:
            return


def set_policies(policies: Mapping[UUID, str]) -> None:
    for policy in set(policies.values()):
        ids = [resource_id for resource_id, planned in policies.items() if planned == policy]
        for batch in bulk.batches(ids, bulk.MAX_PARAMETERS):
            outdated = Resource.objects.filter(pk__in=batch).exclude(deletion_policy=policy)
            outdated.update(deletion_policy=policy)


class StoredHistory:
    """The engine's `History`. `user` is whoever begins an operation through it."""

    def __init__(self, run: Run, user: User | None = None) -> None:
        self._run, self._user = run, user
        self.running = rows.operation_of(run.operation) if run.operation else None

    @property
    def timeout_mins(self) -> int | None:
        return self._run.stack.timeout_mins

    def add(self, operation: OperationState) -> None:
        stack = self._run.stack
        row = self._run.operation = stack.operations.create(**rows.of_operation(operation), user=self._user)
        operation.id, self._run.pending_moves = row.pk, self._run.pending_moves + row.moves
        _log(row)
        if self._user:
            actor = Membership(user=self._user, project_id=stack.project_id)
            audit.record(actor, audit.AuditAction.CHANGED_STACK, f"{operation.action} {stack} ({stack.pk})")
        if not operation.is_quiet:
            stack.operation, stack.revision_id, stack.acted_in = row, row.revision_id, row.pk
        wake(self._run)

    def save(self, operation: OperationState) -> None:
        row = self._run.operation
        assert row
        changed = {name: getattr(operation, name) for name in ("status", "reason", "built", "cancelled")}
        if has_ended := operation.status is not Status.IN_PROGRESS:
            changed |= {"ended_at": timezone.now(), "spared": None, "changing": []}
        vars(row).update(changed)
        row.save(update_fields=changed)
        if has_ended:
            self._run.operation = self._run.wake_at = None
            _log(row)
            if not operation.is_quiet:
                operation_ended.send(None, operation=row)
        else:
            wake(self._run)

    def announce(self, action: Action, status: Status, reason: str) -> None:
        stack = self._run.stack
        stack.action, stack.status, stack.reason, stack.updated_at = action, status, reason, timezone.now()
        stack.save()
        about = {"name": stack.name, "type": Event.STACK_TYPE, "physical_id": str(stack.pk)}
        stack.events.create(
            root=stack, operation=stack.operation, action=action, status=status, reason=reason, **about
        )

    set_policies = staticmethod(set_policies)

    def report(self, operation: OperationState, diagnostic: Diagnostic) -> None:
        Cause.of(Operation(pk=operation.id, stack=self._run.stack), diagnostic).save()

    def converging(self) -> Iterator[OperationState]:
        return converging(self._run.stack)


def _log(operation: Operation) -> None:
    with logs.about(stack_id=operation.stack_id, operation_id=operation.pk):
        logger.info("The operation is %s.", operation.state)
