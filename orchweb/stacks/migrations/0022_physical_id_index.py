"""An id has any length, and PostgreSQL refuses a B-tree entry over 2,704 bytes. So there it is hashed."""

from django.apps.registry import Apps
from django.contrib.postgres.indexes import HashIndex
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

INDEX = models.Index(fields=["physical_id"], name="resources_by_physical_id")


def add(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    hashed = HashIndex(fields=INDEX.fields, name=INDEX.name)
    editor.add_index(
        apps.get_model("stacks", "Resource"), hashed if editor.connection.vendor == "postgresql" else INDEX
    )


def remove(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    editor.remove_index(apps.get_model("stacks", "Resource"), INDEX)


class Migration(migrations.Migration):
    dependencies = [("stacks", "0021_scheduled_checks")]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunPython(add, remove)],
            state_operations=[migrations.AddIndex("resource", INDEX)],
        )
    ]
