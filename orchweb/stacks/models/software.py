"""The stored forms of `resources.software`."""

from datetime import datetime
from uuid import uuid4

from django.db import models
from django.utils import timezone

from orchweb.accounts.models import Project
from orchweb.hot.values import reveal
from orchweb.stacks.fields import EncryptedField, EncryptedIdField
from orchweb.stacks.models.stacks import Stack


class SoftwareConfig(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="software_configs")
    root_id = models.UUIDField(null=True, help_text="The stack that made it, which it may outlive.")
    name = EncryptedField(default="")
    group = EncryptedField(default="")
    config = EncryptedField(default=None)
    inputs = EncryptedField(default=list)
    outputs = EncryptedField(default=list)
    options = EncryptedField(default=None)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.name)

    @property
    def rank(self) -> tuple[str, datetime]:
        """A server applies its configs in the order of their names."""
        return reveal(self.name), self.created_at


class SoftwareDeployment(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="software_deployments")
    root = models.ForeignKey(Stack, models.CASCADE, null=True, related_name="deployments")
    resource_id = models.UUIDField(null=True, db_index=True, help_text="Null for one made through the API.")
    server_id = EncryptedIdField(db_index=True)
    # No constraint: a stack must be able to delete its config, whatever else has come to refer to it.
    config = models.ForeignKey(
        SoftwareConfig, models.DO_NOTHING, db_constraint=False, related_name="deployments"
    )
    action = models.CharField(max_length=255)
    status = models.CharField(max_length=255)
    status_reason = models.TextField(blank=True)
    input_values = EncryptedField(default=None)
    output_values = EncryptedField(default=None)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(null=True)

    # The local cloud's part, as the guest.
    awaits_guest = models.BooleanField(default=False, db_index=True)
    confinement = models.CharField(max_length=16, blank=True, help_text="How the script was sandboxed.")
    note = models.TextField(blank=True, help_text="Why it did not run the script, or stopped it.")

    def __str__(self) -> str:
        return str(self.id)
