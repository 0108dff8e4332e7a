"""Tells webhooks of each operation that ends in Heat, once.

A copy's operations are written anew at each reading, so `Copy.told` says how far the telling has come, by
Heat's own clock: the first `count` operations that ended at or after `since` are told. It also has the
`state` that the stack then had, and nothing has ended while that stays the same.
"""

from datetime import datetime
from typing import Any

from orchweb.engine.state import Action, Status
from orchweb.heat.inspection.reading import Record, parse_time
from orchweb.stacks.models import Operation
from orchweb.webhooks.outcomes import notify

Told = dict[str, Any]


def _told(state: str, since: datetime | None, count: int) -> Told:
    return {"state": state, "since": since and since.isoformat(), "count": count}


def _state_of(stack: Record) -> str:
    return f"{stack.action}_{stack.status} {stack.updated_at}"


def nothing_told() -> Told:
    """For a stack that was made while its cloud was watched."""
    return _told("", None, 0)


def past_told(stack: Record) -> Told:
    """For a stack that is older than its watch. An operation that is under way is still to be told."""
    return _told(_state_of(stack), stack.updated_at, stack.status is not Status.IN_PROGRESS)


def tell(told: Told, stack: Record, operations: list[Operation]) -> Told:
    """Notify the project of those operations that are news, and return what is told then."""
    ends = {operation: operation.ended_at for operation in operations if operation.ended_at}
    latest, since = operations[-1], parse_time(told["since"])
    if _state_of(stack) != told["state"]:
        recent = [operation for operation, end in ends.items() if not since or end >= since]
        for operation in recent[told["count"] :] or [latest] * (latest in ends):
            # Only the latest operation has causes, and a rollback's are those of what it undid.
            is_undone = latest.action == Action.ROLLBACK and operations[-2:-1] == [operation]
            notify(operation, explained_by=latest if is_undone else None)
    if not ends:
        return told | {"state": _state_of(stack)}
    last_end = max(ends.values())
    return _told(_state_of(stack), last_end, list(ends.values()).count(last_end))
