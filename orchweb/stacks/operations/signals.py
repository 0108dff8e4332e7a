"""Puts signals in a stack's inbox."""

from uuid import UUID

from django.db import transaction

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.state import Action
from orchweb.hot.values import Value
from orchweb.resources.catalogue import stored_type
from orchweb.stacks.models import Resource, Run, SoftwareDeployment, Stack
from orchweb.stacks.operations.errors import UnsupportedError
from orchweb.stacks.operations.guard import require_writer
from orchweb.stacks.storage import transitions


@transaction.atomic
def signal(resource: Resource, payload: Value, actor: Membership | None = None) -> None:
    """With no `actor`, the caller has shown the resource's own secret URL."""
    if actor:
        require_writer(actor, resource.stack)
        audit.record(actor, audit.AuditAction.SIGNALLED, f"{resource.address} in {resource.root}")
    run = _lock_own(resource.stack)
    if isinstance(payload, dict) and "unset_hook" in payload:
        hook = payload["unset_hook"]
        paused = Resource.objects.filter(pk=resource.pk).exclude(paused_at="")
        if not (isinstance(hook, str) and paused.filter(paused_at=hook).exists()):
            raise UnsupportedError(f'The "{hook}" hook is not defined on {resource.name}.')
    elif not stored_type(resource.kind).takes_signals:
        raise UnsupportedError("signal is not supported for resource.")
    elif resource.action == Action.INIT:
        raise UnsupportedError(f"Signal resource during {resource.action} is not supported.")
    post(run, resource.pk, payload)


@transaction.atomic
def nudge(deployment: SoftwareDeployment) -> None:
    """Tell a deployment's resource, if it has one, that the record has been changed or deleted."""
    if deployment.root and deployment.resource_id:
        post(_lock_own(deployment.root), deployment.resource_id, nudge=True)


def _lock_own(stack: Stack) -> Run:
    if (run := transitions.lock(stack)).stack.origin:
        raise UnsupportedError(f"{stack} is a read-only copy of a stack at {run.stack.origin}.")
    return run


def post(run: Run, resource_id: UUID, payload: Value = None, *, nudge: bool = False) -> None:
    """The caller holds the lock on `run`."""
    if run.stack.deleted_at:
        return
    run.stack.signals.create(resource_id=resource_id, payload=payload, nudge=nudge)
    if run.operation:
        transitions.wake(run)
    else:
        transitions.begin(run, Action.SIGNAL, None)
    run.save()
