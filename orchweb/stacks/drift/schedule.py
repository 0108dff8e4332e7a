"""Checks each stack of a project at intervals.

A scheduled check is no operation: it holds up no update, changes no status, and adds nothing to the history.
"""

import hashlib
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from orchweb.accounts import audit
from orchweb.accounts.members import require_admin
from orchweb.accounts.models import Membership
from orchweb.engine import drift
from orchweb.engine.boot_failures import source_of
from orchweb.engine.state import Action, ResourceState
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value
from orchweb.resources.drift import Drift, DriftKind
from orchweb.stacks import reports
from orchweb.stacks.drift.reading import compare
from orchweb.stacks.models import CheckSchedule, Resource, Run, ScheduledCheck, Stack
from orchweb.stacks.storage import rows, transitions
from orchweb.stacks.workers.queue import check_soon

SHORTEST_MINUTES, LONGEST_MINUTES = 5, 30 * 24 * 60
MAX_AT_ONCE = 2
"""Of all projects together, so that checks never take the workers' threads from operations."""
CALL_AGAIN = timedelta(minutes=5)
"""For a check whose message or worker was lost."""
WHEN_BUSY = timedelta(minutes=1)

drift_changed = Signal()
"""Sent with a `stack` and all its `drift`, if a check found more than was announced, or none any more."""


def minutes_of(project_id: str) -> int | None:
    return CheckSchedule.objects.filter(pk=project_id).values_list("minutes", flat=True).first()


def checked_stacks() -> QuerySet[Stack]:
    """Neither a rehearsal nor the copy of a stack in Heat has objects of its own."""
    ours = Stack.objects.roots().live().filter(origin="", rehearse=False)
    return ours.filter(project__check_schedule__isnull=False)


def results_in(actor: Membership) -> QuerySet[Stack]:
    """The project's checked stacks, with `has_drift`, and with their `scheduled_check` once they have one."""
    stacks = Stack.objects.visible_to(actor).filter(pk__in=checked_stacks()).with_drift()
    drifted_first = stacks.order_by(F("has_drift").desc(), "name")
    return drifted_first.select_related("scheduled_check").defer("parameters")


@transaction.atomic
def set_schedule(actor: Membership, minutes: int | None) -> None:
    """None ends the checks. Otherwise each stack is checked at once, and from then on at this interval."""
    require_admin(actor)
    checks = ScheduledCheck.objects.filter(stack__project_id=actor.project_id)
    if minutes is None:
        CheckSchedule.objects.filter(pk=actor.project_id).delete()
        checks.delete()
    else:
        CheckSchedule.objects.update_or_create(project_id=actor.project_id, defaults={"minutes": minutes})
        checks.filter(is_called=False).update(due_at=timezone.now())
    audit.record(
        actor, audit.AuditAction.SCHEDULED_CHECKS, f"every {minutes} minutes" if minutes else "never"
    )


def call_for_due() -> None:
    """Every sweeper calls this. Moving `due_at` on is how one of them takes a check."""
    if not CheckSchedule.objects.exists():
        return
    new = checked_stacks().filter(scheduled_check=None).values_list("pk", flat=True)
    ScheduledCheck.objects.bulk_create((ScheduledCheck(stack_id=key) for key in new), ignore_conflicts=True)
    now = timezone.now()
    room = max(MAX_AT_ONCE - ScheduledCheck.objects.filter(is_called=True, due_at__gt=now).count(), 0)
    due = ScheduledCheck.objects.filter(due_at__lte=now)
    for root_id in due.order_by("due_at").values_list("pk", flat=True)[:room]:
        if due.filter(pk=root_id).update(is_called=True, due_at=now + CALL_AGAIN):
            check_soon(root_id)


def check(root_id: UUID) -> None:
    called = ScheduledCheck.objects.filter(pk=root_id, is_called=True)
    if not called.exists():
        return
    if (root := checked_stacks().select_related("run").filter(pk=root_id).first()) is None:
        called.delete()
    elif root.action in (Action.SUSPEND, Action.DELETE):
        called.update(is_called=False, due_at=_next_time(root))
    elif root.run.operation_id or root.run.lease or not _compare(root):
        called.update(is_called=False, due_at=timezone.now() + WHEN_BUSY)


def _next_time(root: Stack) -> datetime:
    return timezone.now() + timedelta(minutes=minutes_of(root.project_id) or SHORTEST_MINUTES)


def _compare(root: Stack) -> bool:
    """False if the stack changed meanwhile. What was read may then be the work of that change."""
    comparison = compare(root, filter(drift.is_comparable, rows.load_state(root.pk).walk()))
    secrets = root.run.secrets_in(root.revision_id)
    found = _diagnosed(root, comparison.drifts, secrets)
    with transaction.atomic():
        run = transitions.lock(root)
        scheduled = ScheduledCheck.objects.filter(pk=root.pk).first()
        if scheduled is None or run.version != root.run.version:
            return False
        if changed := {state.id: now for state, now in found.items() if now != state.drift}:
            for resource_id, now in changed.items():
                Resource.objects.filter(pk=resource_id).update(drift=now)
            Run.objects.note_change(root.pk)
        scheduled.told = _announce(root, scheduled.told)
        scheduled.failure = secrets.mask_reason(comparison.first_failure)
        scheduled.is_called, scheduled.checked_at, scheduled.due_at = False, timezone.now(), _next_time(root)
        scheduled.save()
    if comparison.is_shut_out:  # The other stacks on that cloud would each try the same password.
        alike = checked_stacks().filter(project_id=root.project_id, cloud=root.cloud)
        waiting = ScheduledCheck.objects.filter(stack__in=alike, is_called=False)
        waiting.update(failure=scheduled.failure, checked_at=scheduled.checked_at, due_at=scheduled.due_at)
    return True


def _diagnosed(
    root: Stack, drifts: dict[ResourceState, list[Drift]], secrets: Secrets
) -> dict[ResourceState, list[Value]]:
    """The files are parsed only if there is drift to locate. A failed check has told what is gone."""
    if not any(drifts.values()):
        return {state: [] for state in drifts}
    assert root.revision
    blueprint = root.revision.load()
    bundle, found = blueprint.bundle(settings.LIMITS), {}
    for state, differences in drifts.items():
        news = [entry for entry in differences if not (state.failed_check and entry.kind is DriftKind.GONE)]
        source = source_of(state, bundle) if news else None
        found[state] = drift.stored(drift.findings(state, news, source, secrets, blueprint.ignore))
    return found


def _announce(root: Stack, told: list[str]) -> list[str]:
    """What has been announced is not announced again until the stack has once been free of drift."""
    standing = reports.drift_in(root)
    digests = set(map(_digest, standing))
    if digests.difference(told) or (told and not standing):
        drift_changed.send(None, stack=root, drift=standing)
    return sorted(digests.union(told)) if standing else []


def _digest(difference: Diagnostic) -> str:
    """Of the resource and the property alone: a value that keeps changing is one drift."""
    name = str(difference.arguments["property"]).partition(".")[0]
    return hashlib.sha256(f"{difference.resource_id} {name}".encode()).hexdigest()[:16]
