from typing import Any

from django.db import migrations
from django.utils import timezone


def watch_added_clouds(apps: Any, schema_editor: Any) -> None:
    watch, clouds = apps.get_model("inspections", "Watch"), apps.get_model("stacks", "CloudAccount").objects
    watch.objects.bulk_create(
        watch(cloud_id=cloud_id, due_at=timezone.now())
        for cloud_id in clouds.filter(watch=None).values_list("pk", flat=True)
    )


class Migration(migrations.Migration):
    dependencies = [("inspections", "0002_watches")]

    operations = [migrations.RunPython(watch_added_clouds, migrations.RunPython.noop)]
