"""The Celery tasks."""

import logging
from uuid import UUID

from django.conf import settings
from django.db import OperationalError

from orchweb.engine.execute import execute
from orchweb.engine.store import LeaseLostError, Services
from orchweb.stacks import guests, intents, rows
from orchweb.stacks.addresses import poll_access, signal_url
from orchweb.stacks.clouds import cloud_of, stage_of
from orchweb.stacks.queue import ADVANCE, PLAY_GUEST, SWEEP_INTENT, app
from orchweb.stacks.store import LeasedStore

logger = logging.getLogger(__name__)


@app.task(name=ADVANCE)
def advance(root_id: str) -> None:
    """Take a root stack's operation as far as it can go for now."""
    if (store := LeasedStore.claim(UUID(root_id))) is None:
        return
    stage = stage_of(store.run.stack)
    services = Services(
        store,
        stage or cloud_of(store.run.stack),
        settings.LIMITS,
        signal_url,
        poll_access,
        settings.GRACE_SECONDS,
        assume=stage.assume if stage else None,
    )
    try:
        wake_at = None
        try:
            with store.renewed():
                assignment, root = rows.assignment_of(store.operation), rows.load_state(store.root_id)
                wake_at = execute(assignment, root, store.run.secrets, services)
            if stage and root.deleted_at:
                stage.clear()
        except (LeaseLostError, OperationalError):
            raise  # The work is sound. It is taken up again, from the last commit, when the lease lapses.
        except Exception as error:
            logger.exception("The operation on stack %s broke down.", root_id)
            store.give_up(error)
        store.release(wake_at)
    except LeaseLostError:
        logger.warning("Another worker has taken over stack %s.", root_id)


@app.task(name=PLAY_GUEST)
def play_guest(server_id: str) -> None:
    guests.play(server_id)


@app.task(name=SWEEP_INTENT)
def sweep_intent(resource_id: str) -> None:
    intents.sweep(UUID(resource_id))
