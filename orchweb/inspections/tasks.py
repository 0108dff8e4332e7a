"""Keeps copies current: all those of a watched cloud, and others while they are in progress or on request."""

import threading
from functools import partial
from uuid import UUID

from django.utils import timezone

from orchweb.inspections import copies, watches
from orchweb.inspections.jobs import call_for, claim, if_free, reading_threads, watching_threads
from orchweb.inspections.models import Copy, Watch
from orchweb.inspections.operations import FOLLOW, connect
from orchweb.stacks.workers.queue import send
from orchweb.stacks.workers.tasks import task

DROP_UNWATCHED = "orchweb.drop_unwatched"
MAX_FAILURES = 8
"""The pause doubles with each, so that they span about a quarter of an hour."""
_dropping = threading.Semaphore()


def call_for_due(**signal: object) -> None:
    call_for(FOLLOW, Copy.objects.filter(watch=None, by_hand=True))
    for watch_id in Watch.objects.due().order_by("due_at").values_list("pk", flat=True):
        send(watches.TAKE_TURN, str(watch_id))
    if Copy.objects.abandoned().exists():
        send(DROP_UNWATCHED)


@task(watches.TAKE_TURN)
def watch_heat(watch_id: str) -> None:
    from orchweb.inspections.turns import take_turn  # slow to import

    if_free(watching_threads, partial(take_turn, int(watch_id)))


@task(DROP_UNWATCHED)
def drop_unwatched() -> None:
    if_free(_dropping, watches.drop_unwatched)


@task(FOLLOW)
def follow(root_id: str) -> None:
    if_free(reading_threads, partial(_follow, UUID(root_id)))


def _follow(root_id: UUID) -> None:
    from orchweb.heat.client import HeatError  # slow to import
    from orchweb.heat.inspection.fetch import has_changed, read

    start, row = timezone.now(), Copy.objects.filter(pk=root_id, watch=None)
    if (copy := claim(row.select_related("stack"))) is None:
        return
    try:
        heat = connect(copy.stack.project_id, copy.cloud, copy.access)
        if copy.failures or not copy.mark or has_changed(heat, copy.heat_name, copy.heat_id, copy.mark):
            copies.replace(copy, read(heat, f"{copy.heat_name}/{copy.heat_id}"))
    except HeatError as error:
        # Trying a refused password again could lock the account.
        gives_up = error.status is not None or copy.failures + 1 >= MAX_FAILURES
        pause = copies.LOOK_AGAIN * 2 ** (copy.failures + 1)
        copies.note_failure(copy, str(error), due_at=None if gives_up else timezone.now() + pause)
    else:  # A stack that is slow to read is read less often.
        end = timezone.now()
        row.exclude(due_at=None).update(due_at=end + max(copies.LOOK_AGAIN, 2 * (end - start)))
