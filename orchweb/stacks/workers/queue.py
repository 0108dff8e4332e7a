"""The Celery application, and the messages that are sent through it.

A message carries only an id and says "look at this". The database holds the work itself, so a message
may be lost, repeated or late.
"""

import logging
import time
from functools import partial
from uuid import UUID

from celery import Celery
from django.db import transaction

from orchweb.stacks.fields import cipher

logger = logging.getLogger(__name__)

# Celery's fixup for Django would reconnect to the database for every task, and load every view at the start.
app = Celery("orchweb", include=["orchweb.stacks.workers.tasks"], fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()

ADVANCE = "orchweb.advance"
PLAY_GUEST = "orchweb.play_guest"
SWEEP_INTENT = "orchweb.sweep_intent"
CHECK = "orchweb.check"
PURGE = "orchweb.purge"

_QUIET_SECONDS = 2
_quiet_until = 0.0
"""After a failure nothing is sent for a moment, so that a dead broker holds up one caller and not all."""


def _publish(task: str, arguments: tuple[str, ...]) -> None:
    global _quiet_until
    if time.monotonic() >= _quiet_until:
        try:
            app.send_task(task, arguments, ignore_result=True)
        except Exception as error:  # Each broker's client has errors of its own.
            _quiet_until = time.monotonic() + _QUIET_SECONDS
            logger.warning("The broker took no message, so the work waits for a sweep: %s", error)


def send(task: str, *arguments: str) -> None:
    transaction.on_commit(partial(_publish, task, arguments))


def advance_soon(root_id: UUID) -> None:
    send(ADVANCE, str(root_id))


def play_guest_soon(server_id: str) -> None:
    """The id may be a hidden value, so it travels encrypted."""
    send(PLAY_GUEST, cipher().encrypt(server_id.encode()).decode())


def sweep_intent_soon(intent_id: UUID) -> None:
    send(SWEEP_INTENT, str(intent_id))


def check_soon(root_id: UUID) -> None:
    send(CHECK, str(root_id))


def purge_soon() -> None:
    send(PURGE)
