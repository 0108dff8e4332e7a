from django.db import models

from orchweb.engine.state import Action, Status
from orchweb.stacks.models.stacks import Stack


class HeatOwner(models.Model):
    """The stack in Heat from which a stack was taken over, until Heat has let go."""

    stack = models.OneToOneField(Stack, models.CASCADE, primary_key=True, related_name="heat_owner")
    origin = models.TextField()
    heat_name = models.TextField()
    heat_id = models.TextField()
    fingerprint = models.CharField(max_length=64, help_text="See `heat.takeover.holding.Holder`.")
    stays_protected = models.BooleanField(
        default=False, help_text="A member has protected the whole stack too."
    )
    is_deleting = models.BooleanField(
        default=False, help_text="A release may have sent Heat its delete, which bars a give-back."
    )

    # These are set while the server is releasing the stack.
    due_at = models.DateTimeField(null=True, db_index=True, help_text="When to take the next step.")
    tried = models.JSONField(default=list, help_text="See `heat.takeover.release.Release`.")
    awaited = models.TextField(blank=True)
    problem = models.TextField(blank=True, help_text="Why the last release stopped.")

    def __str__(self) -> str:
        return f"the stack {self.heat_name} at {self.origin}"

    @property
    def is_adopted(self) -> bool:
        """Whether the stack here has all that the one in Heat had."""
        return not self.stack.operations.filter(action=Action.ADOPT).exclude(status=Status.COMPLETE).exists()

    @classmethod
    def of(cls, root: Stack) -> "HeatOwner | None":
        """A stack that has one is protected, so most need no query."""
        return cls.objects.filter(pk=root.pk).first() if root.protected else None
