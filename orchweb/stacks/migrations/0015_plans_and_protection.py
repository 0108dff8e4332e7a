from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Q


def describe_what_exists(apps: Apps, schema_editor: object) -> None:
    resources = apps.get_model("stacks", "Resource").objects
    unfinished = Q(action="INIT") | (Q(action__in=["CREATE", "ADOPT"]) & ~Q(status="COMPLETE"))
    resources.exclude(unfinished).update(served=True)
    # A successor may have taken the ports, the address or the floating IP of any that was replaced.
    linked = [
        "OS::Nova::Server",
        "OS::Neutron::Port",
        "OS::Neutron::FloatingIPAssociation",
        "OS::Neutron::RouterGateway",
    ]
    resources.filter(retired=True, served=True, kind__in=linked).update(displaced=True)


class Migration(migrations.Migration):
    dependencies = [("stacks", "0014_hidden_names")]

    operations = [
        migrations.AddField(
            "stack",
            "protected",
            models.JSONField(default=list, help_text="Addresses. The empty one is the whole stack."),
        ),
        migrations.AddField("resource", "served", models.BooleanField(default=False)),
        migrations.AddField("resource", "displaced", models.BooleanField(default=False)),
        migrations.AddField("resource", "former_needs", models.JSONField(null=True)),
        migrations.AddField(
            "snapshot",
            "saved",
            models.JSONField(
                default=dict,
                help_text="By resource path: the kind and id of the cloud object that keeps its data.",
            ),
        ),
        migrations.AddField(
            "operation",
            "restores",
            models.ForeignKey("stacks.snapshot", models.SET_NULL, null=True, related_name="+"),
        ),
        migrations.AddField(
            "operation",
            "baseline",
            models.BigIntegerField(null=True, help_text="See `engine.plan.compare.Course`."),
        ),
        migrations.AddField(
            "operation", "spared", models.JSONField(null=True, help_text="Kept only while it runs.")
        ),
        migrations.AddField("operation", "changing", models.JSONField(default=list)),
        migrations.AddField(
            "operation",
            "policies",
            models.JSONField(
                default=dict, help_text="By resource id: the deletion policies to store before it starts."
            ),
        ),
        migrations.AddField(
            "operation",
            "built",
            models.BooleanField(
                default=False, help_text="Its clean-up has begun, and may have destroyed something."
            ),
        ),
        migrations.AddField(
            "operation",
            "irreversible",
            models.BooleanField(default=False, help_text="Its clean-up has destroyed something."),
        ),
        migrations.RunPython(describe_what_exists, migrations.RunPython.noop),
    ]
