"""Sweeps up after creates that land late.

A create whose answer never came, or whose worker died or stalled, can take effect after its resource has
made another object or been deleted. So an intent is committed before each create, and stays open unless
the worker that opened it is answered at the first try.
"""

import logging
from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from orchweb.cloud.protocol import UNLABELLED, CloudError, Kind
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.resources.clouds.objects import ObjectType
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import CloudAccount, Intent, Resource, Stack
from orchweb.stacks.queue import sweep_intent_soon

logger = logging.getLogger(__name__)

FIRST_SWEEP = timedelta(minutes=1)
WATCHED_FOR = timedelta(days=1)
_UNWATCHED = {*UNLABELLED, Kind.POOL_MEMBER}  # A pool refuses a second like member, and takes them with it.


class Intents:
    """Opens and closes intents for one holder of a lease, inside its commits."""

    def __init__(self, root: Stack) -> None:
        self._root = root
        self._first_tries: set[UUID] = set()

    def record(self, resources: Iterable[ResourceState]) -> None:
        if self._root.rehearse:  # Its whole cloud goes when it is deleted.
            return
        watched = {
            resource: resource.kind.kind
            for resource in resources
            if isinstance(resource.kind, ObjectType)
            and resource.kind.kind not in _UNWATCHED
            and not resource.untried
        }
        ids = [resource.id for resource in watched]
        known = set(Intent.objects.filter(pk__in=ids).values_list("pk", flat=True))
        opened, answered, sweep_at = [], [], timezone.now() + FIRST_SWEEP
        for resource, kind in watched.items():
            first_try = resource.id in self._first_tries
            if resource.physical_id or resource.waiting_for or resource.status is not Status.IN_PROGRESS:
                self._first_tries.discard(resource.id)
            if resource.physical_id and first_try:
                answered.append(resource.id)
            elif resource.physical_id and resource.id in known:
                Intent.objects.filter(pk=resource.id).update(kept=resource.physical_id)
            elif not resource.physical_id and resource.action is Action.CREATE and resource.id not in known:
                self._first_tries.add(resource.id)
                opened.append(Intent(resource_id=resource.id, root=self._root, kind=kind, sweep_at=sweep_at))
        Intent.objects.bulk_create(opened)
        if answered:
            Intent.objects.filter(pk__in=answered).delete()


def call_for_due() -> None:
    now = timezone.now()
    for intent in Intent.objects.filter(sweep_at__lte=now):
        later = now + max(now - intent.created_at, FIRST_SWEEP)
        Intent.objects.filter(pk=intent.pk).update(sweep_at=later)
        sweep_intent_soon(intent.pk)


def sweep(resource_id: UUID) -> None:
    """Delete whatever bears a resource's token, but for the object that the resource took as its own."""
    # In this order: a resource that was gone by then had already said what it kept.
    undecided = Resource.objects.filter(pk=resource_id, physical_id="").exists()
    intent = Intent.objects.select_related("root").filter(pk=resource_id).first()
    if intent is None or undecided:  # The resource's own next step will take up or remove what it finds.
        return
    kind = Kind(intent.kind)
    try:
        cloud = cloud_of(intent.root)
        for stray in set(cloud.labelled(kind, str(resource_id))) - {intent.kept}:
            logger.warning(
                "Deleting the %s %s, which a late call made for stack %s.", kind, stray, intent.root_id
            )
            cloud.delete(kind, stray)
    except (CloudError, CloudAccount.DoesNotExist) as error:
        logger.warning("Could not sweep up after stack %s: %s", intent.root_id, error)
    if timezone.now() - intent.created_at > WATCHED_FOR:
        intent.delete()
