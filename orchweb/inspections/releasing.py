"""The worker's side of a release that was asked for in the dashboard or the API."""

from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from orchweb.heat.inspection.reading import text
from orchweb.inspections.takeovers import end_release, holder_of, note_progress, reach
from orchweb.inspections.tasks import if_free, reading_threads
from orchweb.stacks.models import HeatOwner
from orchweb.stacks.reports import secrets_of
from orchweb.stacks.storage import transitions
from orchweb.stacks.workers.queue import send
from orchweb.stacks.workers.tasks import task

RELEASE = "orchweb.release_in_heat"
PAUSE = timedelta(seconds=2)
LEASE = timedelta(minutes=10)
"""If a step takes longer than this, its worker is taken to be lost, and another takes the step again."""


def call_for_releases(**signal: object) -> None:
    for root_id in HeatOwner.objects.filter(due_at__lte=timezone.now()).values_list("pk", flat=True):
        send(RELEASE, str(root_id))


@task(RELEASE)
def take_step(root_id: str) -> None:
    if_free(reading_threads, partial(_step, UUID(root_id)))


def _step(root_id: UUID) -> None:
    from orchweb.heat.client import HeatError  # slow to import
    from orchweb.heat.takeover.release import Release

    start, row = timezone.now(), HeatOwner.objects.filter(pk=root_id)
    if not row.filter(due_at__lte=start).update(due_at=start + LEASE):
        return
    if (owner := row.select_related("stack").first()) is None:
        return

    def note_deleting(is_deleting: bool) -> None:
        row.update(is_deleting=is_deleting)

    try:
        release = Release(reach(owner), holder_of(owner), settings.LIMITS, note_deleting, owner.tried)
        awaited = release.step()
    except HeatError as error:  # Heat quotes hidden values, and readers see the problem.
        note_progress(owner, due_at=None, awaited="", problem=text(secrets_of(owner.stack).mask(str(error))))
        return
    if awaited:
        note_progress(owner, due_at=timezone.now() + PAUSE, awaited=awaited, tried=release.tried)
        return
    with transaction.atomic():
        end_release(run := transitions.lock(owner.stack))
        run.save()
