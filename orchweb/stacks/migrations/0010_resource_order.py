from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("stacks", "0009_lease_index")]

    operations = [migrations.AlterModelOptions("resource", {"ordering": ["position", "created_at"]})]
