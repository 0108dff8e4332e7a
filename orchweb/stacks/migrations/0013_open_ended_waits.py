from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("stacks", "0012_list_indexes")]

    operations = [migrations.AddField("resource", "open_ended", models.BooleanField(default=False))]
