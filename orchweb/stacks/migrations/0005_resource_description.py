from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("stacks", "0004_rehearsals_and_catalogue")]

    operations = [
        migrations.AddField(model_name="resource", name="description", field=models.TextField(blank=True)),
    ]
