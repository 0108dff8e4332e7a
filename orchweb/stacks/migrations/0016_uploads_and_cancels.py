from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0015_plans_and_protection"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            "operation",
            "cancelled_by",
            models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"),
        ),
        migrations.AddField(
            "revision",
            "uploaded",
            models.JSONField(
                null=True, help_text="Null if all files were uploaded, or else the names of those that were."
            ),
        ),
        migrations.AddField(
            "revision",
            "upload_assumed",
            models.BooleanField(default=False, help_text="It is older than the record of uploads."),
        ),
    ]
