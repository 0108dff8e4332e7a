import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import orchweb.stacks.fields


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0017_earlier_uploads_and_cancels"),
        ("web", "0002_submissions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="draft",
            name="running",
            field=models.ForeignKey(
                help_text="What the stack ran, if the base is a change that was rolled back.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="stacks.revision",
            ),
        ),
        migrations.CreateModel(
            name="FormerDraft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "files",
                    orchweb.stacks.fields.EncryptedField(
                        default=dict, editable=False, help_text="The new text of each, or null to remove it."
                    ),
                ),
                (
                    "parameters",
                    orchweb.stacks.fields.EncryptedField(
                        default=dict, editable=False, help_text="The new value of each, or null to unset it."
                    ),
                ),
                (
                    "environments",
                    models.JSONField(help_text="Null if they are those of the base.", null=True),
                ),
                ("deed", models.TextField(help_text="What the button did, in words for its user.")),
                (
                    "base",
                    models.ForeignKey(
                        help_text="What it changes.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stacks.revision",
                    ),
                ),
                (
                    "running",
                    models.ForeignKey(
                        help_text="What the stack ran, if the base is a change that was rolled back.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stacks.revision",
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_drafts",
                        to="stacks.stack",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("stack", "user"), name="one_former_draft_each")
                ],
            },
        ),
    ]
