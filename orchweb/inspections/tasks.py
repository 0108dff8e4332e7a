"""Follows the copies of stacks that are in progress."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from orchweb.inspections.models import Copy
from orchweb.stacks.workers.queue import send
from orchweb.stacks.workers.tasks import task

FOLLOW = "orchweb.follow_copy"
LEASE = timedelta(minutes=5)
"""If a refresh takes longer than this, its worker is taken to be lost."""
MAX_FAILURES = 8
"""The pause doubles with each, so that they span about a quarter of an hour."""


def call_for_due(**signal: object) -> None:
    for root_id in Copy.objects.filter(due_at__lte=timezone.now()).values_list("pk", flat=True):
        send(FOLLOW, str(root_id))


@task(FOLLOW)
def follow(root_id: str) -> None:
    from orchweb.heat.client import HeatError  # slow to import
    from orchweb.heat.inspection.fetch import has_changed
    from orchweb.inspections.operations import LOOK_AGAIN, connect, note_failure, read_again

    start, row = timezone.now(), Copy.objects.filter(pk=UUID(root_id))
    if not row.filter(due_at__lte=start).update(due_at=start + LEASE):
        return
    if (copy := row.select_related("stack").first()) is None:
        return
    try:
        heat = connect(copy.stack.project_id, copy.cloud, copy.access)
        if copy.failures or has_changed(heat, copy.heat_name, copy.heat_id, copy.mark):
            read_again(copy, heat)
    except HeatError as error:
        # Trying a refused password again could lock the account.
        gives_up = error.status is not None or copy.failures + 1 >= MAX_FAILURES
        pause = LOOK_AGAIN * 2 ** (copy.failures + 1)
        note_failure(copy, str(error), due_at=None if gives_up else timezone.now() + pause)
    else:  # A stack that is slow to read is read less often.
        end = timezone.now()
        row.exclude(due_at=None).update(due_at=end + max(LOOK_AGAIN, 2 * (end - start)))
