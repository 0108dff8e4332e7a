import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inspections", "0001_initial"),
        ("stacks", "0017_earlier_uploads_and_cancels"),
    ]

    operations = [
        migrations.AddField(
            model_name="copy",
            name="by_hand",
            field=models.BooleanField(default=True, help_text="A user stored it, so it outlasts its watch."),
        ),
        migrations.AddField(
            model_name="copy",
            name="fingerprint",
            field=models.TextField(blank=True, help_text="See `heat.inspection.listing.fingerprint_of`."),
        ),
        migrations.AddField(
            model_name="copy",
            name="is_sketch",
            field=models.BooleanField(default=False, help_text="It holds only what Heat's list says."),
        ),
        migrations.AddField(
            model_name="copy",
            name="told",
            field=models.JSONField(default=dict, help_text="See `inspections.endings`."),
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "has_heat",
                    models.BooleanField(
                        default=True, help_text="False if the catalogue is known to have none."
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(db_index=True, help_text="When its next turn is.", null=True),
                ),
                (
                    "leased_until",
                    models.DateTimeField(db_index=True, help_text="Set during a turn.", null=True),
                ),
                (
                    "known",
                    models.JSONField(
                        help_text="Heat's ids in the last listing. Null before the first.", null=True
                    ),
                ),
                ("listed_at", models.DateTimeField(null=True)),
                (
                    "failures",
                    models.PositiveIntegerField(default=0, help_text="How many turns in a row have failed."),
                ),
                ("problem", models.TextField(blank=True, help_text="Why the last one did.")),
                (
                    "version",
                    models.BigIntegerField(
                        default=1, help_text="Rises when what live pages say of it changes."
                    ),
                ),
                (
                    "cloud",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="watch",
                        to="stacks.cloudaccount",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Forgotten",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("heat_id", models.TextField()),
                (
                    "watch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="forgotten",
                        to="inspections.watch",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="copy",
            name="watch",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="copies",
                to="inspections.watch",
            ),
        ),
    ]
