from django.db import migrations, models

import orchweb.stacks.fields


class Migration(migrations.Migration):
    dependencies = [("stacks", "0017_earlier_uploads_and_cancels")]

    operations = [
        migrations.AddField(
            "operation",
            "moves",
            models.JSONField(default=list, help_text="For each shift: the old and new names of its moves."),
        ),
        migrations.AddField("operation", "imports", orchweb.stacks.fields.EncryptedField(default=dict)),
        migrations.AddField(
            "run",
            "pending_moves",
            models.JSONField(default=list, help_text="Of operations that no worker has started."),
        ),
    ]
