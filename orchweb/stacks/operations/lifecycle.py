"""What can be done to a stack without giving it new templates."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine import wording
from orchweb.engine.export import export
from orchweb.engine.state import Action, Status
from orchweb.hot.values import Value
from orchweb.stacks import rows, transitions
from orchweb.stacks.models import Resource, Snapshot, Stack
from orchweb.stacks.operations.deploy import update
from orchweb.stacks.operations.errors import BusyError, UnsupportedError
from orchweb.stacks.operations.guard import changing, require_rest

MOST_SNAPSHOTS = 32


def delete(actor: Membership, stack: Stack) -> None:
    """For a root this works from every state, and takes over from whatever is running."""
    with changing(actor, stack, nested_too=True) as run:
        if not stack.is_root:
            require_rest(run)
            transitions.begin(run, Action.DELETE, actor.user, target=stack.pk)
        elif not (run.stack.action == Action.DELETE and run.stack.in_progress):
            transitions.begin(run, Action.DELETE, actor.user, removes=True)


def exported(stack: Stack) -> dict[str, Value]:
    """The stack in Heat's export format, with the true values of its secrets."""
    assert stack.root.revision
    state = rows.load_state(stack.root_id)
    found = next((one.nested for one in state.walk() if one.nested and one.nested.id == stack.pk), state)
    return export(found, stack.root.revision.load(), settings.LIMITS) | {"tags": stack.tags}


def abandon(actor: Membership, stack: Stack) -> dict[str, Value]:
    """Forget a stack but leave its resources be. Returns what `create` needs to adopt them."""
    with changing(actor, stack) as run:
        require_rest(run)
        data = exported(run.stack)
        transitions.begin(run, Action.DELETE, actor.user, removes=True, retain=True)
    return data


def cancel(actor: Membership, stack: Stack, *, rollback: bool) -> None:
    """Without a rollback the stack fails at once, and what is already running is left to finish."""
    with changing(actor, stack) as run:
        root, operation = run.stack, run.operation
        if not (operation and root.in_progress and root.action in (Action.CREATE, Action.UPDATE)):
            raise UnsupportedError(f"Cancelling update when stack is {root.state} is not supported.")
        operation.cancelled = True
        operation.save(update_fields=["cancelled"])
        audit.record(actor, audit.Deed.CHANGED_STACK, f"CANCEL {stack} ({stack.pk})")
        if rollback:  # With no event of a failure, at which `openstack stack cancel --wait` would give up.
            transitions.end(run, Status.FAILED, wording.stack_reason(Action(root.action), Status.FAILED))
            transitions.roll_back(run, operation, actor.user)
        else:
            transitions.announce(root, Action(root.action), Status.FAILED)
            transitions.wake(run)


def _visit(actor: Membership, stack: Stack, action: Action) -> None:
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
    _visit(actor, stack, Action.CHECK)


def suspend(actor: Membership, stack: Stack) -> None:
    _visit(actor, stack, Action.SUSPEND)


def resume(actor: Membership, stack: Stack) -> None:
    _visit(actor, stack, Action.RESUME)


@transaction.atomic
def snapshot(actor: Membership, stack: Stack, name: str = "") -> Snapshot:
    if stack.snapshots.count() >= MOST_SNAPSHOTS:
        raise UnsupportedError(f"A stack can have {MOST_SNAPSHOTS} snapshots. Delete one first.")
    _visit(actor, stack, Action.SNAPSHOT)
    assert stack.operation
    return stack.snapshots.create(operation=stack.operation, name=name, data=exported(stack))


def delete_snapshot(actor: Membership, taken: Snapshot) -> None:
    with changing(actor, taken.stack):
        if taken.operation.in_progress:
            raise BusyError("Deleting in-progress snapshot is not supported.")
        audit.record(actor, audit.Deed.CHANGED_STACK, f"DELETE snapshot {taken} of {taken.stack}")
        taken.delete()


def restore(actor: Membership, taken: Snapshot) -> None:
    """Update the stack to the templates and parameters that it had."""
    if taken.operation.status != Status.COMPLETE:
        raise UnsupportedError(f"The snapshot cannot be restored, because it is {taken.operation.status}.")
    update(actor, taken.stack, taken.operation.revision.load(), action=Action.RESTORE)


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
        audit.record(actor, audit.Deed.CHANGED_STACK, f"MARK {resource} {health} in {run.stack}")
        shared = ("root_id", "name", "address", "type", "physical_id", "action", "status", "reason")
        resource.stack.events.create(
            resource_id=resource.pk, **{name: getattr(resource, name) for name in shared}
        )
        run.version += 1
