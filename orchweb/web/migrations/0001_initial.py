from django.conf import settings
from django.db import migrations, models

from orchweb.stacks.fields import EncryptedField


class Migration(migrations.Migration):
    initial = True

    dependencies = [("stacks", "0007_origin"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "files",
                    EncryptedField(default=dict, help_text="The new text of each, or null to remove it."),
                ),
                (
                    "parameters",
                    EncryptedField(default=dict, help_text="The new value of each, or null to unset it."),
                ),
                (
                    "environments",
                    models.JSONField(help_text="Null if they are those of the base.", null=True),
                ),
                (
                    "base",
                    models.ForeignKey(
                        help_text="What it changes.",
                        on_delete=models.CASCADE,
                        related_name="+",
                        to="stacks.revision",
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="drafts", to="stacks.stack"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("stack", "user"), name="one_draft_each")]
            },
        )
    ]
