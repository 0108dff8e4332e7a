"""Stacks, their operations and their contents. Only `storage` and `operations` write these rows."""

from typing import ClassVar, Self
from uuid import UUID, uuid4

from django.conf import settings
from django.db import models
from django.utils import timezone

from orchweb.accounts.models import Membership, Project
from orchweb.cloud.protocol import ObjectKind
from orchweb.engine.apply.operation import OBSERVING
from orchweb.engine.state import Action, FailureRole, Status
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.stacks.fields import EncryptedField, protect_unless_deleted
from orchweb.stacks.models.sources import Revision


def choices(values: type[Action | Status | FailureRole]) -> list[tuple[str, str]]:
    return [(value.value, value.value) for value in values if value.value]


class Stateful(models.Model):
    action = models.CharField(max_length=16, choices=choices(Action), default=Action.INIT.value)
    status = models.CharField(max_length=16, choices=choices(Status), default=Status.COMPLETE.value)
    reason = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def state(self) -> str:
        """As Heat spells it, such as CREATE_FAILED."""
        return f"{self.action}_{self.status}"

    @property
    def in_progress(self) -> bool:
        return self.status == Status.IN_PROGRESS


class Tracked(Stateful):
    """The stored form of `engine.state.Progress`."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    name = models.CharField(max_length=255)
    fault = models.JSONField(null=True)
    acted_in = models.BigIntegerField(null=True, help_text="The id of the operation that last acted on it.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Located(models.Model):
    file = models.TextField(blank=True)
    line = models.PositiveIntegerField(default=1)
    column = models.PositiveIntegerField(default=1)
    end_line = models.PositiveIntegerField(default=1)

    class Meta:
        abstract = True


class StackQuerySet(models.QuerySet["Stack"]):
    def visible_to(self, actor: Membership) -> Self:
        """The one place where access to stacks is scoped."""
        return self.filter(project_id=actor.project_id)

    def roots(self) -> Self:
        return self.filter(parent=None)

    def live(self) -> Self:
        return self.filter(deleted_at=None)

    def named(self, name_or_id: str) -> "Stack | None":
        """A deleted stack is found by its id alone."""
        try:
            by_id = self.filter(pk=UUID(name_or_id)).first()
        except ValueError:
            by_id = None
        return by_id or self.live().filter(name=name_or_id).order_by("depth").first()

    def with_drift(self) -> Self:
        return self.annotate(has_drift=Resource.objects.drift_in_root())

    def with_broken_outputs(self) -> Self:
        """Annotate root stacks with `has_broken_output`, at any depth."""
        return self.annotate(
            has_broken_output=models.Exists(Output.objects.filter(root=models.OuterRef("pk"), is_cause=True))
        )


class Stack(Tracked):
    project = models.ForeignKey(Project, protect_unless_deleted, related_name="stacks")
    root = models.ForeignKey("self", models.CASCADE, related_name="family", help_text="Itself, for a root.")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    owner = models.ForeignKey("Resource", models.SET_NULL, null=True, related_name="nested_stacks")
    depth = models.PositiveSmallIntegerField(default=0)
    address = models.TextField(blank=True, help_text="The address of its owner.")
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    file = models.TextField(blank=True)
    description = models.TextField(blank=True)
    is_group = models.BooleanField(default=False)
    parameters = EncryptedField(default=dict)
    json_parameters = models.JSONField(default=list)
    cleaning_up = models.BooleanField(default=False)
    deleted_at = models.DateTimeField(null=True)

    # These are set on a root alone.
    operation = models.ForeignKey(
        "Operation",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The one that its status is about.",
    )
    cloud = models.CharField(max_length=64, default="local")
    rehearse = models.BooleanField(default=False, help_text="It is a rehearsal, on the local cloud.")
    origin = models.TextField(blank=True, help_text="The Heat that it was read from, if it is not our own.")
    tags = models.JSONField(default=list)
    timeout_mins = models.PositiveIntegerField(null=True)
    disable_rollback = models.BooleanField(default=True)
    protected = models.JSONField(default=list, help_text="Addresses. The empty one is the whole stack.")

    objects: ClassVar = StackQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"],
                condition=models.Q(parent=None, deleted_at=None),
                name="one_live_root_per_name",
            )
        ]
        indexes = [
            models.Index(fields=["project", "name"]),
            # Most of a project's stacks are nested or deleted, and a list shows neither.
            models.Index(
                fields=["project", "parent", "deleted_at", "created_at", "id"], name="listed_stacks"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_root(self) -> bool:
        return self.parent_id is None

    @property
    def attempt(self) -> "Operation | None":
        """A root's latest operation, but for those that only looked at it."""
        if self.operation is None or self.operation.action not in OBSERVING:
            return self.operation
        others = self.operations.filter(target=None).exclude(action__in=(*OBSERVING, Action.SIGNAL))
        return others.last() or self.operation

    def namesakes_of(self, address: str) -> list[str]:
        """For a root: the addresses that start like those inside `address` only as a name holds a dot."""
        dotted = self.all_resources.filter(name__contains=".", address__startswith=f"{address}.")
        rows = dotted.values_list("address", "stack__address")
        outside = [found for found, holder in rows if len(holder) < len(address)]
        inside = self.all_resources.filter(address__in=outside, stack__address__startswith=address)
        return sorted({*outside} - {*inside.values_list("address", flat=True)})

    @property
    def snapshot_copies(self) -> list[tuple[ObjectKind, str]]:
        """The cloud objects in which its snapshots keep data."""
        return [copy for snapshot in self.snapshots.defer("data") for copy in snapshot.copies]

    @property
    def can_retry(self) -> bool:
        if self.in_progress or self.deleted_at or (attempt := self.attempt) is None:
            return False
        return Status.FAILED in (self.status, attempt.status) or attempt.undoes_id is not None


