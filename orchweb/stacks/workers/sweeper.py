"""Calls for whatever is due: timers, and work whose message or worker was lost. Every worker runs it."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from orchweb import logs
from orchweb.engine.state import Action
from orchweb.stacks.drift import schedule
from orchweb.stacks.models import Operation, Run
from orchweb.stacks.storage import transitions
from orchweb.stacks.workers import guests, orphans
from orchweb.stacks.workers.queue import advance_soon

logger = logging.getLogger(__name__)

CALL_AGAIN = timedelta(seconds=5)
"""A run that is only waiting its turn should not fill the queue with messages."""
MAX_CALLS = 500

swept = Signal()
"""Sent at the end of each sweep, for other apps to call for what is due of theirs."""


def sweep() -> None:
    _call_for_runs()
    guests.call_for_pending()
    orphans.call_for_due()
    schedule.call_for_due()
    swept.send(None)


def _call_for_runs() -> None:
    now = timezone.now()
    uncalled = Q(called_at=None) | Q(called_at__lt=F("wake_at")) | Q(called_at__lt=now - CALL_AGAIN)
    due = Run.objects.filter(Q(uncalled, lease=None, wake_at__lte=now) | Q(lease_expires_at__lt=now))
    if not due.exists():
        return
    with transaction.atomic():
        # A run that is locked is being written to, perhaps by a paused worker, and must hold up no other.
        ours = due.select_for_update(skip_locked=True).order_by("wake_at")[:MAX_CALLS]
        runs = Run.objects.filter(pk__in=(root_ids := list(ours.values_list("pk", flat=True))))
        revoke(runs)
        runs.update(called_at=now)
        for root_id in root_ids:
            advance_soon(root_id)


@transaction.atomic
def revoke(runs: QuerySet[Run]) -> None:
    """Take their leases from workers that are lost, and count that against each operation."""
    for run in runs.exclude(lease=None).select_related("stack"):
        with logs.about(stack_id=run.pk):
            logger.info("The worker %s has lost its lease.", run.worker)
        run.lease = run.lease_expires_at = None
        if run.operation_id:
            Operation.objects.filter(pk=run.operation_id).update(interruptions=F("interruptions") + 1)
        elif run.stack.deleted_at is None and run.stack.signals.exists():
            # The worker was lost just after the operation ended, before it saw to the waiting signals.
            transitions.begin(run, Action.SIGNAL, None)
        run.save()
