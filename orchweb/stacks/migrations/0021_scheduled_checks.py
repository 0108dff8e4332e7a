import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_scheduled_checks"),
        ("stacks", "0020_heat_owners"),
    ]

    operations = [
        migrations.CreateModel(
            name="CheckSchedule",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="check_schedule",
                        serialize=False,
                        to="accounts.project",
                    ),
                ),
                (
                    "minutes",
                    models.PositiveIntegerField(
                        help_text="From the end of one check of a stack to the next."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScheduledCheck",
            fields=[
                (
                    "stack",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="scheduled_check",
                        serialize=False,
                        to="stacks.stack",
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "is_called",
                    models.BooleanField(default=False, help_text="A worker has been called for it."),
                ),
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "failure",
                    models.TextField(
                        blank=True, help_text="Why the last check could not read everything. Masked."
                    ),
                ),
                (
                    "told",
                    models.JSONField(default=list, help_text="Digests of the drift that has been announced."),
                ),
            ],
        ),
    ]
