from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("stacks", "0002_cloud_accounts")]

    operations = [
        migrations.AddField(model_name="stack", name="json_parameters", field=models.JSONField(default=list)),
    ]
