"""What can be done to a stack's resources as they are: check, suspend, resume, and marking their health."""

from django.utils import timezone

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.state import Action, Status
from orchweb.stacks.drift.reading import refused_sign_in
from orchweb.stacks.models import Resource, Stack
from orchweb.stacks.operations.errors import BusyError, UnsupportedError
from orchweb.stacks.operations.guard import changing, require_rest, require_writer
from orchweb.stacks.storage import transitions


def begin_visit(actor: Membership, stack: Stack, action: Action) -> None:
    with changing(actor, stack) as run:
        require_rest(run)
        root = run.stack
        suspended = root.action == Action.SUSPEND or root.state == "RESUME_FAILED"
        allowed = {
            Action.CHECK: root.action not in (Action.SUSPEND, Action.DELETE),
            Action.SNAPSHOT: root.status == Status.COMPLETE and not suspended,
            Action.SUSPEND: root.status == Status.COMPLETE or suspended,
            Action.RESUME: suspended or root.action == Action.RESUME,
        }
        if not allowed[action]:
            raise UnsupportedError(f"A {action.lower()} is not supported while the stack is {root.state}.")
        transitions.begin(run, action, actor.user)


def check(actor: Membership, stack: Stack) -> None:
    """A cloud that cannot be signed in to says nothing about the resources, so none is marked as failed."""
    require_writer(actor, stack)
    if refusal := refused_sign_in(stack.root):
        raise UnsupportedError(f"The cloud {stack.root.cloud} could not be asked. {refusal.in_full}")
    begin_visit(actor, stack, Action.CHECK)


def suspend(actor: Membership, stack: Stack) -> None:
    begin_visit(actor, stack, Action.SUSPEND)


def resume(actor: Membership, stack: Stack) -> None:
    begin_visit(actor, stack, Action.RESUME)


def mark_health(actor: Membership, resource: Resource, *, unhealthy: bool, reason: str = "") -> None:
    """The next update replaces a resource that is marked as unhealthy."""
    with changing(actor, resource.stack, nested_too=True) as run:
        require_rest(run)
        if run.lease:
            raise BusyError(f"Stack {run.stack} already has an action (SIGNAL) in progress.")
        resource.refresh_from_db()
        untried = resource.action == Action.INIT or (resource.intact and resource.action == Action.CREATE)
        if untried or resource.action == Action.DELETE or not (unhealthy or resource.state == "CHECK_FAILED"):
            return
        resource.action, resource.status = Action.CHECK, Status.FAILED if unhealthy else Status.COMPLETE
        resource.reason = run.secrets.mask(reason) or "state changed by resource_mark_unhealthy api"
        resource.unhealthy, resource.intact, resource.updated_at = unhealthy, False, timezone.now()
        resource.save()
        health = "unhealthy" if unhealthy else "healthy"
        audit.record(actor, audit.AuditAction.CHANGED_STACK, f"MARK {resource} {health} in {run.stack}")
        shared = ("root_id", "name", "address", "type", "physical_id", "action", "status", "reason")
        resource.stack.events.create(
            resource_id=resource.pk, **{name: getattr(resource, name) for name in shared}
        )
        run.version += 1
