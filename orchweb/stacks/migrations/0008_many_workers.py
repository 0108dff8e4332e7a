import uuid

from django.db import migrations, models
from django.utils import timezone

from orchweb.stacks.fields import EncryptedField


class Migration(migrations.Migration):
    dependencies = [("stacks", "0007_origin")]

    operations = [
        migrations.CreateModel(
            "Keyring",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("keys", EncryptedField(help_text="Under `retired`: the secret keys that were rotated out.")),
            ],
        ),
        migrations.AddField(
            "run",
            "called_at",
            models.DateTimeField(null=True, help_text="When a sweeper last sent a message for it."),
        ),
        migrations.AddField(
            "run", "worker", models.TextField(blank=True, help_text="The last to take the lease.")
        ),
        migrations.AddField("worker", "started_at", models.DateTimeField(default=timezone.now)),
        migrations.AddField(
            "operation",
            "interruptions",
            models.PositiveIntegerField(default=0, help_text="How often its worker was lost."),
        ),
        migrations.AddField(
            "sourcefile",
            "used_at",
            models.DateTimeField(default=timezone.now, help_text="To within half a day."),
        ),
        migrations.RenameField("intent", "resource_id", "id"),
        migrations.AlterField(
            "intent", "id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)
        ),
        migrations.AddField(
            "intent",
            "resource_id",
            models.UUIDField(db_index=True, default=uuid.UUID(int=0), help_text="It outlives the resource."),
            preserve_default=False,
        ),
        migrations.AddField("intent", "token", models.TextField(default=""), preserve_default=False),
        migrations.AddField("intent", "parent", models.TextField(blank=True)),
        migrations.AddField(
            "intent",
            "likeness",
            EncryptedField(
                default=dict, help_text="For a kind that bears no token: the fields that tell it."
            ),
        ),
        migrations.AlterField(
            "intent",
            "kept",
            models.TextField(blank=True, help_text="The ids that the resource holds on to, one to a line."),
        ),
    ]
