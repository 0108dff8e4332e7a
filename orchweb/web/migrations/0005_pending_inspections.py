import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import orchweb.stacks.fields


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_identities"),
        ("web", "0004_saved_forms"),
    ]

    operations = [
        migrations.CreateModel(
            name="PendingInspection",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "fields",
                    orchweb.stacks.fields.EncryptedField(
                        default=dict,
                        editable=False,
                        help_text="It loses its credentials once it has been tried.",
                    ),
                ),
                ("sent_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True,
                        default=django.utils.timezone.now,
                        help_text="Null when done.",
                        null=True,
                    ),
                ),
                ("copy_id", models.UUIDField(null=True)),
                (
                    "errors",
                    orchweb.stacks.fields.EncryptedField(
                        default=dict,
                        editable=False,
                        help_text="The messages for each field, if no copy came of it.",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.membership",
                    ),
                ),
            ],
        ),
    ]
