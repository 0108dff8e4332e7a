"""What a user can do with a copy of a stack: store, refresh and forget it. None of these waits for Heat."""

from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.utils import timezone

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading
from orchweb.inspections import copies, watches
from orchweb.inspections.models import Copy, Forgotten
from orchweb.stacks.models import CloudAccount, Run, Stack
from orchweb.stacks.operations.errors import UnsupportedError
from orchweb.stacks.operations.guard import require_writer
from orchweb.stacks.workers.queue import send

if TYPE_CHECKING:
    from orchweb.heat.client import Heat

FOLLOW = "orchweb.follow_copy"
PATIENT_SECONDS = 120.0


def connect(project_id: str, cloud: str, access: dict[str, Any], *, is_patient: bool = False) -> "Heat":
    """Through one of the project's clouds, or else with credentials of its own. Raises `HeatError`.

    What cannot do with part of a stack `is_patient`, since for one listing Heat asks about every object.
    """
    from orchweb.heat.access import TIMEOUT, Access
    from orchweb.heat.client import HeatError

    if cloud:
        if (row := CloudAccount.objects.filter(project_id=project_id, name=cloud).first()) is None:
            raise HeatError(f"This project has no cloud named {cloud}.")
        access = {"account": row.credentials}
    return Access.from_json(access).connect(PATIENT_SECONDS if is_patient else TIMEOUT)


def our_fault(error: Exception) -> str:
    """What a user is told of an error that is not Heat's."""
    return f"orchweb went wrong, with {type(error).__name__}. The server's log has the details."


def save(
    actor: Membership,
    reading: Reading,
    plan: Blueprint | None = None,
    *,
    cloud: str = "",
    access: dict[str, Any] | None = None,
    keeps_checkout: bool = False,
) -> Stack:
    """A copy that the project has already keeps its id, and its access unless another is given.

    Without a `plan` it loses its checkout, which may have been the wrong one, unless it `keeps_checkout`.
    """
    require_writer(actor)
    root_id = copies.id_for(actor.project_id, reading)
    if plan is None and keeps_checkout and (earlier := Copy.objects.filter(pk=root_id).first()):
        plan = earlier.plan
    inspection = copies.explain(reading, plan, root_id)
    with transaction.atomic():
        copy = copies.opened(actor.project_id, reading, root_id)
        copy.plan, copy.by_hand = plan, True
        if cloud or access:
            copy.cloud, copy.access = cloud, access or {}
        stack = copies.store(copy, reading, inspection)
        Forgotten.objects.filter(watch__cloud__project_id=actor.project_id, heat_id=reading.id).delete()
        audit.record(actor, audit.AuditAction.INSPECTED, f"read {copy.heat_name} at {reading.origin}")
    return stack


@transaction.atomic
def refresh(actor: Membership, stack: Stack) -> None:
    """Have a worker read the stack again. If that fails, the copy stays as it is, and says why."""
    copy = readable_copy(actor, stack)
    copy.mark, copy.fingerprint, copy.failures, copy.problem, copy.due_at = "", "", 0, "", timezone.now()
    copy.save()
    Run.objects.note_change(copy.pk)
    if copy.watch_id:
        watches.wake(copy.watch_id)
    else:
        send(FOLLOW, str(copy.pk))
    audit.record(actor, audit.AuditAction.INSPECTED, f"refreshed {copy.heat_name} at {stack.origin}")


@transaction.atomic
def forget(actor: Membership, stack: Stack) -> None:
    """Remove the copy and its credentials. No watch brings it back."""
    copy = _copy_of(actor, stack)
    if copy.watch_id and not stack.deleted_at:
        Forgotten.objects.get_or_create(watch_id=copy.watch_id, heat_id=copy.heat_id)
    Stack.objects.filter(pk=stack.pk).delete()
    audit.record(actor, audit.AuditAction.INSPECTED, f"forgot {copy.heat_name} at {stack.origin}")


def _copy_of(actor: Membership, stack: Stack) -> Copy:
    require_writer(actor)
    if stack.project_id != actor.project_id or (copy := copies.locked(stack.pk)) is None:
        raise UnsupportedError(f"{stack} is not a copy of a stack in another Heat.")
    return copy


def readable_copy(actor: Membership, stack: Stack) -> Copy:
    """Call it in a transaction."""
    copy = _copy_of(actor, stack)
    if stack.deleted_at:
        raise UnsupportedError(f"{stack} has been deleted at {stack.origin}.")
    if not copy.can_refresh:
        raise UnsupportedError(f"This server has no credentials for {stack.origin}.")
    return copy