class Operation(Stateful):
    """See `engine.apply.store.OperationSpec` for the meaning of each field."""

    stack = models.ForeignKey(Stack, models.CASCADE, related_name="operations")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    undoes = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="For a rollback."
    )
    removes = models.BooleanField(default=False)
    target = models.UUIDField(null=True)
    retain = models.BooleanField(default=False)
    rollback = models.BooleanField(default=False)
    adopted = EncryptedField(default=None)
    fail = models.JSONField(default=list)
    moves = models.JSONField(default=list, help_text="For each shift: the old and new names of its moves.")
    imports = EncryptedField(default=dict)
    repairs = models.BooleanField(default=False, help_text="It also puts right what has drifted.")
    only_repairs = models.BooleanField(default=False, help_text="It was asked to do no more than that.")
    restores = models.ForeignKey("Snapshot", models.SET_NULL, null=True, related_name="+")
    baseline = models.BigIntegerField(null=True, help_text="See `engine.plan.compare.Course`.")
    spared = models.JSONField(null=True, help_text="Kept only while it runs.")
    changing = models.JSONField(default=list)
    policies = models.JSONField(
        default=dict, help_text="By resource id: the deletion policies to store before it starts."
    )
    built = models.BooleanField(
        default=False, help_text="Its clean-up has begun, and may have destroyed something."
    )
    irreversible = models.BooleanField(default=False, help_text="Its clean-up has destroyed something.")
    cancelled = models.BooleanField(default=False)
    cancelled_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    interruptions = models.PositiveIntegerField(default=0, help_text="How often its worker was lost.")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, help_text="When a worker first took it.")
    deadline = models.DateTimeField()
    failed_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.action} {self.pk}"


class ResourceQuerySet(models.QuerySet["Resource"]):
    def drifted(self) -> Self:
        return self.filter(retired=False).exclude(drift=[])

    def drift_in_root(self) -> models.Exists:
        """For a query of stacks: whether a root has drift, at any depth."""
        return models.Exists(self.drifted().filter(root=models.OuterRef("pk")))


class Resource(Tracked, Located):
    """See `engine.state.ResourceState` for the meaning of each field."""

    stack = models.ForeignKey(Stack, models.CASCADE, related_name="resources")
    root = models.ForeignKey(Stack, models.CASCADE, related_name="all_resources")
    address = models.TextField()
    position = models.PositiveIntegerField(default=0, help_text="Its order in its stack.")
    type = models.TextField()
    kind = models.CharField(max_length=255, help_text="The built-in type, or `template`.")
    description = models.TextField(blank=True)
    registry = models.JSONField(null=True)
    physical_name = models.CharField(max_length=255)
    physical_id = models.TextField(blank=True)
    properties = EncryptedField(default=dict)
    previous = EncryptedField(default=None)
    metadata = EncryptedField(default=dict)
    update_policy = EncryptedField(default=dict)
    data = EncryptedField(default=dict)
    attributes = EncryptedField(default=dict)
    drift = EncryptedField(default=list)
    deletion_policy = models.CharField(max_length=16, default="Delete")
    external = models.BooleanField(default=False)
    hooks = models.JSONField(default=list)
    passed_hooks = models.JSONField(default=list)
    paused_at = models.CharField(max_length=16, blank=True)
    waiting_for = models.TextField(blank=True)
    open_ended = models.BooleanField(default=False)
    role = models.CharField(max_length=16, blank=True, choices=choices(FailureRole))
    intact = models.BooleanField(default=False)
    served = models.BooleanField(default=False)
    unhealthy = models.BooleanField(default=False)
    displaced = models.BooleanField(default=False)
    former_needs = models.JSONField(null=True)
    stale = models.BooleanField(default=False)
    retired = models.BooleanField(default=False, help_text="Replaced or dropped, and yet to be deleted.")
    started_at = models.DateTimeField(default=timezone.now)

    VALUES = ("properties", "previous", "metadata", "update_policy", "data", "attributes", "drift")
    """The encrypted fields. A query that shows none of them should defer them."""

    objects: ClassVar = ResourceQuerySet.as_manager()

    class Meta:
        ordering = ["position", "created_at"]
        indexes = [
            # For the admin console. Unlike one on `updated_at`, it is written once for each resource.
            models.Index(fields=["created_at"], name="newest_resources"),
            models.Index(fields=["root"], condition=~models.Q(drift=[]), name="drifted_resources"),
            # Its migration makes this a hash index on PostgreSQL, where a B-tree would refuse a long id.
            models.Index(fields=["physical_id"], name="resources_by_physical_id"),
        ]

    def __str__(self) -> str:
        return self.address


class Edge(models.Model):
    root = models.ForeignKey(Stack, models.CASCADE, related_name="all_edges")
    resource = models.ForeignKey(Resource, models.CASCADE, related_name="needs")
    needs = models.ForeignKey(Resource, models.CASCADE, related_name="needed_by")
    how = models.CharField(max_length=64)
    line = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.resource_id} needs {self.needs_id}"


class Output(Located):
    """See `engine.state.OutputState` for the meaning of each field."""

    stack = models.ForeignKey(Stack, models.CASCADE, related_name="outputs")
    root = models.ForeignKey(Stack, models.CASCADE, related_name="all_outputs")
    name = models.CharField(max_length=255)
    value = EncryptedField(default=None)
    description = models.TextField(blank=True)
    errors = EncryptedField(default=list)
    is_cause = models.BooleanField(default=False)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic.from_json(error) for error in self.errors]
