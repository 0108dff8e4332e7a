from django.db import migrations, models
from django.utils import timezone

from orchweb.stacks.fields import EncryptedField


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("stacks", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="CloudAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("auth_url", models.TextField()),
                ("region", models.TextField(blank=True)),
                (
                    "tenant_id",
                    models.TextField(help_text="The id of the project in the cloud's own Keystone."),
                ),
                (
                    "credentials",
                    EncryptedField(
                        default=dict, help_text="The fields of a `cloud.openstack.account.Account`."
                    ),
                ),
                ("is_default", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=timezone.now)),
                (
                    "project",
                    models.ForeignKey(on_delete=models.CASCADE, related_name="clouds", to="accounts.project"),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "name"), name="one_cloud_per_name"),
                    models.UniqueConstraint(
                        condition=models.Q(("is_default", True)),
                        fields=("project",),
                        name="one_default_cloud",
                    ),
                ],
            },
        )
    ]
