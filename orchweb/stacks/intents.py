"""Stands between a run and its cloud, so that no create goes unrecorded.

A create whose answer never came, or whose worker died or stalled, can take effect after its resource has
made another object or been deleted. So an intent is committed before each one. It is closed by the commit
that stores the answer. Any other is left for `strays` to sweep up after.
"""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any, cast
from uuid import UUID

from django.db import close_old_connections, transaction
from django.utils import timezone

from orchweb.cloud.protocol import UNLABELLED, Cloud, CloudError, CloudObject, Fields, Kind, PassingError
from orchweb.engine.state import Action, ResourceState
from orchweb.engine.store import LeaseLostError
from orchweb.resources.nova.key_pair import KeyPair
from orchweb.stacks.models import Intent, Run, Stack

FIRST_SWEEP = timedelta(minutes=1)
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_clerks = ThreadPoolExecutor(2, "intents")
"""They query for the threads that call clouds, which are too many to have a connection each."""


def _through_clerk(query: Callable[[], object]) -> None:
    def attend() -> None:
        close_old_connections()
        query()

    _clerks.submit(attend).result()


class Intents:
    """Opens and closes intents for one holder of a lease."""

    def __init__(self, root: Stack) -> None:
        self._root = root
        self._answers: dict[UUID, str | None] = {}
        """For each intent, the id of the object that it made. None if the cloud refused."""

    def watching(self, cloud: Cloud, lease: UUID | None) -> Cloud:
        """The cloud as the run is to use it. A rehearsal needs no watch: its whole cloud goes with it."""
        if self._root.rehearse:
            return cloud
        return cast(Cloud, _Watched(cloud, self._root.pk, lease, self._answers))

    def record(self, resources: Iterable[ResourceState]) -> None:
        """Note what each resource now holds. This is part of the commit that stores them."""
        in_cloud = {resource.id: resource for resource in resources if resource.kind.calls_cloud}
        if self._root.rehearse or not in_cloud:
            return
        closed = []
        for intent in Intent.objects.filter(root=self._root).only("resource_id", "kept"):
            if resource := in_cloud.get(intent.resource_id):
                held = _held_by(resource)
                if self._answers.get(intent.pk, "") in (None, *held):
                    closed.append(intent.pk)
                elif (kept := "\n".join(held)) != intent.kept:
                    Intent.objects.filter(pk=intent.pk).update(kept=kept)
        if closed:
            Intent.objects.filter(pk__in=closed).delete()


def _held_by(resource: ResourceState) -> list[str]:
    """Its own object, and every other that its stored state names, such as a server's ports."""
    deleting = resource.action is Action.DELETE and resource.deletion_policy != "Retain"
    if deleting and isinstance(resource.kind, KeyPair):  # Its id is its name, so a late one has the same.
        return []
    named = _ID.findall(repr((resource.data, resource.attributes)))
    return sorted({resource.physical_id, *named} - {""})


class _Watched:
    """Reads pass straight through. A change is sent only while the lease holds."""

    def __init__(
        self, cloud: Cloud, root_id: UUID, lease: UUID | None, answers: dict[UUID, str | None]
    ) -> None:
        self._cloud, self._root_id, self._lease, self._answers = cloud, root_id, lease, answers

    def __getattr__(self, name: str) -> Any:
        if name in ("update", "delete", "act"):
            _through_clerk(self._require_lease)
        return getattr(self._cloud, name)

    def _require_lease(self, *, lock: bool = False) -> None:
        runs = Run.objects.select_for_update() if lock else Run.objects.all()
        if not runs.filter(pk=self._root_id, lease=self._lease).exists():
            raise LeaseLostError

    def create(self, kind: Kind, fields: Fields, token: str, **within: str) -> CloudObject:
        if not (owner := _ID.match(token)):  # A plug-in's own token leads to no resource to ask.
            return self._cloud.create(kind, fields, token, **within)
        likeness = {name: fields[name] for name in ("name", "public_key") if name in fields}
        intent = Intent(
            root_id=self._root_id,
            resource_id=UUID(owner[0]),
            kind=kind,
            token=token,
            likeness=likeness if kind in UNLABELLED else {},
            sweep_at=timezone.now() + FIRST_SWEEP,
            **within,
        )

        @transaction.atomic
        def commit_intent() -> None:
            self._require_lease(lock=True)
            intent.save(force_insert=True)

        _through_clerk(commit_intent)
        try:
            made = self._cloud.create(kind, fields, token, **within)
        except CloudError as error:
            if not isinstance(error, PassingError):
                self._answers[intent.pk] = None
            raise
        self._answers[intent.pk] = made["id"]
        return made
