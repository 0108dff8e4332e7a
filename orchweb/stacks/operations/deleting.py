"""Taking a stack away: with its resources, or without."""

from collections.abc import Sequence

from django.conf import settings
from msgspec.structs import replace

from orchweb.accounts.models import Membership
from orchweb.engine.plan.model import Plan
from orchweb.engine.plan.planner import preview_deletion
from orchweb.engine.state import Action, StackState
from orchweb.heat.export import export
from orchweb.hot.values import Value
from orchweb.stacks.models import Cause, HeatOwner, Stack
from orchweb.stacks.operations.errors import BusyError
from orchweb.stacks.operations.giving_up import give_up_on, left_behind
from orchweb.stacks.operations.guard import changing, require_rest
from orchweb.stacks.operations.protection import (
    end_sharing,
    require_confirmed,
    require_no_protection,
    require_unprotected,
)
from orchweb.stacks.storage import rows, transitions


def _state_of(stack: Stack) -> StackState:
    root = rows.load_state(stack.root_id)
    return next((state for state in root.stacks() if state.id == stack.pk), root)


def _copies(root: Stack) -> list[tuple[str, str]]:
    return [(str(kind), object_id) for kind, object_id in root.snapshot_copies]


def plan_delete(actor: Membership, stack: Stack, give_up: Sequence[str] = ()) -> Plan:
    """Refuse whatever `delete` would."""
    if stack.is_root:
        require_no_protection(stack)
    state, root = _state_of(stack), stack if stack.is_root else stack.root
    give_up_on(state.walk(), give_up)
    plan = preview_deletion(state, running=root.operation_id if root.in_progress else None)
    require_unprotected(root, plan)
    return replace(plan, copies=tuple(_copies(stack)))


def delete(
    actor: Membership, stack: Stack, *, confirmed: str | None = None, give_up: Sequence[str] = ()
) -> None:
    """For a root this works from every state, and takes over from whatever is running.

    The resources at the addresses in `give_up` are forgotten, and stay on the cloud.
    """
    with changing(actor, stack, nested_too=True) as run:
        root, plan = run.stack, None
        if stack.is_root:
            require_no_protection(root)
        else:
            require_rest(run)
            stack.root = root
        if give_up or root.protected or confirmed is not None:  # Otherwise the plan is simply all of it.
            require_confirmed(
                plan := plan_delete(actor, root if stack.is_root else stack, give_up), confirmed
            )
        if stack.is_root and root.action == Action.DELETE and root.in_progress and not give_up:
            return
        scope = {"removes": True} if stack.is_root else {"target": stack.pk}
        operation = transitions.begin(run, Action.DELETE, actor.user, plan, **scope)
        for note in left_behind(plan, give_up) if plan else ():
            Cause.of(operation, note).save()


def exported(stack: Stack) -> dict[str, Value]:
    """The stack in Heat's export format, with the true values of its secrets."""
    assert stack.root.revision
    return export(_state_of(stack), stack.root.revision.load(), settings.LIMITS) | {"tags": stack.tags}


def abandon(actor: Membership, stack: Stack) -> dict[str, Value]:
    """Forget a stack but leave its resources be. Returns what `create` needs to adopt them.

    One that a Heat still owns is thereby given back.
    """
    with changing(actor, stack) as run:
        require_rest(run)
        if (owner := HeatOwner.of(run.stack)) and (owner.due_at or owner.is_deleting):
            raise BusyError(
                f"{stack} is being released, so Heat may no longer have it. "
                "If that has stopped, finish it with `orchweb take-over --release`."
            )
        end_sharing(run)
        require_no_protection(run.stack)
        data = exported(run.stack)
        if copies := _copies(run.stack):
            data["snapshot_data"] = [{"kind": kind, "id": object_id} for kind, object_id in copies]
        transitions.begin(run, Action.DELETE, actor.user, removes=True, retain=True)
    return data
