from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("stacks", "0011_listed_stacks")]

    operations = [
        migrations.RemoveIndex("stack", "listed_stacks"),
        migrations.AddIndex(
            "stack",
            models.Index(
                fields=["project", "parent", "deleted_at", "created_at", "id"], name="listed_stacks"
            ),
        ),
        migrations.AddIndex("resource", models.Index(fields=["created_at"], name="newest_resources")),
    ]
