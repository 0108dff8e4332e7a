from copy import copy
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.stacks.fields import EncryptedField
from orchweb.stacks.models import Revision, Stack


class Edits(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    base = models.ForeignKey(Revision, models.CASCADE, related_name="+", help_text="What it changes.")
    running = models.ForeignKey(
        Revision,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="What the stack ran, if the base is a change that was rolled back.",
    )
    files = EncryptedField(default=dict, help_text="The new text of each, or null to remove it.")
    parameters = EncryptedField(default=dict, help_text="The new value of each, or null to unset it.")
    environments = models.JSONField(null=True, help_text="Null if they are those of the base.")

    class Meta:
        abstract = True

    @property
    def size(self) -> int:
        """How many things the draft changes."""
        return len(self.files) + len(self.parameters) + (self.environments is not None)

    @property
    def contents(self) -> dict[str, Any]:
        """A copy of the fields that say what is changed."""
        names = ("base_id", "running_id", "files", "parameters", "environments")
        return {name: copy(getattr(self, name)) for name in names}


class Draft(Edits):
    """What one user has changed in one stack, and not yet applied."""

    stack = models.ForeignKey(Stack, models.CASCADE, related_name="drafts")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stack", "user"], name="one_draft_each")]

    def __str__(self) -> str:
        return f"Draft of {self.stack_id}"


class FormerDraft(Edits):
    """A draft as it was before a button took something out of it. It is kept until the draft next changes."""

    stack = models.ForeignKey(Stack, models.CASCADE, related_name="former_drafts")
    deed = models.TextField(help_text="What the button did, in words for its user.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stack", "user"], name="one_former_draft_each")]

    def __str__(self) -> str:
        return f"Former draft of {self.stack_id}"


class Submission(models.Model):
    """A form that was sent, and how it was answered. See `orchweb.web.repeats`."""

    key = models.CharField(max_length=64, primary_key=True, help_text="A keyed hash of all that was sent.")
    sent_at = models.DateTimeField(auto_now_add=True, db_index=True)
    location = models.TextField(help_text="Where the answer led. Empty until there is an answer.")
    messages = models.JSONField(default=list, help_text="The level and text of each that went with it.")

    def __str__(self) -> str:
        return self.key


class SavedForm(models.Model):
    """What one member has entered on a form that takes files. See `orchweb.web.saved_forms`."""

    KEPT_FOR = timedelta(days=3)

    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    key = models.UUIDField(help_text="It is in the form's address, so each tab has a form of its own.")
    route = models.CharField(max_length=40, default="new-stack", help_text="The name of its page.")
    fields = EncryptedField(default=dict, help_text="What was typed and chosen.")
    files = EncryptedField(default=dict, help_text="The hidden fields that hold the attachments.")
    has_made_stack = models.BooleanField(default=False)
    saved_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "key"], name="one_saved_form_each")]

    def __str__(self) -> str:
        return str(self.key)

    @staticmethod
    def forget_old(**signal: object) -> None:
        SavedForm.objects.filter(saved_at__lt=timezone.now() - SavedForm.KEPT_FOR).delete()


class PendingInspection(models.Model):
    """An Inspect form that was sent, and what came of it. See `orchweb.web.inspecting`."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    fields = EncryptedField(default=dict, help_text="It loses its credentials once it has been tried.")
    sent_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True, help_text="Null when done.")
    copy_id = models.UUIDField(null=True)
    errors = EncryptedField(default=dict, help_text="The messages for each field, if no copy came of it.")

    def __str__(self) -> str:
        return str(self.id)
