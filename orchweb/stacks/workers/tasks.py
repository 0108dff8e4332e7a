"""The Celery tasks."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial, wraps
from uuid import UUID

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import close_old_connections

from orchweb import logs
from orchweb.database import OUTAGES
from orchweb.engine.apply.execute import execute
from orchweb.engine.apply.store import LeaseLostError, Services
from orchweb.engine.state import Action
from orchweb.hot.secrets import Secrets
from orchweb.stacks import pickup
from orchweb.stacks.clouds import cloud_of, rehearsal_cloud
from orchweb.stacks.drift import schedule
from orchweb.stacks.drift.reading import owned
from orchweb.stacks.fields import cipher
from orchweb.stacks.guest_access import poll_access, signal_url
from orchweb.stacks.models import LOCAL
from orchweb.stacks.storage import parsed_files, retention
from orchweb.stacks.storage.store import LeasedStore
from orchweb.stacks.workers import guests, orphans
from orchweb.stacks.workers.activity import activity
from orchweb.stacks.workers.queue import ADVANCE, CHECK, PLAY_GUEST, PURGE, SWEEP_INTENT, app

logger = logging.getLogger(__name__)

MAX_INTERRUPTIONS = 25
"""An operation that has lost this many workers is probably what kills them."""


def task(name: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A task that is dropped, or that the database fails, is called for again by a sweeper."""

    def register(work: Callable[..., None]) -> Callable[..., None]:
        @wraps(work)
        def attend(*arguments: str) -> None:
            with activity.working():
                if activity.ending.is_set():
                    return
                close_old_connections()
                try:
                    work(*arguments)
                except OUTAGES as error:
                    logger.warning("The database failed %s, which will be tried again: %s", name, error)

        return app.task(name=name, typing=False)(attend)

    return register


@task(ADVANCE)
def advance(root_id: str) -> None:
    """Take a root stack's operation as far as it can go for now."""
    if (store := LeasedStore.claim(UUID(root_id))) is None:
        return
    secrets = store.run.secrets_in(store.operation.revision_id)
    with logs.about(secrets.mask, stack_id=root_id, operation_id=store.operation.pk):
        try:
            store.release(_work_on(store, secrets))
        except LeaseLostError:
            logger.warning("Another worker has taken the stack over.")


def _work_on(store: LeasedStore, secrets: Secrets) -> datetime | None:
    if (lost := store.operation.interruptions) >= MAX_INTERRUPTIONS:
        store.give_up(
            f"The operation was given up, having lost its worker {lost} times. It may need more memory."
        )
        return None
    try:
        with store.renewed():
            return _execute(store, secrets)
    except (LeaseLostError, *OUTAGES):
        raise  # The work is sound. It is taken up again, from the last commit, when the lease lapses.
    except Exception as error:
        logger.exception("The operation broke down.")
        store.give_up(f"orchweb went wrong, with {type(error).__name__}. The server's log has the details.")
        return None


def _execute(store: LeasedStore, secrets: Secrets) -> datetime | None:
    stage = rehearsal_cloud(store.run.stack)
    services = Services(
        store,
        stage or store.intents.watching(cloud_of(store.run.stack), store.run.lease),
        settings.LIMITS,
        signal_url,
        poll_access,
        settings.GRACE_SECONDS,
        settings.CLOUD_CALLS,
        # Staying on for a signal saves a replay, but only while no other stack may want the thread.
        linger_seconds=1 if activity.busy <= settings.WORKER_THREADS // 2 else 0.05,
        assume=stage.assume if stage else None,
        on_real_cloud=store.run.stack.cloud != LOCAL,
        owned=partial(owned, store.run.stack),
        must_leave=activity.ending.is_set,
        outages=OUTAGES,
    )
    operation, row, root = store.state, store.operation, store.load()
    operation.protected = row.stack.protected
    operation.snapshot = row.restores.contents() if row.restores else None
    if operation.action is Action.DELETE and operation.removes and not operation.retain:
        operation.copies = row.stack.snapshot_copies
    blueprint, bundle = parsed_files.take(row) or (row.revision.load(), None)
    wake_at = execute(operation, blueprint, root, secrets, services, bundle)
    if stage and root.deleted_at:
        stage.clear()
    if wake_at is None and operation.action in (Action.UPDATE, Action.ROLLBACK, Action.DELETE):
        pickup.mark_deserted(row.stack)
    return wake_at


@task(PLAY_GUEST)
def play_guest(encrypted_id: str) -> None:
    try:
        server_id = cipher().decrypt(encrypted_id).decode()
    except InvalidToken:  # The id was sent under another key. The next sweep calls again.
        return
    guests.play(server_id)


@task(SWEEP_INTENT)
def sweep_intent(intent_id: str) -> None:
    orphans.sweep(UUID(intent_id))


@task(CHECK)
def check(root_id: str) -> None:
    with logs.about(stack_id=root_id):
        schedule.check(UUID(root_id))


@task(PURGE)
def purge() -> None:
    retention.purge()
