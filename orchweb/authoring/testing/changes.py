"""What a run did to each resource."""

from collections.abc import Iterator

from msgspec import Struct

from orchweb.authoring.rehearsal.stack import Attempt
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import PlannedChange
from orchweb.engine.plan.planner import preview
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.hot.address import Address
from orchweb.hot.values import reveal

DESTROY = "destroy"
KINDS = ("add", "update", "replace", "delete", DESTROY, "keep")


class MadeChange(Struct, frozen=True):
    resource: ResourceState
    action: ChangeAction
    destroys: bool
    """It is deleted, replaced or rebuilt, and no policy retains it."""
    because: tuple[str, ...]
    """The properties that are to blame."""

    def is_of(self, kind: str) -> bool:
        return self.destroys if kind == DESTROY else self.action == kind


def changes_of(attempt: Attempt) -> list[MadeChange]:
    """A plan may only say what might happen, so it counts only for a run that failed on the way."""
    validation = attempt.validation
    plan = preview(validation).changes if validation.is_valid else ()
    if attempt.has_succeeded or not validation.is_valid:
        return list(_made(attempt, {change.address: change for change in reversed(plan)}))[::-1]
    states = {state.id: state for state in (*validation.root.walk(), *validation.walk_unopened())}
    return [
        MadeChange(states[change.resource_id], change.action, change.destroys, _blamed(change))
        for change in plan
    ]


def _blamed(change: PlannedChange | None) -> tuple[str, ...]:
    return change.blamed if change and change.action is not ChangeAction.ADD else ()


def _made(attempt: Attempt, planned: dict[Address, PlannedChange]) -> Iterator[MadeChange]:
    """Each stack comes after what it holds."""
    before = {state.id: state for state in attempt.before.walk() if not state.untried}
    after = {state.id: state for state in attempt.after.walk() if not state.untried}
    begun = (event for event in attempt.events if event.status is Status.IN_PROGRESS)
    updated = {event.resource.id for event in begun if event.resource and event.action is Action.UPDATE}
    added = {state.address for key, state in after.items() if key not in before}
    gone = [state for key, state in before.items() if key not in after]
    freed, busy = {state.address for state in gone}, set[tuple[str, ...]]()
    for state in [*after.values(), *(state for state in gone if state.address not in added)][::-1]:
        old, change = before.get(state.id), planned.get(state.address)
        if state.id not in after:
            action = ChangeAction.DELETE
        elif old is None:
            action = ChangeAction.REPLACE if state.address in freed else ChangeAction.ADD
        elif state.nested:  # Every update passes through every nested stack.
            is_changed = state.address.names in busy or reveal(old.properties) != reveal(state.properties)
            action = ChangeAction.UPDATE if is_changed else ChangeAction.KEEP
        else:
            action = ChangeAction.UPDATE if state.id in updated else ChangeAction.KEEP
        if action is not ChangeAction.KEEP:
            busy.add(state.address.names[:-1])
        if action in (ChangeAction.DELETE, ChangeAction.REPLACE):
            destroys = not (change and change.loss and change.loss.retained)
        else:
            destroys = bool(change and change.action is action and change.destroys)
        yield MadeChange(state, action, destroys, _blamed(change))
