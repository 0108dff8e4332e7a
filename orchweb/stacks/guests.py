"""The local cloud as the guest of its own servers: it runs their scripts and signals back."""

import threading
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import F

from orchweb import examples
from orchweb.cloud.local import Guest, Job, Outcome, ScriptPolicy
from orchweb.hot.values import reveal
from orchweb.stacks import transitions
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Run, SoftwareDeployment
from orchweb.stacks.operations.signals import post
from orchweb.stacks.queue import play_guest_soon

MOST_AT_ONCE = 8
"""Scripts hold a worker thread each, and must leave some for the engine."""

_playing: set[str] = set()
_guard = threading.Lock()


def script_policy() -> ScriptPolicy:
    return ScriptPolicy.from_environ(
        trusted=examples.scripts(), hidden=[settings.DATA_DIR], exposed=settings.EXPOSED
    )


def play(server_id: str) -> None:
    """Apply what a server has pending, in the order of the names. If all are busy, it is called for again."""
    with _guard:
        if server_id in _playing or len(_playing) >= MOST_AT_ONCE:
            return
        _playing.add(server_id)
    try:
        pending = SoftwareDeployment.objects.filter(server_id=server_id, awaits_guest=True)
        played = [
            _apply(deployment) for deployment in pending.select_related("config").order_by("config__name")
        ]
    finally:
        with _guard:
            _playing.discard(server_id)
    if any(played):
        call_for_pending()


def call_for_pending() -> None:
    with _guard:
        busy = set(_playing)
    pending = SoftwareDeployment.objects.filter(awaits_guest=True).exclude(server_id__in=busy)
    for server_id in pending.values_list("server_id", flat=True).distinct()[
        : max(MOST_AT_ONCE - len(busy), 0)
    ]:
        play_guest_soon(server_id)


def _apply(deployment: SoftwareDeployment) -> bool:
    """Return whether the deployment is done with, rather than being played elsewhere."""
    config, guest = deployment.config, Guest(local_cloud(deployment.project_id), script_policy())
    if not guest.owns(deployment.server_id):
        _record(deployment, note="This server is not on the simulated cloud, so it has to signal by itself.")
    elif config.group != "script":
        _record(
            deployment,
            note=f"The simulated cloud runs only the group script, and this config's is {config.group}.",
        )
    else:
        inputs = {item["name"]: item.get("value") for item in reveal(config.inputs)}
        outputs = [item["name"] for item in reveal(config.outputs)]
        guest.run(
            Job(str(config.pk), deployment.server_id, str(reveal(config.config)), inputs, outputs),
            partial(_deliver, deployment),
        )
    return not deployment.awaits_guest


@transaction.atomic
def _deliver(deployment: SoftwareDeployment, outcome: Outcome) -> None:
    assert deployment.root
    assert deployment.resource_id
    run = transitions.lock(deployment.root)
    if not _record(
        deployment, confinement=outcome.confinement, note=outcome.refusal or outcome.stopped or ""
    ):
        return
    if outcome.refusal:
        waiting = SoftwareDeployment.objects.filter(pk=deployment.pk, status="IN_PROGRESS")
        waiting.update(status="FAILED", status_reason=outcome.refusal)
        post(run, deployment.resource_id, nudge=True)
    else:
        extra = {"deploy_config_id": str(deployment.config_id), "deploy_stopped": outcome.stopped}
        post(run, deployment.resource_id, outcome.signal | extra)


def _record(deployment: SoftwareDeployment, **facts: str) -> bool:
    """False if the deployment has been deleted, or given another config, since it was read."""
    deployment.awaits_guest = False
    same = SoftwareDeployment.objects.filter(pk=deployment.pk, config_id=deployment.config_id)
    updated = same.update(awaits_guest=False, **facts)
    Run.objects.filter(pk=deployment.root_id).update(version=F("version") + 1)
    return bool(updated)
