"""Store, refresh and forget a copy of a stack. Heat is read before the transaction, and never inside it.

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

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading
from orchweb.inspections import rows
from orchweb.inspections.models import Copy
from orchweb.stacks.models import CloudAccount, Run, Stack
from orchweb.stacks.operations.errors import InvalidError, UnsupportedError
from orchweb.stacks.operations.guard import require_writer

if TYPE_CHECKING:
    from orchweb.heat.client import Heat
    from orchweb.heat.inspection.result import Inspection

LOOK_AGAIN = timedelta(seconds=3)
_LONGEST_TIMEOUT_MINS = 1_000_000


def connect(project_id: str, cloud: str, access: dict[str, Any]) -> "Heat":
    """Through one of the project's clouds, or else with credentials of its own. Raises `HeatError`."""
    from orchweb.heat.access import Access
    from orchweb.heat.client import HeatError

    if cloud:
        if (row := CloudAccount.objects.filter(project_id=project_id, name=cloud).first()) is None:
            raise HeatError(f"This project has no cloud named {cloud}.")
        access = {"account": row.credentials}
    return Access.from_json(access).connect()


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
    host = _host(reading)
    root_id = uuid5(NAMESPACE_URL, ascii((actor.project_id, reading.origin, reading.id)))
    copy = Copy.objects.filter(pk=root_id).first() or Copy(pk=root_id)
    copy.heat_name, copy.heat_id = reading.root.name, reading.id
    if cloud or access:
        copy.cloud, copy.access = cloud, access or {}
    if plan:
        copy.checkout = {
            "files": dict(plan.files),
            "template": plan.template,
            "environments": list(plan.environments),
        }
    elif not keeps_checkout:
        copy.checkout = {}
    inspection = _inspect(copy, reading)
    with transaction.atomic():
        fields = {"project_id": actor.project_id, "root_id": root_id, "origin": reading.origin, "cloud": ""}
        name = _free_name(actor, reading.root.name, host, root_id)
        Stack.objects.get_or_create(pk=root_id, defaults=fields | {"name": name})
        Run.objects.get_or_create(pk=root_id)
        stack = _store(copy, reading, inspection)
        audit.record(actor, audit.AuditAction.INSPECTED, f"read {copy.heat_name} at {reading.origin}")
    return stack


def _inspect(copy: Copy, reading: Reading) -> "Inspection":
    from orchweb.heat.inspection.result import inspect

    return inspect(reading, copy.plan, settings.LIMITS, copy.pk)


def _host(reading: Reading) -> str:
    try:
        parts = urlsplit(reading.origin)
    except ValueError:
        parts = urlsplit("")
    if not (parts.scheme in ("http", "https") and parts.hostname and reading.root.name and reading.id):
        raise InvalidError("The reading must have Heat's address, and the stack's name and id.")
    return parts.hostname


def _free_name(actor: Membership, name: str, host: str, root_id: UUID) -> str:
    """Two stacks of one name come from two of a cloud's projects, or from making one again."""
    usual = rows.copy_name(name, host)
    is_taken = Stack.objects.visible_to(actor).roots().live().filter(name=usual).exists()
    return rows.copy_name(name, f"{host[:80]}-{root_id.hex[:6]}") if is_taken else usual


def _store(copy: Copy, reading: Reading, inspection: "Inspection") -> Stack:
    """A copy's run never gets an operation, so no worker takes it."""
    run = Run.objects.select_for_update(of=["self"]).select_related("stack").get(pk=copy.pk)
    stack, minutes = run.stack, reading.stack.get("timeout_mins")
    stack.timeout_mins = minutes if type(minutes) is int and 0 < minutes < _LONGEST_TIMEOUT_MINS else None
    stack.disable_rollback = reading.stack.get("disable_rollback") is not False
    rows.write(stack, inspection)
    run.learn(inspection.secrets)
    run.version += 1
    run.save()
    copy.mark, copy.read_at, copy.failures, copy.problem = reading.mark, timezone.now(), 0, ""
    copy.due_at = copy.read_at + LOOK_AGAIN if reading.in_progress and copy.can_refresh else None
    copy.save()
    return stack


def read_again(copy: Copy, heat: "Heat") -> None:
    """Raises `HeatError`, and then leaves the copy as it was."""
    from orchweb.heat.inspection.fetch import read

    reading = read(heat, f"{copy.heat_name}/{copy.heat_id}")
    inspection = _inspect(copy, reading)
    with transaction.atomic():
        # The copy may have been forgotten meanwhile, or given other credentials or another checkout.
        Run.objects.select_for_update().filter(pk=copy.pk).first()
        if current := Copy.objects.filter(pk=copy.pk, read_at=copy.read_at).first():
            _store(current, reading, inspection)


def note_failure(copy: Copy, problem: str, **fields: Any) -> None:
    Copy.objects.filter(pk=copy.pk).update(problem=problem, failures=F("failures") + 1, **fields)
    Run.objects.filter(pk=copy.pk).update(version=F("version") + 1)


def refresh(actor: Membership, stack: Stack) -> None:
    from orchweb.heat.client import HeatError

    copy = _copy_of(actor, stack)
    if not copy.can_refresh:
        raise UnsupportedError(f"This server has no credentials for {stack.origin}.")
    try:
        read_again(copy, connect(stack.project_id, copy.cloud, copy.access))
    except HeatError as error:
        note_failure(copy, str(error))
        raise InvalidError(f"The copy was not refreshed. {error}") from None
    audit.record(actor, audit.AuditAction.INSPECTED, f"refreshed {copy.heat_name} at {stack.origin}")


@transaction.atomic
def forget(actor: Membership, stack: Stack) -> None:
    """Remove the copy and its credentials. Heat is not called."""
    copy = _copy_of(actor, stack)
    Run.objects.select_for_update().filter(pk=stack.pk).first()
    Stack.objects.filter(pk=stack.pk).delete()
    audit.record(actor, audit.AuditAction.INSPECTED, f"forgot {copy.heat_name} at {stack.origin}")


def _copy_of(actor: Membership, stack: Stack) -> Copy:
    require_writer(actor)
    if (copy := Copy.objects.filter(pk=stack.pk, stack__project_id=actor.project_id).first()) is None:
        raise UnsupportedError(f"{stack} is not a copy of a stack in another Heat.")
    return copy
