from django.db import models
from django.utils import timezone

from orchweb.engine.blueprint.model import Blueprint
from orchweb.stacks.fields import EncryptedField
from orchweb.stacks.models import Stack


class Copy(models.Model):
    """What it takes to read a stack again. The stack itself is in ordinary rows, with an `origin`."""

    stack = models.OneToOneField(Stack, models.CASCADE, primary_key=True, related_name="copy")
    heat_name = models.TextField()
    heat_id = models.TextField()
    cloud = models.CharField(
        max_length=64, blank=True, help_text="The project's cloud that it is read through."
    )
    access = EncryptedField(default=dict, help_text="Otherwise, the fields of a `heat.access.Access`.")
    checkout = EncryptedField(default=dict, help_text="The user's `files`, `template` and `environments`.")
    mark = models.TextField(blank=True, help_text="See `heat.inspection.reading.Reading.mark`.")
    read_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(
        null=True, db_index=True, help_text="When to look again, while it is followed."
    )
    failures = models.PositiveIntegerField(default=0, help_text="How many looks in a row have failed.")
    problem = models.TextField(blank=True, help_text="Why the last one did.")

    def __str__(self) -> str:
        return self.heat_name

    @property
    def can_refresh(self) -> bool:
        return bool(self.cloud or self.access)

    @property
    def plan(self) -> Blueprint | None:
        return Blueprint(**self.checkout) if self.checkout else None
