from django.apps.registry import Apps
from django.db import migrations, models

FLAVORS = [
    ("m1.tiny", 1, 512, 1),
    ("m1.small", 1, 2048, 20),
    ("m1.medium", 2, 4096, 40),
    ("m1.large", 4, 8192, 80),
    ("m1.xlarge", 8, 16384, 160),
]


def add_flavors(apps: Apps, schema_editor: object) -> None:
    for name, vcpus, ram, disk in FLAVORS:
        apps.get_model("stacks", "LocalFlavor").objects.create(name=name, vcpus=vcpus, ram=ram, disk=disk)


def auto_id() -> "models.BigAutoField[int, int]":
    return models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    dependencies = [("stacks", "0003_json_parameters")]

    operations = [
        migrations.CreateModel(
            name="LocalFlavor",
            fields=[
                ("id", auto_id()),
                ("name", models.CharField(max_length=255, unique=True)),
                ("vcpus", models.PositiveIntegerField(default=1, verbose_name="cores")),
                ("ram", models.PositiveIntegerField(default=512, verbose_name="memory in MB")),
                ("disk", models.PositiveIntegerField(default=1, verbose_name="disk in GB")),
            ],
            options={"ordering": ["pk"]},
        ),
        migrations.CreateModel(
            name="LocalImage",
            fields=[("id", auto_id()), ("name", models.CharField(max_length=255, unique=True))],
            options={"ordering": ["name"], "abstract": False},
        ),
        migrations.CreateModel(
            name="LocalKey",
            fields=[("id", auto_id()), ("name", models.CharField(max_length=255, unique=True))],
            options={"ordering": ["name"], "abstract": False},
        ),
        migrations.CreateModel(
            name="LocalQuota",
            fields=[
                ("id", auto_id()),
                (
                    "name",
                    models.CharField(
                        choices=[
                            ("instances", "instances"),
                            ("cores", "cores"),
                            ("ram", "ram"),
                            ("volumes", "volumes"),
                            ("gigabytes", "gigabytes"),
                            ("network", "network"),
                            ("subnet", "subnet"),
                            ("port", "port"),
                            ("router", "router"),
                            ("floating IP", "floating IP"),
                            ("security group", "security group"),
                            ("load balancer", "load balancer"),
                        ],
                        max_length=255,
                        unique=True,
                    ),
                ),
                ("limit", models.PositiveIntegerField(help_text="For each project. ram is in MB.")),
            ],
            options={"ordering": ["name"], "abstract": False},
        ),
        migrations.AddField(model_name="operation", name="fail", field=models.JSONField(default=list)),
        migrations.AddField(
            model_name="stack",
            name="rehearse",
            field=models.BooleanField(default=False, help_text="It is a rehearsal, on the local cloud."),
        ),
        migrations.RunPython(add_flavors, migrations.RunPython.noop),
    ]
