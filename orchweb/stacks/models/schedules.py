"""When a project's stacks are next compared with their clouds, unasked."""

from django.db import models
from django.utils import timezone

from orchweb.accounts.models import Project
from orchweb.stacks.models.stacks import Stack


class CheckSchedule(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="check_schedule")
    minutes = models.PositiveIntegerField(help_text="From the end of one check of a stack to the next.")

    def __str__(self) -> str:
        return f"Every {self.minutes} minutes"


class ScheduledCheck(models.Model):
    """Each root stack of a project with a schedule has one. What a check finds is kept with the resources."""

    stack = models.OneToOneField(Stack, models.CASCADE, primary_key=True, related_name="scheduled_check")
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    is_called = models.BooleanField(default=False, help_text="A worker has been called for it.")
    checked_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True, help_text="Why the last check could not read everything. Masked.")
    told = models.JSONField(default=list, help_text="Digests of the drift that has been announced.")

    def __str__(self) -> str:
        return f"Check of {self.stack_id}"
