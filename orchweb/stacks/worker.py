"""A Celery worker inside the server's own process, and the sweeper that goes with it."""

import logging
import os
import socket
import threading
import time

from django.db import connection
from django.utils import timezone

from orchweb.cloud.local import stop_scripts
from orchweb.stacks import guests, intents
from orchweb.stacks.models import LOCAL, Run, Worker
from orchweb.stacks.models.runs import HEARTBEAT
from orchweb.stacks.queue import advance_soon, app

logger = logging.getLogger(__name__)

THREADS = 16
SWEEP_SECONDS = 1.0


def sweep() -> None:
    """Call for whatever is due: timers, and work whose message or worker was lost."""
    for root_id in Run.objects.due().values_list("pk", flat=True):
        advance_soon(root_id)
    guests.call_for_pending()
    intents.call_for_due()


class EmbeddedWorker:
    def __init__(self) -> None:
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._stopping = threading.Event()
        self._last_beat = -HEARTBEAT.total_seconds()

    def start(self, *, alone: bool = False) -> None:
        """If it is `alone`, no other process works on this database, so any lease is a dead one's."""
        guests.script_policy()  # A bad setting should stop the start, not the first script.
        if alone:
            # A real cloud may still be acting on the dead one's last calls, so those leases are waited out.
            dead = Run.objects.exclude(lease=None).filter(stack__cloud=LOCAL)
            dead.update(lease=None, lease_expires_at=None)
            Worker.objects.all().delete()
        self._beat()
        controller = app.WorkController(
            pool_cls="threads",
            concurrency=THREADS,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        threading.Thread(target=controller.start, name="worker", daemon=True).start()
        threading.Thread(target=self._sweep_until_stopped, name="sweeper", daemon=True).start()

    def stop(self) -> None:
        """Runs are left as they are, for the next worker to go on from their last commit."""
        self._stopping.set()
        stop_scripts()
        Worker.objects.filter(pk=self._name).delete()

    def _beat(self) -> None:
        if time.monotonic() - self._last_beat >= HEARTBEAT.total_seconds():
            Worker.objects.update_or_create(name=self._name, defaults={"seen_at": timezone.now()})
            self._last_beat = time.monotonic()

    def _sweep_until_stopped(self) -> None:
        while not self._stopping.wait(SWEEP_SECONDS):
            try:
                self._beat()
                sweep()
            except Exception:
                logger.exception("The sweep failed, and will be tried again.")
                connection.close()
