from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.stacks.fields import EncryptedField
from orchweb.stacks.models import CloudAccount, HeatOwner, Stack


class WatchQuerySet(models.QuerySet["Watch"]):
    def due(self) -> Self:
        now = timezone.now()
        return self.filter(models.Q(leased_until=None, due_at__lte=now) | models.Q(leased_until__lt=now))


class Watch(models.Model):
    """Keeps a copy of each stack in a cloud's Heat. A cloud with no such row is not watched."""

    cloud = models.OneToOneField(CloudAccount, models.CASCADE, related_name="watch")
    has_heat = models.BooleanField(default=True, help_text="False if the catalogue is known to have none.")
    due_at = models.DateTimeField(null=True, db_index=True, help_text="When its next turn is.")
    leased_until = models.DateTimeField(null=True, db_index=True, help_text="Set during a turn.")
    known = models.JSONField(null=True, help_text="Heat's ids in the last listing. Null before the first.")
    listed_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0, help_text="How many turns in a row have failed.")
    problem = models.TextField(blank=True, help_text="Why the last one did.")
    version = models.BigIntegerField(default=1, help_text="Rises when what live pages say of it changes.")

    objects: ClassVar = WatchQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Watch of {self.cloud_id}"

    @property
    def is_stopped(self) -> bool:
        return not (self.due_at or self.leased_until)


class Forgotten(models.Model):
    """A stack whose copy a user has removed. None of the project's watches lists it again."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="forgotten")
    heat_id = models.TextField()

    def __str__(self) -> str:
        return self.heat_id


class CopyQuerySet(models.QuerySet["Copy"]):
    def abandoned(self) -> Self:
        """Those that only a watch wanted, which has gone."""
        return self.filter(watch=None, by_hand=False)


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
    watch = models.ForeignKey(Watch, models.SET_NULL, null=True, related_name="copies")
    by_hand = models.BooleanField(default=True, help_text="A user stored it, so it outlasts its watch.")
    is_sketch = models.BooleanField(default=False, help_text="It holds only what Heat's list says.")
    fingerprint = models.TextField(blank=True, help_text="See `heat.inspection.listing.fingerprint_of`.")
    told = models.JSONField(default=dict, help_text="See `inspections.endings`.")

    objects: ClassVar = CopyQuerySet.as_manager()

    def __str__(self) -> str:
        return self.heat_name

    @property
    def is_put_off(self) -> bool:
        """The last look failed, and it is too early for another."""
        return bool(self.failures and self.due_at and self.due_at > timezone.now())

    @property
    def is_refreshing(self) -> bool:
        return bool(self.due_at and not (self.mark or self.problem))

    @property
    def can_refresh(self) -> bool:
        return bool(self.cloud or self.access)

    @property
    def taken_over_as(self) -> Stack | None:
        owners = HeatOwner.objects.filter(stack__project_id=self.stack.project_id, heat_id=self.heat_id)
        return Stack.objects.filter(heat_owner__in=owners).first()

    @property
    def plan(self) -> Blueprint | None:
        return Blueprint(**self.checkout) if self.checkout else None

    @plan.setter
    def plan(self, plan: Blueprint | None) -> None:
        self.checkout = {}
        if plan:
            files, environments = dict(plan.files), list(plan.environments)
            self.checkout = {"files": files, "template": plan.template, "environments": environments}


class FreshReading(models.Model):
    """What a worker has read of a copy's stack, until the member's next request takes it. See `planning`."""

    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    copy = models.ForeignKey(Copy, models.CASCADE, related_name="+")
    in_full = models.BooleanField(help_text="With all that a take-over needs.")
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True, help_text="Null when done.")
    read_at = models.DateTimeField(null=True)
    reading = EncryptedField(default=dict)
    problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Reading of {self.copy_id}"
