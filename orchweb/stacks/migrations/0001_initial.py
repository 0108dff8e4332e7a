import uuid

from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

from orchweb.stacks.fields import EncryptedField, protect_unless_deleted

ACTIONS = [
    ("INIT", "INIT"),
    ("CREATE", "CREATE"),
    ("UPDATE", "UPDATE"),
    ("DELETE", "DELETE"),
    ("ROLLBACK", "ROLLBACK"),
    ("SUSPEND", "SUSPEND"),
    ("RESUME", "RESUME"),
    ("CHECK", "CHECK"),
    ("ADOPT", "ADOPT"),
    ("SNAPSHOT", "SNAPSHOT"),
    ("RESTORE", "RESTORE"),
    ("SIGNAL", "SIGNAL"),
]
STATUSES = [("IN_PROGRESS", "IN_PROGRESS"), ("COMPLETE", "COMPLETE"), ("FAILED", "FAILED")]


def auto_id() -> "models.BigAutoField[int, int]":
    return models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    initial = True

    dependencies = [("accounts", "0001_initial"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.CreateModel(
            name="Resource",
            fields=[
                ("action", models.CharField(choices=ACTIONS, default="INIT", max_length=16)),
                ("status", models.CharField(choices=STATUSES, default="COMPLETE", max_length=16)),
                ("reason", models.TextField(blank=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("fault", models.JSONField(null=True)),
                (
                    "acted_in",
                    models.BigIntegerField(
                        help_text="The id of the operation that last acted on it.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("updated_at", models.DateTimeField(default=timezone.now)),
                ("file", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(default=1)),
                ("column", models.PositiveIntegerField(default=1)),
                ("end_line", models.PositiveIntegerField(default=1)),
                ("address", models.TextField()),
                ("position", models.PositiveIntegerField(default=0, help_text="Its order in its stack.")),
                ("type", models.TextField()),
                ("kind", models.CharField(help_text="The built-in type, or `template`.", max_length=255)),
                ("registry", models.JSONField(null=True)),
                ("physical_name", models.CharField(max_length=255)),
                ("physical_id", models.TextField(blank=True)),
                ("properties", EncryptedField(default=dict)),
                ("previous", EncryptedField(default=None)),
                ("metadata", EncryptedField(default=dict)),
                ("update_policy", EncryptedField(default=dict)),
                ("data", EncryptedField(default=dict)),
                ("attributes", EncryptedField(default=dict)),
                ("deletion_policy", models.CharField(default="Delete", max_length=16)),
                ("external", models.BooleanField(default=False)),
                ("hooks", models.JSONField(default=list)),
                ("passed_hooks", models.JSONField(default=list)),
                ("paused_at", models.CharField(blank=True, max_length=16)),
                ("waiting_for", models.TextField(blank=True)),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[("cause", "cause"), ("through", "through"), ("blocked", "blocked")],
                        max_length=16,
                    ),
                ),
                ("intact", models.BooleanField(default=False)),
                ("unhealthy", models.BooleanField(default=False)),
                ("stale", models.BooleanField(default=False)),
                (
                    "retired",
                    models.BooleanField(
                        default=False, help_text="Replaced or dropped, and yet to be deleted."
                    ),
                ),
                ("started_at", models.DateTimeField(default=timezone.now)),
            ],
            options={"ordering": ["position"]},
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", auto_id()),
                ("files", models.JSONField(help_text="The digest of each file, by name.")),
                ("template", models.TextField()),
                ("environments", models.JSONField(default=list)),
                ("operator_environments", models.JSONField(default=list)),
                ("parameters", EncryptedField(default=dict)),
                ("relative", models.BooleanField(default=True)),
                ("strict", models.BooleanField(default=False)),
                ("ignore", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="SourceFile",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("text", EncryptedField(editable=False)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                ("id", auto_id()),
                ("action", models.CharField(choices=ACTIONS, default="INIT", max_length=16)),
                ("status", models.CharField(choices=STATUSES, default="COMPLETE", max_length=16)),
                ("reason", models.TextField(blank=True)),
                ("removes", models.BooleanField(default=False)),
                ("target", models.UUIDField(null=True)),
                ("retain", models.BooleanField(default=False)),
                ("rollback", models.BooleanField(default=False)),
                ("adopted", EncryptedField(default=None)),
                ("cancelled", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("started_at", models.DateTimeField(help_text="When a worker first took it.", null=True)),
                ("deadline", models.DateTimeField()),
                ("failed_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "undoes",
                    models.ForeignKey(
                        help_text="For a rollback.",
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="stacks.operation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True, on_delete=models.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(on_delete=models.PROTECT, related_name="+", to="stacks.revision"),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.CreateModel(
            name="Stack",
            fields=[
                ("action", models.CharField(choices=ACTIONS, default="INIT", max_length=16)),
                ("status", models.CharField(choices=STATUSES, default="COMPLETE", max_length=16)),
                ("reason", models.TextField(blank=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("fault", models.JSONField(null=True)),
                (
                    "acted_in",
                    models.BigIntegerField(
                        help_text="The id of the operation that last acted on it.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("updated_at", models.DateTimeField(default=timezone.now)),
                ("depth", models.PositiveSmallIntegerField(default=0)),
                ("address", models.TextField(blank=True, help_text="The address of its owner.")),
                ("file", models.TextField(blank=True)),
                ("description", models.TextField(blank=True)),
                ("is_group", models.BooleanField(default=False)),
                ("parameters", EncryptedField(default=dict)),
                ("cleaning_up", models.BooleanField(default=False)),
                ("deleted_at", models.DateTimeField(null=True)),
                ("cloud", models.CharField(default="local", max_length=64)),
                ("tags", models.JSONField(default=list)),
                ("timeout_mins", models.PositiveIntegerField(null=True)),
                ("disable_rollback", models.BooleanField(default=True)),
                (
                    "operation",
                    models.ForeignKey(
                        help_text="The one that its status is about.",
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="stacks.operation",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="nested_stacks",
                        to="stacks.resource",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True, on_delete=models.CASCADE, related_name="children", to="stacks.stack"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=protect_unless_deleted, related_name="stacks", to="accounts.project"
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        null=True, on_delete=models.PROTECT, related_name="+", to="stacks.revision"
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        help_text="Itself, for a root.",
                        on_delete=models.CASCADE,
                        related_name="family",
                        to="stacks.stack",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="resource",
            name="root",
            field=models.ForeignKey(
                on_delete=models.CASCADE, related_name="all_resources", to="stacks.stack"
            ),
        ),
        migrations.AddField(
            model_name="resource",
            name="stack",
            field=models.ForeignKey(on_delete=models.CASCADE, related_name="resources", to="stacks.stack"),
        ),
        migrations.CreateModel(
            name="Output",
            fields=[
                ("id", auto_id()),
                ("file", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(default=1)),
                ("column", models.PositiveIntegerField(default=1)),
                ("end_line", models.PositiveIntegerField(default=1)),
                ("name", models.CharField(max_length=255)),
                ("value", EncryptedField(default=None)),
                ("description", models.TextField(blank=True)),
                ("errors", EncryptedField(default=list)),
                ("is_cause", models.BooleanField(default=False)),
                ("note", models.TextField(blank=True)),
                (
                    "root",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="all_outputs", to="stacks.stack"
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="outputs", to="stacks.stack"),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.AddField(
            model_name="operation",
            name="stack",
            field=models.ForeignKey(on_delete=models.CASCADE, related_name="operations", to="stacks.stack"),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", auto_id()),
                ("action", models.CharField(choices=ACTIONS, default="INIT", max_length=16)),
                ("status", models.CharField(choices=STATUSES, default="COMPLETE", max_length=16)),
                ("reason", models.TextField(blank=True)),
                ("uuid", models.UUIDField(db_index=True, default=uuid.uuid4)),
                (
                    "resource_id",
                    models.UUIDField(db_index=True, help_text="It outlives the resource.", null=True),
                ),
                ("name", models.CharField(max_length=255)),
                ("address", models.TextField(blank=True)),
                ("type", models.TextField()),
                ("physical_id", models.TextField(blank=True)),
                ("time", models.DateTimeField(default=timezone.now)),
                (
                    "operation",
                    models.ForeignKey(
                        null=True, on_delete=models.CASCADE, related_name="events", to="stacks.operation"
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="all_events", to="stacks.stack"),
                ),
                (
                    "stack",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="events", to="stacks.stack"),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.CreateModel(
            name="Edge",
            fields=[
                ("id", auto_id()),
                ("how", models.CharField(max_length=64)),
                ("line", models.PositiveIntegerField()),
                (
                    "needs",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="needed_by", to="stacks.resource"
                    ),
                ),
                (
                    "resource",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="needs", to="stacks.resource"),
                ),
                (
                    "root",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="all_edges", to="stacks.stack"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cause",
            fields=[
                ("id", auto_id()),
                ("severity", models.CharField(max_length=16)),
                ("code", models.CharField(max_length=64)),
                ("details", EncryptedField(editable=False)),
                (
                    "operation",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="causes", to="stacks.operation"),
                ),
                (
                    "root",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="causes", to="stacks.stack"),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                ("id", auto_id()),
                ("resource_id", models.UUIDField()),
                ("payload", EncryptedField(default=None)),
                ("nudge", models.BooleanField(default=False)),
                (
                    "root",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="signals", to="stacks.stack"),
                ),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(blank=True, max_length=255)),
                ("data", EncryptedField(default=dict, help_text="The stack in Heat's export format.")),
                (
                    "operation",
                    models.OneToOneField(
                        on_delete=models.CASCADE, related_name="snapshot", to="stacks.operation"
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="snapshots", to="stacks.stack"),
                ),
            ],
            options={"ordering": ["operation_id"]},
        ),
        migrations.CreateModel(
            name="SoftwareConfig",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField(blank=True)),
                ("group", models.TextField(blank=True)),
                ("config", EncryptedField(default=None)),
                ("inputs", EncryptedField(default=list)),
                ("outputs", EncryptedField(default=list)),
                ("options", EncryptedField(default=None)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="software_configs", to="accounts.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SoftwareDeployment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "resource_id",
                    models.UUIDField(
                        db_index=True, help_text="Null for one made through the API.", null=True
                    ),
                ),
                ("server_id", models.TextField(db_index=True)),
                ("action", models.CharField(max_length=255)),
                ("status", models.CharField(max_length=255)),
                ("status_reason", models.TextField(blank=True)),
                ("input_values", EncryptedField(default=None)),
                ("output_values", EncryptedField(default=None)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("updated_at", models.DateTimeField(null=True)),
                ("awaits_guest", models.BooleanField(db_index=True, default=False)),
                (
                    "confinement",
                    models.CharField(blank=True, help_text="How the script was sandboxed.", max_length=16),
                ),
                (
                    "note",
                    models.TextField(blank=True, help_text="Why it did not run the script, or stopped it."),
                ),
                (
                    "config",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=models.DO_NOTHING,
                        related_name="deployments",
                        to="stacks.softwareconfig",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="software_deployments", to="accounts.project"
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        null=True, on_delete=models.CASCADE, related_name="deployments", to="stacks.stack"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "stack",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="run",
                        serialize=False,
                        to="stacks.stack",
                    ),
                ),
                (
                    "wake_at",
                    models.DateTimeField(db_index=True, help_text="When a worker is next needed.", null=True),
                ),
                ("lease", models.UUIDField(null=True)),
                ("lease_expires_at", models.DateTimeField(null=True)),
                (
                    "version",
                    models.BigIntegerField(default=0, help_text="Rises with every change under the root."),
                ),
                ("known_secrets", EncryptedField(default=dict)),
                (
                    "operation",
                    models.ForeignKey(
                        help_text="The one to work on.",
                        null=True,
                        on_delete=models.SET_NULL,
                        related_name="+",
                        to="stacks.operation",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="stack",
            index=models.Index(fields=["project", "name"], name="stacks_stac_project_ef6eea_idx"),
        ),
        migrations.AddConstraint(
            model_name="stack",
            constraint=models.UniqueConstraint(
                condition=models.Q(("deleted_at", None), ("parent", None)),
                fields=("project", "name"),
                name="one_live_root_per_name",
            ),
        ),
    ]
