"""What was done to a stack, and what came of it."""

from collections.abc import Collection, Iterable
from copy import deepcopy
from typing import ClassVar
from uuid import uuid4

from django.db import models
from django.utils import timezone

from orchweb.cloud.protocol import ObjectKind
from orchweb.heat.export import entries_in
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.values import Value
from orchweb.resources import glance
from orchweb.resources.catalogue import stored_kind
from orchweb.resources.resource import SAVED
from orchweb.stacks.fields import EncryptedField
from orchweb.stacks.models.stacks import Operation, Stack, Stateful


class Event(Stateful):
    """A change of status. Those of a stack itself have no `resource_id`."""

    uuid = models.UUIDField(default=uuid4, db_index=True)
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="events")
    root = models.ForeignKey(Stack, models.CASCADE, related_name="all_events")
    operation = models.ForeignKey(Operation, models.CASCADE, null=True, related_name="events")
    resource_id = models.UUIDField(null=True, db_index=True, help_text="It outlives the resource.")
    name = models.CharField(max_length=255)
    address = models.TextField(blank=True)
    type = models.TextField()
    physical_id = models.TextField(blank=True)
    time = models.DateTimeField(default=timezone.now)

    STACK_TYPE = "OS::Heat::Stack"

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.name} {self.state}"


class CauseManager(models.Manager["Cause"]):
    def first_errors(self, operation_ids: Iterable[int]) -> "models.QuerySet[Cause]":
        """The first error of each operation."""
        errors = self.filter(operation__in=operation_ids, severity=Severity.ERROR).order_by()
        return self.filter(
            pk__in=errors.values("operation_id").annotate(first=models.Min("pk")).values("first")
        )


class Cause(models.Model):
    """One occurrence of an error or a warning, already masked. Reports group like ones."""

    root = models.ForeignKey(Stack, models.CASCADE, related_name="causes")
    operation = models.ForeignKey(Operation, models.CASCADE, related_name="causes")
    severity = models.CharField(max_length=16)
    code = models.CharField(max_length=64)
    details = EncryptedField()

    objects: ClassVar[CauseManager] = CauseManager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.code

    @classmethod
    def of(cls, operation: Operation, diagnostic: Diagnostic) -> "Cause":
        return cls(
            root_id=operation.stack_id,
            operation=operation,
            severity=diagnostic.severity,
            code=diagnostic.code,
            details=diagnostic.to_json(),
        )

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic.from_json(self.details)


class Snapshot(models.Model):
    """A point to restore a stack to. The status and the files are those of its operation."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="snapshots")
    operation = models.OneToOneField(Operation, models.CASCADE, related_name="snapshot")
    name = models.CharField(max_length=255, blank=True)
    data = EncryptedField(default=dict, help_text="The stack in Heat's export format.")
    saved = models.JSONField(
        default=dict, help_text="By resource path: the kind and id of the cloud object that keeps its data."
    )

    class Meta:
        ordering = ["operation_id"]

    def __str__(self) -> str:
        return self.name or str(self.id)

    @property
    def copies(self) -> list[tuple[ObjectKind, str]]:
        return [(stored_kind(copy["kind"]), copy["id"]) for copy in self.saved.values() if copy["id"]]

    def contents(self, lost: Collection[str] = ()) -> dict[str, dict[str, Value]]:
        """What a restore goes back to. `lost` are the ids of the copies that the cloud no longer has."""
        copies = {path: {SAVED: copy} for path, copy in self.saved.items() if copy["id"] not in lost}
        return {path: entry["resource_data"] | copies.get(path, {}) for path, entry in entries_in(self.data)}

    @property
    def export(self) -> dict[str, Value]:
        """`data`, with the ids of the copies where Heat gives them."""
        exported: dict[str, Value] = deepcopy(self.data)
        for path, entry in entries_in(exported):
            if (copy := self.saved.get(path)) and copy["id"]:
                key = "snapshot_image_id" if copy["kind"] == glance.IMAGE else "backup_id"
                entry["resource_data"][key] = copy["id"]
        return exported
