import django.db.models.deletion
from django.db import migrations, models

import orchweb.stacks.fields


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_webhook_deeds"),
        ("web", "0003_undo_and_rollbacks"),
    ]

    operations = [
        migrations.CreateModel(
            name="SavedForm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.UUIDField(
                        help_text="It is in the form's address, so each tab has a form of its own."
                    ),
                ),
                (
                    "fields",
                    orchweb.stacks.fields.EncryptedField(
                        default=dict, editable=False, help_text="What was typed and chosen."
                    ),
                ),
                (
                    "files",
                    orchweb.stacks.fields.EncryptedField(
                        default=dict, editable=False, help_text="The hidden fields that hold the attachments."
                    ),
                ),
                ("has_made_stack", models.BooleanField(default=False)),
                ("saved_at", models.DateTimeField(auto_now=True, db_index=True)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.membership",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("member", "key"), name="one_saved_form_each")
                ],
            },
        ),
    ]
