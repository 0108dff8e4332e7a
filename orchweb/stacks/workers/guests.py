"""The local cloud as the guest of its own servers: it runs their scripts and signals back."""

import os
import random
import threading
import time
from functools import partial
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import close_old_connections, transaction
from django.db.models import Count

from orchweb import examples
from orchweb.cloud.local.guest import Guest
from orchweb.cloud.local.hook import Job, Outcome
from orchweb.cloud.local.policy import ScriptPolicy
from orchweb.database import OUTAGES
from orchweb.hot.values import reveal
from orchweb.stacks import pickup
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Run, SoftwareDeployment
from orchweb.stacks.operations.signals import post
from orchweb.stacks.storage import transitions
from orchweb.stacks.workers.activity import activity
from orchweb.stacks.workers.queue import play_guest_soon

_playing: dict[str, UUID | None] = {}
"""The servers whose scripts this process is running, and the root stack of each."""
_guard = threading.Lock()


def script_policy() -> ScriptPolicy:
    """A server that is exposed to other machines runs no scripts unless it is told to."""
    home = [Path(name)] if (name := os.environ.get("HOME")) else []
    return ScriptPolicy(
        settings.SCRIPT_LIMITS,
        allow_unconfined=settings.ALLOW_UNCONFINED_SCRIPTS,
        trusted=frozenset(examples.scripts()),
        hidden=(settings.DATA_DIR, *home),
        enabled=not settings.EXPOSED if settings.RUN_SCRIPTS is None else settings.RUN_SCRIPTS,
    )


def _has_room(playing: dict[str, UUID | None], root_id: UUID | None) -> bool:
    """Scripts hold a thread each. They leave some for the engine, and one stack's leave some for others'."""
    threads: int = settings.WORKER_THREADS
    return len(playing) < threads * 3 // 4 and list(playing.values()).count(root_id) < threads // 2


def play(server_id: str) -> None:
    """Apply what a server has pending, in the order of the names. With no room, a sweep tries again."""
    pending = SoftwareDeployment.objects.filter(server_id=server_id, awaits_guest=True)
    if not (deployments := sorted(pending.select_related("config", "root"), key=lambda row: row.config.rank)):
        return
    with _guard:
        if server_id in _playing or not _has_room(_playing, deployments[0].root_id):
            return
        _playing[server_id] = deployments[0].root_id
    try:
        done = all(not activity.ending.is_set() and _apply(deployment) for deployment in deployments)
    finally:
        with _guard:
            del _playing[server_id]
    if done:
        call_for_pending()


def call_for_pending() -> None:
    """In no fixed order, since the first in any order may be running on other workers.

    This follows every server's scripts, so it reads only as many servers as it could start.
    """
    pending = SoftwareDeployment.objects.filter(awaits_guest=True)
    random.shuffle(root_ids := list(pending.values_list("root", flat=True).distinct()))
    with _guard:
        planned = dict(_playing)
    for root_id in (root_id for root_id in root_ids if _has_room(planned, root_id)):
        servers = pending.filter(root=root_id).values_list("server_id").annotate(Count("pk"))
        for server_id, _ in servers.order_by("?")[: settings.WORKER_THREADS]:
            if server_id not in planned and _has_room(planned, root_id):
                planned[server_id] = root_id
                play_guest_soon(server_id)


def _apply(deployment: SoftwareDeployment) -> bool:
    """Return whether the deployment is done with, rather than being played elsewhere."""
    config, guest = deployment.config, Guest(local_cloud(deployment.project_id), script_policy())
    if not guest.owns(deployment.server_id):
        _record(deployment, note=pickup.note_for_agent(deployment))
    elif reveal(config.group) != "script":
        _record(deployment, note=pickup.unhooked_group(config.group))
    else:
        parts = reveal([config.config, config.inputs, config.outputs])
        job = Job.of_config(config.pk, deployment.server_id, *parts)
        guest.run(job, partial(_deliver_with_retries, deployment))
    return not deployment.awaits_guest


def _deliver_with_retries(deployment: SoftwareDeployment, outcome: Outcome) -> None:
    """The outcome is stored nowhere else, and is worth holding on to while the database restarts."""
    deadline = time.monotonic() + 10 * settings.LEASE_SECONDS
    while True:
        try:
            close_old_connections()
            return _deliver(deployment, outcome)
        except OUTAGES:
            if time.monotonic() > deadline or activity.ending.wait(0.5):
                raise


@transaction.atomic
def _deliver(deployment: SoftwareDeployment, outcome: Outcome) -> None:
    assert deployment.root
    assert deployment.resource_id
    run = transitions.lock(deployment.root)
    note = outcome.refusal or outcome.stopped or pickup.note_for_simulation(deployment)
    if not _record(deployment, confinement=outcome.confinement, note=note):
        return
    if outcome.refusal:
        waiting = SoftwareDeployment.objects.filter(pk=deployment.pk, status="IN_PROGRESS")
        waiting.update(status="FAILED", status_reason=outcome.refusal)
        post(run, deployment.resource_id, nudge=True)
    else:
        post(run, deployment.resource_id, outcome.answer_to(deployment.config_id))


def _record(deployment: SoftwareDeployment, **facts: str) -> bool:
    """False if the deployment has been deleted, answered or given another config since it was read."""
    deployment.awaits_guest = False
    same = SoftwareDeployment.objects.filter(pk=deployment.pk, config_id=deployment.config_id)
    updated = same.filter(awaits_guest=True).update(awaits_guest=False, **facts)
    Run.objects.note_change(deployment.root_id)
    return bool(updated)
