"""The worker's side of a release that was asked for in the dashboard or the API."""

from datetime import timedelta
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from orchweb.heat.inspection.reading import text
from orchweb.inspections.jobs import call_for, claim, if_free, reading_threads
from orchweb.inspections.takeovers import end_release, holder_of, note_progress, reach
from orchweb.stacks.models import HeatOwner
from orchweb.stacks.reports import secrets_of
from orchweb.stacks.storage import transitions
from orchweb.stacks.workers.tasks import task

RELEASE = "orchweb.release_in_heat"
PAUSE = timedelta(seconds=2)
LEASE = timedelta(minutes=10)
"""If a step takes longer than this, its worker is taken to be lost, and another takes the step again."""


def call_for_releases(**signal: object) -> None:
    call_for(RELEASE, HeatOwner.objects.all())


@task(RELEASE)
def take_step(root_id: str) -> None:
    if_free(reading_threads, partial(_step, UUID(root_id)))


def _step(root_id: UUID) -> None:
    from orchweb.heat.client import HeatError  # slow to import
    from orchweb.heat.takeover.release import Release

    row = HeatOwner.objects.filter(pk=root_id)
    if (owner := claim(row.select_related("stack"), LEASE)) is None:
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
