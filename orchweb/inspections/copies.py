"""Stores what was read from Heat. Whoever changes a copy locks its run first, and calls no Heat meanwhile.

Most of `heat.inspection` is imported only when it is needed, since most servers never inspect a stack.
"""

from datetime import timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, UUID, uuid5

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone
from msgspec import structs

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading, Record, text
from orchweb.inspections import endings, rows
from orchweb.inspections.models import Copy, Watch
from orchweb.stacks.models import Run, Stack
from orchweb.stacks.operations.errors import InvalidError
from orchweb.webhooks.outcomes import notify

if TYPE_CHECKING:
    from orchweb.heat.inspection.result import Inspection

LOOK_AGAIN = timedelta(seconds=3)


def id_for(project_id: str, reading: Reading) -> UUID:
    """A watched stack has one copy, by whichever of Heat's addresses it is read."""
    _host(reading)
    watched = Copy.objects.filter(stack__project_id=project_id, heat_id=reading.id).exclude(watch=None)
    own = uuid5(NAMESPACE_URL, ascii((project_id, reading.origin, reading.id)))
    return watched.values_list("pk", flat=True).first() or own


def explain(reading: Reading, checkout: Blueprint | None, root_id: UUID) -> "Inspection":
    from orchweb.heat.inspection.result import inspect

    return inspect(reading, checkout, settings.LIMITS, root_id)


def _host(reading: Reading) -> str:
    try:
        parts = urlsplit(reading.origin)
    except ValueError:
        parts = urlsplit("")
    if not (parts.scheme in ("http", "https") and parts.hostname and reading.root.name and reading.id):
        raise InvalidError("The reading must have Heat's address, and the stack's name and id.")
    return parts.hostname


def _free_name(project_id: str, reading: Reading, root_id: UUID) -> str:
    """Two stacks of one name come from two of a cloud's projects, or from making one again."""
    name, host = reading.root.name, _host(reading)
    usual = rows.copy_name(name, host)
    is_taken = Stack.objects.filter(project_id=project_id, name=usual).roots().live().exists()
    return rows.copy_name(name, f"{host[:80]}-{root_id.hex[:6]}") if is_taken else usual


def locked(root_id: UUID, **unchanged: Any) -> Copy | None:
    Run.objects.select_for_update().filter(pk=root_id).first()
    return Copy.objects.select_for_update().filter(pk=root_id, **unchanged).first()


def opened(project_id: str, reading: Reading, root_id: UUID) -> Copy:
    """The locked copy, which is made if need be, and listed again if it had left the list as deleted."""
    fields = {"project_id": project_id, "root_id": root_id, "origin": reading.origin, "cloud": ""}
    name = _free_name(project_id, reading, root_id)
    Stack.objects.get_or_create(pk=root_id, defaults=fields | {"name": name})
    Run.objects.get_or_create(pk=root_id)
    copy = locked(root_id) or Copy(pk=root_id)
    if Stack.objects.filter(pk=root_id).exclude(deleted_at=None).update(deleted_at=None, name=name):
        copy.watch = None
    copy.heat_name, copy.heat_id = reading.root.name, reading.id
    return copy


def store(copy: Copy, reading: Reading, inspection: "Inspection", fingerprint: str | None = None) -> Stack:
    """A copy's run never gets an operation, so no worker takes it.

    The `fingerprint` is that of the listing which led to the reading, if one did.
    """
    from orchweb.heat.inspection.listing import fingerprint_of

    run = Run.objects.select_related("stack").get(pk=copy.pk)
    stack = run.stack
    stack.timeout_mins, stack.disable_rollback = reading.timeout_mins, reading.disable_rollback
    stack.origin = reading.origin
    operations = rows.write(stack, inspection)
    run.learn(inspection.secrets)
    run.version += 1
    run.save()
    if copy.watch_id:
        copy.told = endings.tell(copy.told, reading.root, operations)
    copy.fingerprint = fingerprint or fingerprint_of([reading.stack, *reading.nested])
    copy.mark, copy.read_at, copy.failures, copy.problem = reading.mark, timezone.now(), 0, ""
    copy.due_at = copy.read_at + LOOK_AGAIN if reading.in_progress and copy.can_refresh else None
    copy.is_sketch = False
    copy.save()
    return stack


def replace(copy: Copy, reading: Reading, fingerprint: str | None = None) -> None:
    """Nothing is stored if the copy has meanwhile been forgotten, or stored by someone else."""
    if (whole := Copy.objects.filter(pk=copy.pk).first()) is None:
        return
    inspection = explain(reading, whole.plan, copy.pk)
    with transaction.atomic():
        if current := locked(copy.pk, read_at=copy.read_at, stack__deleted_at=None):
            store(current, reading, inspection, fingerprint)


def sketch(project_id: str, listed: Reading) -> "Inspection":
    """What stands for a stack until it is read. It lacks Heat's reason, whose secrets are not yet known."""
    reading = structs.replace(listed, stack=listed.stack | {"stack_status_reason": "Not read yet."})
    inspection = explain(reading, None, id_for(project_id, listed))
    return structs.replace(inspection, causes=[cause for cause in inspection.causes if not cause.is_error])


def enter(watch: Watch, listed: Reading, sketched: "Inspection", told: endings.Told) -> None:
    """Have a watch keep a stack current. The sketch is stored if the project has no copy."""
    project_id = watch.cloud.project_id
    live = Copy.objects.filter(stack__project_id=project_id, heat_id=listed.id, stack__deleted_at=None)
    earlier = live.order_by(F("watch").asc(nulls_last=True)).values_list("pk", flat=True).first()
    if not (copy := locked(earlier) if earlier else None):
        copy = opened(project_id, listed, sketched.root.id)
        store(copy, listed, sketched)
        copy.by_hand, copy.is_sketch, copy.fingerprint, copy.due_at = bool(copy.checkout), True, "", None
    if not copy.watch_id:
        copy.told = told
    copy.watch, copy.cloud = watch, watch.cloud.name
    copy.save()


@transaction.atomic
def bury(copy: Copy, deleted: Record | None) -> None:
    """The copy leaves the list, as one of our own deleted stacks does. Heat may have no record left of it."""
    if not (current := locked(copy.pk, watch=copy.watch_id, stack__deleted_at=None)):
        return
    run = Run.objects.select_related("stack").get(pk=copy.pk)
    reason = run.secrets.mask(deleted.reason) if deleted else "Heat no longer has this stack."
    notify(rows.write_deletion(run.stack, reason, deleted))
    run.version += 1
    run.save()
    current.read_at, current.due_at, current.failures, current.problem = timezone.now(), None, 0, ""
    current.access = {}
    current.save()


def note_failure(copy: Copy, problem: str, **fields: Any) -> None:
    Copy.objects.filter(pk=copy.pk).update(problem=text(problem), failures=F("failures") + 1, **fields)
    Run.objects.note_change(copy.pk)
