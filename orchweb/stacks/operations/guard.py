"""What every operation on an existing stack checks first."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from orchweb.accounts.models import Membership
from orchweb.stacks.models import Run, Stack
from orchweb.stacks.operations.errors import BusyError, ForbiddenError, UnsupportedError
from orchweb.stacks.storage import transitions


def require_writer(actor: Membership, stack: Stack | None = None) -> None:
    if not actor.can_write or (stack and stack.project_id != actor.project_id):
        raise ForbiddenError("Your role in this project does not allow changes.")
    if stack:
        require_changeable(stack)


def require_changeable(stack: Stack) -> None:
    """Before its cloud is asked anything: a copy may have none here, and a deleted stack's may be gone."""
    if stack.deleted_at:
        raise UnsupportedError(f"The stack {stack} has been deleted.")
    if origin := stack.root.origin:
        raise UnsupportedError(f"{stack} is a read-only copy of a stack at {origin}. Change it there.")


def require_root(stack: Stack) -> None:
    if not stack.is_root:
        raise UnsupportedError(f"{stack} is a nested stack. Do this to its root, {stack.root}.")


@contextmanager
def changing(actor: Membership, stack: Stack, *, nested_too: bool = False) -> Iterator[Run]:
    """Hold the lock on a stack's root for the length of the block, and then save its run."""
    require_writer(actor, stack)
    if not nested_too:
        require_root(stack)
    with transaction.atomic():
        run = transitions.lock(stack)
        require_changeable(run.stack)
        yield run
        run.save()
    stack.refresh_from_db()


def require_rest(run: Run) -> None:
    """An operation that is only recording signals can be overtaken at no cost."""
    operation = run.operation
    if operation and (operation.action != "SIGNAL" or run.stack.all_resources.filter(stale=True).exists()):
        raise BusyError(f"Stack {run.stack} already has an action ({operation.action}) in progress.")
