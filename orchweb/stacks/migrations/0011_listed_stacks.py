from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_audit_entries"),
        ("stacks", "0010_resource_order"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="stack",
            index=models.Index(
                fields=["project", "parent", "deleted_at", "created_at"], name="listed_stacks"
            ),
        ),
    ]
