from django.db import migrations, models

from orchweb.stacks.fields import EncryptedField


class Migration(migrations.Migration):
    dependencies = [("stacks", "0018_moves_and_imports")]

    operations = [
        migrations.AddField(
            "operation",
            "repairs",
            models.BooleanField(default=False, help_text="It also puts right what has drifted."),
        ),
        migrations.AddField(
            "operation",
            "only_repairs",
            models.BooleanField(default=False, help_text="It was asked to do no more than that."),
        ),
        migrations.AddField("resource", "drift", EncryptedField(default=list)),
        migrations.AddIndex(
            "resource", models.Index(fields=["root"], condition=~models.Q(drift=[]), name="drifted_resources")
        ),
    ]
