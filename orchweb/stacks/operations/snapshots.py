"""Saving a stack with the data of its volumes and servers, and going back to that."""

from django.db import transaction

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.cloud.protocol import CloudError
from orchweb.engine.plan.model import Plan
from orchweb.engine.plan.planner import preview
from orchweb.engine.state import Action, Status
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import Snapshot, Stack
from orchweb.stacks.operations.deleting import exported
from orchweb.stacks.operations.deploy import update
from orchweb.stacks.operations.errors import BusyError, UnsupportedError
from orchweb.stacks.operations.guard import changing, require_writer
from orchweb.stacks.operations.planning import plan_update
from orchweb.stacks.operations.visits import begin_visit

MAX_SNAPSHOTS = 32


@transaction.atomic
def snapshot(actor: Membership, stack: Stack, name: str = "") -> Snapshot:
    if stack.snapshots.count() >= MAX_SNAPSHOTS:
        raise UnsupportedError(f"A stack can have {MAX_SNAPSHOTS} snapshots. Delete one first.")
    begin_visit(actor, stack, Action.SNAPSHOT)
    assert stack.operation
    return stack.snapshots.create(operation=stack.operation, name=name, data=exported(stack))


def delete_snapshot(actor: Membership, taken: Snapshot) -> None:
    """The snapshot's backups and images go first, so that a refusal loses track of none."""
    require_writer(actor, taken.stack)
    if taken.operation.in_progress:
        raise BusyError("Deleting in-progress snapshot is not supported.")
    if taken.stack.operations.filter(restores=taken, status=Status.IN_PROGRESS).exists():
        raise BusyError(f"{taken.stack} is being restored to this snapshot.")
    for object_kind, object_id in taken.copies:
        try:
            cloud_of(taken.stack).delete(object_kind, object_id)
        except CloudError as error:
            message = f"The snapshot's {object_kind} {object_id} was not deleted. {error.in_full}"
            raise UnsupportedError(message) from None
    with changing(actor, taken.stack):
        audit.record(actor, audit.AuditAction.CHANGED_STACK, f"DELETE snapshot {taken} of {taken.stack}")
        taken.delete()


def _require_complete(taken: Snapshot) -> None:
    if taken.operation.status != Status.COMPLETE:
        raise UnsupportedError(f"The snapshot cannot be restored, because it is {taken.operation.status}.")


def plan_restore(actor: Membership, taken: Snapshot) -> Plan:
    """Refuse whatever `restore` would."""
    _require_complete(taken)
    blueprint = taken.operation.revision.load()
    return preview(plan_update(actor, taken.stack, blueprint, restores=taken), Action.RESTORE)


def restore(actor: Membership, taken: Snapshot, *, confirmed: str | None = None) -> None:
    """Update the stack to the templates, the parameters and the data that it had."""
    _require_complete(taken)
    update(
        actor, taken.stack, taken.operation.revision.load(), confirmed=confirmed, restores=taken, uploaded=()
    )
