"""Stands between a run and its cloud, so that no create goes unrecorded.

A create whose answer never came, or whose worker died or stalled, can take effect after its resource has
made another object or been deleted. So an intent is committed before each one. It is closed by the commit
that stores the answer. Any other is left for `workers.orphans` to sweep up after.
"""

import threading
from collections.abc import Iterable
from concurrent.futures import Future
from datetime import timedelta
from functools import cache, partial
from typing import Any, cast
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone
from msgspec import Struct, field

from orchweb.cloud.protocol import (
    GENERATED_ID,
    Cloud,
    CloudError,
    CloudObject,
    Fields,
    ObjectKind,
    PassingError,
)
from orchweb.database import bulk, shared_threads
from orchweb.engine.apply.store import LeaseLostError
from orchweb.engine.state import Action, ResourceState
from orchweb.resources.nova.key_pair import KeyPair
from orchweb.stacks.models import Intent, Run, Stack
from orchweb.stacks.storage import transitions

FIRST_SWEEP = timedelta(minutes=1)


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
        return cast(Cloud, _WatchedCloud(cloud, _Gate(self._root.pk, lease), self._answers))

    def record(self, resources: Iterable[ResourceState]) -> None:
        """Note what each resource now holds. This is part of the commit that stores them."""
        in_cloud = {resource.id: resource for resource in resources if resource.resource_type.calls_cloud}
        if self._root.rehearse or not in_cloud:
            return
        closed, held_by = [], cache(_held_by)  # One resource may have many intents.
        for intent_id, resource_id, kept in self._root.intents.values_list("pk", "resource_id", "kept"):
            if resource := in_cloud.get(resource_id):
                held = held_by(resource)
                if self._answers.get(intent_id, "") in (None, *held):
                    closed.append(intent_id)
                elif held != kept:
                    Intent.objects.filter(pk=intent_id).update(kept=held)
        bulk.delete(Intent, "id", closed)


def _held_by(resource: ResourceState) -> list[str]:
    """The resource's own object, and every other that its stored state names, such as a server's ports."""
    deleting = resource.action is Action.DELETE and resource.deletion_policy != "Retain"
    if deleting and isinstance(resource.resource_type, KeyPair):
        return []  # A key pair's id is its name, so a late one has the same.
    named = GENERATED_ID.findall(repr((resource.data, resource.attributes)))
    return sorted({resource.physical_id, *named} - {""})


class _Batch(Struct):
    intents: list[dict[str, Any]] = field(default_factory=list)
    committed: Future[None] = field(default_factory=Future)


class _Gate:
    """Holds back a call that changes the cloud until the lease is checked and its intent is committed.

    The calls that arrive while one batch is being committed make up the next.
    """

    def __init__(self, root_id: UUID, lease: UUID | None) -> None:
        self._root_id, self._lease = root_id, lease
        self._next: _Batch | None = None
        self._is_committing = False
        self._lock = threading.Lock()

    def enter(self, *intents: dict[str, Any]) -> None:
        """Raises `LeaseLostError`, or what the database does."""
        with self._lock:
            batch = self._next = self._next or _Batch()
            batch.intents += intents
        self._start_next()
        batch.committed.result()

    def _start_next(self) -> None:
        """One commit at a time, so that a stack whose row is locked holds one of the shared threads alone."""
        with self._lock:
            if self._is_committing or self._next is None:
                return
            batch, self._next, self._is_committing = self._next, None, True
        commit = shared_threads.submit(partial(self._commit, batch.intents))
        commit.add_done_callback(partial(self._end, batch))

    def _end(self, batch: _Batch, commit: Future[None]) -> None:
        self._is_committing = False
        if error := commit.exception():
            batch.committed.set_exception(error)
        else:
            batch.committed.set_result(None)
        self._start_next()

    def _commit(self, intents: list[dict[str, Any]]) -> None:
        if not intents:
            return self._require_lease()
        with transaction.atomic():
            transitions.lock_run(self._root_id)
            self._require_lease()
            return bulk.insert(Intent, [intent | {"root_id": self._root_id} for intent in intents])

    def _require_lease(self) -> None:
        if not Run.objects.filter(pk=self._root_id, lease=self._lease).exists():
            raise LeaseLostError


class _WatchedCloud:
    """Reads pass straight through. A change is sent only while the lease holds."""

    def __init__(self, cloud: Cloud, gate: _Gate, answers: dict[UUID, str | None]) -> None:
        self._cloud, self._gate, self._answers = cloud, gate, answers

    def __getattr__(self, name: str) -> Any:
        if name in ("update", "delete", "act"):
            self._gate.enter()
        return getattr(self._cloud, name)

    def create(self, object_kind: ObjectKind, fields: Fields, token: str, **within: str) -> CloudObject:
        if not (owner := GENERATED_ID.match(token)):  # A plug-in's own token leads to no resource to ask.
            self._gate.enter()
            return self._cloud.create(object_kind, fields, token, **within)
        intent = {
            "id": (intent_id := uuid4()),
            "resource_id": UUID(owner[0]),
            "kind": str(object_kind),
            "token": token,
            "parent": within.get("parent", ""),
            "likeness": {name: fields[name] for name in object_kind.likeness if name in fields},
            "sweep_at": timezone.now() + FIRST_SWEEP,
        }
        self._gate.enter(intent)
        try:
            made = self._cloud.create(object_kind, fields, token, **within)
        except CloudError as error:
            if not isinstance(error, PassingError):
                self._answers[intent_id] = None
            raise
        self._answers[intent_id] = made["id"]
        return made
