from django.db import migrations, models
from django.utils import timezone


class Migration(migrations.Migration):
    dependencies = [("stacks", "0005_resource_description")]

    operations = [
        migrations.CreateModel(
            name="Intent",
            fields=[
                (
                    "resource_id",
                    models.UUIDField(
                        help_text="Also the token. It outlives the resource.",
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("kind", models.CharField(max_length=64)),
                (
                    "kept",
                    models.TextField(
                        blank=True, help_text="The id of the object that the resource took as its own."
                    ),
                ),
                ("created_at", models.DateTimeField(default=timezone.now)),
                ("sweep_at", models.DateTimeField(db_index=True)),
                (
                    "root",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="intents", to="stacks.stack"),
                ),
            ],
        )
    ]
