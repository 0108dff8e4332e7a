"""How work on a root stack is handed out."""

import os
import socket
from datetime import timedelta
from typing import ClassVar, Self
from uuid import UUID, uuid4

from django.db import models
from django.utils import timezone

from orchweb.hot.secrets import Secrets
from orchweb.stacks.fields import EncryptedField
from orchweb.stacks.models.stacks import Operation, Stack

HEARTBEAT = timedelta(seconds=5)


class RunQuerySet(models.QuerySet["Run"]):
    def unleased(self) -> Self:
        return self.filter(models.Q(lease_expires_at=None) | models.Q(lease_expires_at__lt=timezone.now()))

    def due(self) -> Self:
        return self.unleased().filter(wake_at__lte=timezone.now())

    def note_change(self, root_id: UUID | None) -> None:
        """Have the pages that show a stack made again. This locks its run."""
        self.filter(pk=root_id).update(version=models.F("version") + 1)


class Run(models.Model):
    """Each root stack has a run. Whoever changes anything under that root locks this row first."""

    stack = models.OneToOneField(Stack, models.CASCADE, primary_key=True, related_name="run")
    operation = models.ForeignKey(
        Operation, models.SET_NULL, null=True, related_name="+", help_text="The one to work on."
    )
    wake_at = models.DateTimeField(null=True, db_index=True, help_text="When a worker is next needed.")
    called_at = models.DateTimeField(null=True, help_text="When a sweeper last sent a message for it.")
    lease = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True, db_index=True)
    worker = models.TextField(blank=True, help_text="The last to take the lease.")
    version = models.BigIntegerField(default=0, help_text="Rises with every change under the root.")
    pending_moves = models.JSONField(default=list, help_text="Of operations that no worker has started.")
    known_secrets = EncryptedField(default=dict)

    objects: ClassVar = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Run of {self.stack_id}"

    @property
    def secrets(self) -> Secrets:
        return Secrets.from_json(self.known_secrets)

    def secrets_in(self, revision_id: int | None) -> Secrets:
        """An edit moves lines, so a recent revision has its own places masked, and not those of all."""
        own = self.known_secrets.get("recent", {}).get(str(revision_id))
        return self.secrets if own is None else Secrets.from_json(self.known_secrets | {"spans": own})

    def learn(self, secrets: Secrets, revision_id: int | None = None) -> None:
        """With a `revision_id`, `secrets` has every place of that revision."""
        known, recent = self.secrets, self.known_secrets.get("recent", {})
        if revision_id:
            recent = recent | {str(revision_id): secrets.to_json()["spans"]}
        self.known_secrets = (known | secrets).to_json() | {"recent": dict(list(recent.items())[-3:])}


class Signal(models.Model):
    """An inbox. Only the holder of the lease acts on a signal, and removes it in the same commit."""

    root = models.ForeignKey(Stack, models.CASCADE, related_name="signals")
    resource_id = models.UUIDField()
    payload = EncryptedField(default=None)
    nudge = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Signal to {self.resource_id}"


class Intent(models.Model):
    """A create that was sent to a cloud, and that may yet make an object which nothing knows of."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    root = models.ForeignKey(Stack, models.CASCADE, related_name="intents")
    resource_id = models.UUIDField(db_index=True, help_text="It outlives the resource.")
    kind = models.CharField(max_length=64)
    token = models.TextField()
    parent = EncryptedField(default="")
    likeness = EncryptedField(
        default=dict, help_text="For a kind that bears no token: the fields that tell it."
    )
    kept = EncryptedField(default=list, help_text="The ids that the resource holds on to.")
    created_at = models.DateTimeField(default=timezone.now)
    sweep_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Intent of {self.resource_id}"


class Worker(models.Model):
    name = models.CharField(primary_key=True, max_length=255)
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def own_name() -> str:
        return f"{socket.gethostname()}:{os.getpid()}"

    @classmethod
    def living(cls) -> "models.QuerySet[Worker]":
        return cls.objects.filter(seen_at__gt=timezone.now() - 3 * HEARTBEAT)

    @classmethod
    def any_alive(cls) -> bool:
        return cls.living().exists()
