from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("web", "0005_pending_inspections")]

    operations = [
        migrations.AddField(
            model_name="savedform",
            name="route",
            field=models.CharField(default="new-stack", help_text="The name of its page.", max_length=40),
        ),
    ]
