"""Calls to Heat as work in the database: a row has a `due_at`, and a worker claims it by moving that on."""

import threading
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.conf import settings
from django.db.models import Model, QuerySet
from django.utils import timezone

from orchweb.stacks.workers.queue import send

Row = TypeVar("Row", bound=Model)
LEASE = timedelta(minutes=5)
"""If a job takes longer than this, its worker is taken to be lost."""

# Heats that do not answer must leave half of the threads to our own stacks.
watching_threads = threading.Semaphore(settings.WORKER_THREADS // 4)
reading_threads = threading.Semaphore(settings.WORKER_THREADS // 4)


def call_for(task_name: str, rows: QuerySet[Row]) -> None:
    """Send the key of each row that is due."""
    for key in rows.filter(due_at__lte=timezone.now()).values_list("pk", flat=True):
        send(task_name, str(key))


def claim(row: QuerySet[Row], lease: timedelta = LEASE) -> Row | None:
    """None if the row is not due, as when another worker has it, or is gone."""
    now = timezone.now()
    return row.first() if row.filter(due_at__lte=now).update(due_at=now + lease) else None


def if_free(places: threading.Semaphore, work: Callable[[], None]) -> None:
    """Work that finds no place is called for again by a sweep."""
    if places.acquire(blocking=False):
        try:
            work()
        finally:
            places.release()
