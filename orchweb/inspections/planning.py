"""Has a worker read the stack behind a copy afresh, so that no plan or take-over waits for Heat.

The first request orders the reading, and is sent again until it is there. So the files and the secrets that a
request holds are never stored.
"""

import logging
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.database import OUTAGES
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.model import CheckedPlan
from orchweb.heat.inspection.reading import Reading
from orchweb.inspections.jobs import call_for, claim, if_free, reading_threads
from orchweb.inspections.models import FreshReading
from orchweb.inspections.operations import connect, our_fault, readable_copy
from orchweb.stacks.models import Stack, Worker
from orchweb.stacks.operations import InvalidError, UnsupportedError
from orchweb.stacks.workers.queue import send
from orchweb.stacks.workers.tasks import task

logger = logging.getLogger(__name__)

READ = "orchweb.read_afresh"
FRESH_FOR = timedelta(seconds=30)


class StillReadingError(Exception):
    """Ask again in a moment."""


def fresh_reading(actor: Membership, stack: Stack, *, in_full: bool) -> Reading:
    with transaction.atomic():
        copy = readable_copy(actor, stack)
        forget_unclaimed()
        row, is_new = FreshReading.objects.get_or_create(member=actor, copy=copy, in_full=in_full)
        if is_new:
            send(READ, str(row.pk))
        elif row.due_at is None:
            row.delete()
    if row.problem:
        raise InvalidError(row.problem)
    if row.due_at is None:
        return Reading.from_json(row.reading)
    if not Worker.any_alive():
        raise UnsupportedError("No worker is running, so Heat cannot be read.")
    raise StillReadingError


def plan_update(reading: Reading, wanted: Blueprint) -> CheckedPlan:
    from orchweb.heat.client import HeatError  # slow to import
    from orchweb.heat.plan.update import plan_in_heat

    try:
        return plan_in_heat(reading, wanted, settings.LIMITS)
    except HeatError as error:
        raise InvalidError(str(error)) from None


def forget_unclaimed(**signal: object) -> None:
    FreshReading.objects.filter(read_at__lt=timezone.now() - FRESH_FOR).delete()


def call_for_readings(**signal: object) -> None:
    call_for(READ, FreshReading.objects.all())


@task(READ)
def read_afresh(row_id: str) -> None:
    if_free(reading_threads, partial(_read, int(row_id)))


def _read(row_id: int) -> None:
    from orchweb.heat.client import HeatError  # slow to import
    from orchweb.heat.inspection.fetch import read_exactly
    from orchweb.heat.takeover.holding import read_for_take_over

    rows = FreshReading.objects.filter(pk=row_id)
    if (row := claim(rows)) is None:
        return
    copy, reading, problem = row.copy, {}, ""
    try:
        heat = connect(row.member.project_id, copy.cloud, copy.access, is_patient=True)
        source = heat, f"{copy.heat_name}/{copy.heat_id}"
        reading = (
            read_for_take_over(*source, settings.LIMITS) if row.in_full else read_exactly(*source)
        ).to_json()
    except HeatError as error:
        problem = str(error)
    except OUTAGES:
        raise
    except Exception as error:
        logger.exception("A reading broke down.")
        problem = our_fault(error)
    rows.update(due_at=None, read_at=timezone.now(), reading=reading, problem=problem)
