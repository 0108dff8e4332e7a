from django.db import migrations, models

from orchweb.stacks.fields import EncryptedField, EncryptedIdField
from orchweb.stacks.migrations.backfills.redact_stored import redact_stored


class Migration(migrations.Migration):
    dependencies = [("stacks", "0013_open_ended_waits")]

    operations = [
        migrations.AddField(
            "softwareconfig",
            "root_id",
            models.UUIDField(null=True, help_text="The stack that made it, which it may outlive."),
        ),
        migrations.AlterField("softwareconfig", "name", EncryptedField(default="")),
        migrations.AlterField("softwareconfig", "group", EncryptedField(default="")),
        migrations.AlterField("softwaredeployment", "server_id", EncryptedIdField(db_index=True)),
        migrations.AlterField("intent", "parent", EncryptedField(default="")),
        migrations.AlterField(
            "intent", "kept", EncryptedField(default=list, help_text="The ids that the resource holds on to.")
        ),
        migrations.RunPython(redact_stored),
    ]
