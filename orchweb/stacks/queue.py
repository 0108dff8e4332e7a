"""The Celery application, and the messages that are sent through it.

A message carries only an id and says "look at this". The database holds the work itself, so a message
may be lost, repeated or late.
"""

from uuid import UUID

from celery import Celery
from django.db import transaction

app = Celery("orchweb", include=["orchweb.stacks.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")

ADVANCE = "orchweb.advance"
PLAY_GUEST = "orchweb.play_guest"
SWEEP_INTENT = "orchweb.sweep_intent"


def _send(task: str, argument: str) -> None:
    transaction.on_commit(lambda: app.send_task(task, [argument], ignore_result=True), robust=True)


def advance_soon(root_id: UUID) -> None:
    _send(ADVANCE, str(root_id))


def play_guest_soon(server_id: str) -> None:
    _send(PLAY_GUEST, server_id)


def sweep_intent_soon(resource_id: UUID) -> None:
    _send(SWEEP_INTENT, str(resource_id))
