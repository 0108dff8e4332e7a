from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_identities"),
    ]

    operations = [
        migrations.AlterField(
            model_name="auditentry",
            name="deed",
            field=models.CharField(
                choices=[
                    ("signed-in", "signed in"),
                    ("failed-sign-in", "failed to sign in"),
                    ("signed-out", "signed out"),
                    ("changed-password", "changed their password"),
                    ("made-token", "made a token"),
                    ("revoked-token", "revoked a token"),
                    ("gave-role", "gave a role"),
                    ("removed-member", "removed a member"),
                    ("added-cloud", "added a cloud"),
                    ("renewed-cloud", "renewed a cloud's credentials"),
                    ("chose-cloud", "chose the default cloud"),
                    ("removed-cloud", "removed a cloud"),
                    ("added-webhook", "added a webhook"),
                    ("removed-webhook", "removed a webhook"),
                    ("scheduled-checks", "scheduled the checks for drift"),
                    ("changed-stack", "changed a stack"),
                    ("protected", "protected a stack or its resources"),
                    ("unprotected", "lifted a protection"),
                    ("changed-software", "changed a software config or deployment"),
                    ("signalled", "signalled a resource"),
                    ("inspected", "inspected a Heat stack"),
                    ("revealed", "revealed secrets"),
                ],
                max_length=32,
            ),
        ),
    ]
