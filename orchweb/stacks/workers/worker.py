"""A Celery worker on threads, and the sweeper that goes with it. Both may run in the server's process."""

import logging
import threading
import time
from contextlib import suppress

from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone

from orchweb.cloud.local.guest import stop_scripts
from orchweb.database import OUTAGES
from orchweb.stacks.models import LOCAL, Run, Worker
from orchweb.stacks.models.runs import HEARTBEAT
from orchweb.stacks.workers import sweeper
from orchweb.stacks.workers.activity import activity
from orchweb.stacks.workers.queue import app, purge_soon

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
PURGE_SECONDS = 3600
FIRST_PURGE_SECONDS = 300
LAST_WORDS_SECONDS = 2
"""How long a script that has been killed gets to say so."""


class EmbeddedWorker:
    def __init__(self) -> None:
        self.name = Worker.own_name()
        self._next_beat, self._next_purge = 0.0, time.monotonic() + FIRST_PURGE_SECONDS
        self._sweeper = threading.Thread(target=self._sweep_until_stopped, name="sweeper", daemon=True)

    def start(self, *, alone: bool = False) -> None:
        """With `alone`, no other process works on this database, so any lease is a dead worker's."""
        activity.ending.clear()
        if alone:
            # A real cloud may still be acting on the dead one's last calls, so those leases are waited out.
            sweeper.revoke(Run.objects.filter(stack__cloud=LOCAL))
            Worker.objects.all().delete()
        self._beat()
        self._consume()
        self._sweeper.start()

    def stop(self) -> None:
        """Take no more work, let cloud calls, scripts and deliveries end, and hand each run on.

        What is not done in time, or by a second signal, is left as a crash would leave it.
        """
        activity.ending.set()
        with suppress(KeyboardInterrupt):
            activity.wait_until_idle(settings.STOP_SECONDS)
        with suppress(KeyboardInterrupt, *OUTAGES):
            stop_scripts()
            activity.wait_until_idle(LAST_WORDS_SECONDS)
            self._sweeper.join(LAST_WORDS_SECONDS)
            close_old_connections()
            Worker.objects.filter(pk=self.name).delete()

    def _consume(self) -> None:
        controller = app.WorkController(
            pool_cls="threads",
            concurrency=settings.WORKER_THREADS,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        self._consumer = threading.Thread(target=controller.start, name="worker", daemon=True)
        self._consumer.start()

    def _beat(self) -> None:
        if time.monotonic() >= self._next_beat:
            Worker.objects.bulk_create(
                [Worker(name=self.name, seen_at=timezone.now())],
                update_conflicts=True,
                unique_fields=["name"],
                update_fields=["seen_at"],
            )
            self._next_beat = time.monotonic() + HEARTBEAT.total_seconds()

    def _sweep_until_stopped(self) -> None:
        while not activity.ending.wait(SWEEP_SECONDS):
            try:
                self._tend()
            except OUTAGES as error:
                logger.warning("The database is out of service: %s", error)
            except Exception:
                logger.exception("The sweep failed, and will be tried again.")
            close_old_connections()

    def _tend(self) -> None:
        # Celery reconnects by itself, but gives up at an error it does not know.
        if not self._consumer.is_alive():
            logger.warning("The consumer of messages has stopped, and is being started again.")
            self._consume()
        self._beat()
        sweeper.sweep()
        if time.monotonic() >= self._next_purge:
            self._next_purge = time.monotonic() + PURGE_SECONDS
            purge_soon()
