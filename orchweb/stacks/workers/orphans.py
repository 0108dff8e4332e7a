"""Deletes what the creates behind open intents made, unless a resource took it as its own."""

import logging
from datetime import timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from orchweb import logs
from orchweb.cloud.protocol import Cloud, CloudError, Fields, ObjectKind
from orchweb.engine.state import HIDDEN_ID, Status
from orchweb.hot.values import MASK, Secret
from orchweb.resources import cinder, nova
from orchweb.resources.catalogue import stored_kind
from orchweb.resources.nova.key_pair import KeyPair
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import LOCAL, CloudAccount, Intent, Resource
from orchweb.stacks.storage.intents import FIRST_SWEEP
from orchweb.stacks.workers.queue import sweep_intent_soon

logger = logging.getLogger(__name__)

WATCHED_FOR = timedelta(days=1)


def call_for_due() -> None:
    """Each intent is swept at doubling intervals, on the call of whichever sweeper comes first."""
    now = timezone.now()
    intents = Intent.objects.filter(sweep_at__lte=now)
    for key, due, created_at in intents.values_list("pk", "sweep_at", "created_at"):
        later = now + min(max(now - created_at, FIRST_SWEEP), WATCHED_FOR)
        if Intent.objects.filter(pk=key, sweep_at=due).update(sweep_at=later):
            sweep_intent_soon(key)


def sweep(intent_id: UUID) -> None:
    if (intent := Intent.objects.select_related("root").filter(pk=intent_id).first()) is None:
        return
    with logs.about(stack_id=intent.root_id):
        try:
            done = _sweep(intent, cloud_of(intent.root))
        except CloudAccount.DoesNotExist:
            done = True
        except CloudError as error:
            logger.warning("Could not sweep up after a late create: %s", error)
            done = False
    if done and timezone.now() - intent.created_at > WATCHED_FOR:
        intent.delete()


def _sweep(intent: Intent, cloud: Cloud) -> bool:
    """False if it is too soon to tell."""
    # In this order: whatever a resource took of what was found, it has said so by the time that it rests.
    kind, within = stored_kind(intent.kind), {"parent": intent.parent} if intent.parent else {}
    found = _made_by(intent, cloud, kind)
    if _is_undecided(intent):
        return False
    if (kept := Intent.objects.filter(pk=intent.pk).values_list("kept", flat=True).first()) is None:
        return True
    for orphan in set(found) - set(kept):
        if kind != nova.KEY_PAIR or not _is_claimed(orphan, intent):
            logger.warning("Deleting the %s that a late call made, with the token %s.", kind, intent.token)
            cloud.delete(kind, orphan, **within)
    return True


def _made_by(intent: Intent, cloud: Cloud, kind: ObjectKind) -> list[str]:
    if kind.likeness:
        named = cloud.objects(kind, name=intent.likeness["name"])
        return [found["id"] for found in named if _likeness(kind, found) == _likeness(kind, intent.likeness)]
    labelled = cloud.labelled(kind, intent.token, intent.parent)
    if kind == cinder.VOLUME_BACKUP:  # One backup is meant to outlive its resource.
        good = [backup for backup in labelled if (cloud.get(kind, backup) or {}).get("status") == "available"]
        return [backup for backup in labelled if good and backup != good[0]]
    return labelled


def _likeness(kind: ObjectKind, fields: Fields) -> list[str]:
    return [fields.get(name, "").strip() for name in kind.likeness]


def _is_undecided(intent: Intent) -> bool:
    """The resource's own next step will take up or remove what it finds."""
    working = Q(status=Status.IN_PROGRESS, root__run__operation__isnull=False)
    return Resource.objects.filter(working | Q(physical_id=""), pk=intent.resource_id).exists()


def _is_claimed(name: str, intent: Intent) -> bool:
    """A later stack may have made, or be making, a key pair of the same name from the same key."""
    pairs = Resource.objects.filter(kind=KeyPair.name)
    if intent.root.cloud == LOCAL:
        pairs = pairs.filter(root__project_id=intent.root.project_id)
    hidden = pairs.filter(physical_id=MASK).values_list("data", flat=True)
    return pairs.filter(Q(physical_id=name) | Q(physical_id="", status=Status.IN_PROGRESS)).exists() or any(
        data.get(HIDDEN_ID) == Secret(name) for data in hidden
    )
