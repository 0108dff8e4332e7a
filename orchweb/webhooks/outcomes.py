"""What a webhook is told of an operation's end, or of drift. It holds only what a reader can see, masked."""

from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.stacks.guest_access import public_url
from orchweb.stacks.models import Cause, Operation, Stack
from orchweb.webhooks.models import Delivery, Webhook

LONGEST_STDERR = 2_000
MAX_DIFFERENCES = 20


@transaction.atomic(savepoint=False)
def notify(operation: Operation, explained_by: Operation | None = None, **signal: object) -> None:
    """Store a delivery for each of the project's webhooks, in the transaction that stores the end.

    The operation may be orchweb's own, or that of a copy of a stack in Heat. It is `explained_by` the
    operation that holds its causes, if that is another.
    """
    if not (webhooks := _held(project__stacks=operation.stack_id)):
        return
    assert operation.ended_at
    event_type = f"stack.{operation.action}.{operation.status}".lower()
    data = _outcome(operation, explained_by or operation)
    Delivery.objects.bulk_create(
        Delivery.of(webhook, event_type, operation.ended_at, data) for webhook in webhooks
    )


@transaction.atomic(savepoint=False)
def notify_of_drift(stack: Stack, drift: list[Diagnostic], **signal: object) -> None:
    """One delivery for each stack, however much has drifted in it."""
    keys = ("resource", "message", "file", "line")
    listed = [{key: getattr(difference, key) for key in keys} for difference in drift[:MAX_DIFFERENCES]]
    data = _about(stack) | {"differences": len(drift), "drift": listed}
    event_type = "stack.drift.found" if drift else "stack.drift.cleared"
    Delivery.objects.bulk_create(
        Delivery.of(webhook, event_type, timezone.now(), data)
        for webhook in _held(project_id=stack.project_id)
    )


def _held(**filters: object) -> list[Webhook]:
    """Until the commit, which would fail if one were removed before it."""
    return list(Webhook.objects.filter(**filters).select_for_update(of=("self",), no_key=True).only("pk"))


def _about(stack: Stack) -> dict[str, Any]:
    return {
        "project": {"id": stack.project_id, "name": stack.project.name},
        "stack": {
            "id": str(stack.pk),
            "name": stack.name,
            "cloud": None if stack.origin else stack.cloud,
            "origin": stack.origin or None,
            "rehearse": stack.rehearse,
        },
        "url": public_url() + reverse("web:stack", args=[stack.pk]),
    }


def _outcome(operation: Operation, explained_by: Operation) -> dict[str, Any]:
    return _about(operation.stack) | {
        "operation_id": operation.pk,
        "user": operation.user.username if operation.user else None,
        "status": operation.state,
        "reason": operation.reason,
        "cause": _first_cause(explained_by),
    }


def _first_cause(operation: Operation) -> dict[str, Any] | None:
    """A rollback with no error of its own has that of the operation which it undid."""
    errors = Cause.objects.filter(operation__in=[operation.pk, operation.undoes_id], severity=Severity.ERROR)
    if (cause := errors.order_by("-operation_id", "pk").first()) is None:
        return None
    diagnostic = cause.diagnostic
    told = {
        name: getattr(diagnostic, name) for name in ("code", "message", "hint", "resource", "file", "line")
    }
    return told | {"stderr": (diagnostic.deploy_stderr or "")[-LONGEST_STDERR:] or None}
