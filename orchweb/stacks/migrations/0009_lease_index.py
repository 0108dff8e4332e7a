from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("stacks", "0008_many_workers")]

    operations = [
        migrations.AlterField("run", "lease_expires_at", models.DateTimeField(db_index=True, null=True)),
    ]
