"""Apart from the new columns, since PostgreSQL cannot index a table whose rows the transaction changed."""

import re

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations


def assume_uploads(apps: Apps, schema_editor: object) -> None:
    """Nothing tells an old upload from an edit, so each create or update with new files counts as one."""
    revisions = apps.get_model("stacks", "Revision").objects
    revisions.update(uploaded=[])
    operations = apps.get_model("stacks", "Operation").objects.order_by("stack_id", "pk")
    deploying = operations.filter(action__in=("CREATE", "ADOPT", "UPDATE"))
    uploads, before = [], None
    for stack_id, revision_id, files in deploying.values_list(
        "stack_id", "revision_id", "revision__files"
    ).iterator():
        sent = stack_id, {name: digest for name, digest in files.items() if not name.startswith("/operator/")}
        if sent != before:
            uploads.append(revision_id)
        before = sent
    for start in range(0, len(uploads), 500):
        revisions.filter(pk__in=uploads[start : start + 500]).update(uploaded=None)
    revisions.filter(
        uploaded__isnull=True, pk__in=deploying.filter(action="UPDATE").values("revision_id")
    ).update(upload_assumed=True)


def find_who_cancelled(apps: Apps, schema_editor: object) -> None:
    """The audit trail has each cancel, with the id of its stack."""
    operations = apps.get_model("stacks", "Operation").objects
    users = apps.get_model(settings.AUTH_USER_MODEL).objects
    cancels = apps.get_model("accounts", "AuditEntry").objects.filter(subject__startswith="CANCEL ")
    for subject, time, username in list(cancels.values_list("subject", "time", "username")):
        found = re.fullmatch(r"CANCEL \S+ \(([0-9a-f-]{36})\)", subject)
        if found and (user := users.filter(username=username).first()):
            cancelled = operations.filter(stack_id=found[1], cancelled=True, created_at__lte=time)
            latest = cancelled.order_by("-pk").values("pk")[:1]
            operations.filter(pk__in=latest).update(cancelled_by=user)


class Migration(migrations.Migration):
    dependencies = [("stacks", "0016_uploads_and_cancels"), ("accounts", "0002_audit_entries")]

    operations = [
        migrations.RunPython(assume_uploads, migrations.RunPython.noop),
        migrations.RunPython(find_who_cancelled, migrations.RunPython.noop),
    ]
