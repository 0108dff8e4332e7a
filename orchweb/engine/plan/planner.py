"""Makes plans: of a create, an update, a rollback or a restore from its validation, and of a delete."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import Loss, Plan, PlannedChange, PlannedDrift, PropertyChange
from orchweb.engine.plan.policies import extend_policies
from orchweb.engine.plan.prepare import Prepared
from orchweb.engine.plan.validate import Validation
from orchweb.engine.refactoring.moves import Move
from orchweb.engine.refactoring.twins import twins
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.engine.tree import StackNode
from orchweb.hot.causes import summarise
from orchweb.hot.values import MASK, Unknown, Value, Why, is_known
from orchweb.resources.base import NestingType

KNOWN_AFTER_APPLY = "(known after apply)"
LEFT_OVER = "left over from an earlier update"
JUST_MADE = "the new one, which this update made"
WITH_ITS_USER = "the cloud deletes it along with what uses it"
_UNKNOWNS = {Why.MASKED: MASK, Why.UNTOLD: "(not told by Heat)"}
_STEPS = {ChangeAction.ADD: "CREATE", ChangeAction.REPLACE: "CREATE", ChangeAction.UPDATE: "UPDATE"}


def preview(validation: Validation, action: Action = Action.UPDATE, running: int | None = None) -> Plan:
    """`running` is the id of the operation that is still in progress, if there is one."""
    if validation.node is None:
        return Plan(action, ())
    planner = _Planner(validation, running)
    extend_policies(validation)
    existing = [
        state for state in (*validation.root.walk(), *validation.walk_unopened()) if not state.untried
    ]
    changes = _with_side_effects(list(planner.stack(validation.node)), existing, running)
    named = {change.loss.resource_id for change in changes if change.loss}
    updated = {
        change.resource_id
        for change in changes
        if change.action is ChangeAction.UPDATE and (change.properties or change.drift)
    }
    return Plan(
        action,
        tuple(_with_moves(changes, validation, suggests=action is Action.UPDATE)),
        frozenset(state.id for state in existing if state.is_worth_sparing) - named,
        frozenset(state.id for state in existing if state.resource_type.calls_cloud and state.id in updated),
        _policies(existing),
        tuple(summarise(validation.failures)),
        quotas=tuple(validation.quotas),
        journeys=tuple(validation.relocation.journeys if validation.relocation else ()),
    )


def preview_deletion(stack: StackState, action: Action = Action.DELETE, running: int | None = None) -> Plan:
    changes = [change for state in stack.resources for change in _deletions(state, running)]
    everything = list((stack.owners[0].stack if stack.owner else stack).walk())
    return Plan(
        action, tuple(_with_side_effects(changes, everything, running)), policies=_policies(stack.walk())
    )


def _with_moves(
    changes: list[PlannedChange], validation: Validation, *, suggests: bool
) -> Iterator[PlannedChange]:
    """Mark what is moved, and what could be. Both go by the addresses that the stack has now."""
    if (relocation := validation.relocation) is None:
        yield from changes
        return
    before = {state.id: origin.address for state, origin in relocation.origins.items()}
    moved = {state.id: origin.address.names for state, origin in relocation.moved}
    left = {names[:depth] for names in moved.values() for depth in range(len(names))}
    likes = twins(validation, changes) if suggests else {}
    for change in changes:
        old = change.loss.resource_id if change.loss else change.resource_id
        if old in likes:
            yield replace(change, suggested_move=Move(before.get(old, change.address), likes[old].address))
        elif change.loss and old in before and before[old].names in left and old not in moved:
            # What a stack still holds has losses of its own, so no protection need stop its delete.
            yield replace(change, loss=replace(change.loss, served=False))
        else:
            yield replace(change, moved_from=before[old]) if old in moved else change


def _with_side_effects(
    changes: list[PlannedChange], states: list[ResourceState], running: int | None
) -> list[PlannedChange]:
    """The cloud deletes some objects along with another, although the stack would keep them."""
    gone = {change.loss.resource_id: change for change in changes if change.loss and not change.loss.retained}
    taken = {
        object_id: gone[state.id]
        for state in states
        if state.id in gone
        for object_id in state.resource_type.takes_along(state)
    }
    extra = {
        state.id: _delete(state, _loss(state, running, retained=False), WITH_ITS_USER, certain=user.certain)
        for state in states
        if state.id not in gone and (user := taken.get(state.physical_id))
    }
    return [*(extra.pop(change.resource_id, change) for change in changes), *extra.values()]


def _spelt(item: Value) -> Value:
    return _UNKNOWNS.get(item.reason, KNOWN_AFTER_APPLY) if isinstance(item, Unknown) else item


def _policies(resources: Iterable[ResourceState]) -> Mapping[UUID, str]:
    kept = {state.id: state.deletion_policy for state in resources if state.deletion_policy != "Delete"}
    return MappingProxyType(kept)


def _loss(state: ResourceState, running: int | None, *, retained: bool, irreversible: bool = False) -> Loss:
    return Loss(
        state.id,
        state.shown_id if state.resource_type.calls_cloud else "",
        state.resource_type.is_cloud_object,
        state.resource_type.holds_data and state.served,
        state.served,
        retained,
        irreversible,
        is_fresh=running is not None
        and state.operation_id == running
        and state.action in (Action.CREATE, Action.ADOPT),
        delete_failed=state.action is Action.DELETE
        and state.status is not Status.COMPLETE
        and not state.nested,
    )


def _delete(state: ResourceState, loss: Loss, because: str, **fields: Any) -> PlannedChange:
    named = state.id, state.address, state.type, state.resource_type.name
    fields["family"], fields["member"] = state.membership
    return PlannedChange(*named, ChangeAction.DELETE, because=because, loss=loss, **fields)


def _deletions(
    state: ResourceState, running: int | None, *, retained: bool = False, irreversible: bool = False
) -> Iterator[PlannedChange]:
    """Of a resource and of all inside it."""
    if state.untried:
        return
    retained = retained or state.is_retained
    # Where another has its name, the list would seem to give one resource two fates.
    is_left_over = state in state.stack.retired and state.name in state.stack.members
    loss = _loss(state, running, retained=retained, irreversible=irreversible)
    because = (JUST_MADE if loss.is_fresh else LEFT_OVER) if is_left_over else ""
    runs_script = not retained and state.resource_type.runs_script(state, "DELETE")
    yield _delete(state, loss, because, nests=state.nested is not None, runs_script=runs_script)
    for inner in state.nested.resources if state.nested else ():
        yield from _deletions(inner, running, retained=retained, irreversible=irreversible)


class _Planner:
    def __init__(self, validation: Validation, running: int | None) -> None:
        self._validation, self._running = validation, running
        self._shown = validation.secrets.masker(_spelt)

    def stack(
        self, stack: StackNode, *, certain: bool = True, rolling: bool = False
    ) -> Iterator[PlannedChange]:
        """Not `certain` while a condition above the stack is unknown. `rolling` inside a rolling group."""
        validation, replaced = self._validation, set()
        has_batches = stack.parent in validation.rolling
        for node in stack.order:
            prepared = validation.prepared[node]
            is_sure, is_early = certain and node.certain, rolling or has_batches
            inside = list(self.stack(node.child, certain=is_sure, rolling=is_early)) if node.child else []
            for state in validation.unopened[node].resources if node in validation.unopened else ():
                doomed = _deletions(state, self._running, irreversible=is_early)
                inside += (replace(change, certain=False) for change in doomed)
            yield self._resource(prepared, inside, certain=is_sure, irreversible=is_early)
            yield from inside
            if prepared.change.action is ChangeAction.REPLACE:
                replaced.add(prepared.change.existing)
        for state in stack.state.retired:
            is_early = (rolling or (has_batches and state.name in stack.nodes)) and not state.nested
            yield from list(_deletions(state, self._running, irreversible=is_early))[state in replaced :]

    def _resource(
        self, prepared: Prepared, inside: list[PlannedChange], *, certain: bool, irreversible: bool
    ) -> PlannedChange:
        node, change = prepared.node, prepared.change
        state, old, action = node.state, change.existing, change.action
        may_be_disabled, certain = not certain and not old.untried, certain and change.certain
        if action is ChangeAction.CONTINUE:
            action = ChangeAction(state.action.lower().replace("create", "add"))
        elif action is ChangeAction.UPDATE and node.child and not change.changed:
            busy = [inner for inner in inside if inner.action is not ChangeAction.KEEP]
            action, certain = (
                (action, any(inner.certain for inner in busy)) if busy else (ChangeAction.KEEP, True)
            )
        if may_be_disabled and action is not ChangeAction.REPLACE:
            action, certain = ChangeAction.DELETE, False
        loss, is_in_place = None, change.action is ChangeAction.UPDATE
        if action in (ChangeAction.REPLACE, ChangeAction.DELETE):
            loss = _loss(old, self._running, retained=old.is_retained, irreversible=irreversible)
        elif is_in_place and state.resource_type.erases(state, change.touched):
            loss = _loss(old, self._running, retained=False, irreversible=True)
        step = _STEPS.get(change.action)
        runs_script = bool(step and not state.external and state.resource_type.runs_script(state, step))
        if action is ChangeAction.REPLACE and not old.is_retained:
            runs_script |= old.resource_type.runs_script(old, "DELETE")
        family, member = state.membership
        return PlannedChange(
            state.id,
            state.address,
            state.type,
            (old if loss else state).resource_type.name,
            action,
            certain,
            change.because,
            self._import_changes(prepared) if state.is_importing else self._properties(prepared, action),
            nests=state.nested is not None,
            contents_known=not isinstance(state.resource_type, NestingType) or node.child is not None,
            runs_script=runs_script,
            loss=loss,
            family=family,
            member=member,
            imported=self._validation.secrets.mask(state.shown_id) if state.is_importing else None,
            drift=tuple(self._drift(prepared)),
            interruption=state.resource_type.interruption(state, change.touched) if is_in_place else "",
        )

    def _drift(self, prepared: Prepared) -> Iterator[PlannedDrift]:
        for finding in self._validation.drifted.get(prepared.node, ()):
            told = finding.diagnostic.arguments
            facts = {name: told[name] for name in ("property", "kind", "expected", "found", "difference")}
            yield PlannedDrift(**facts, repaired=prepared.change.settles(finding.drift))

    def _import_changes(self, prepared: Prepared) -> tuple[PropertyChange, ...]:
        """From what the object has to what the template says. What is unknown may differ too."""
        found = (
            finding.diagnostic.arguments for finding in self._validation.import_changes.get(prepared.node, ())
        )
        unknown = (name for name, value in prepared.desired.properties.items() if not is_known(value))
        return (
            *(
                PropertyChange(told["property"], told["found"], told["expected"], known=True)
                for told in found
            ),
            *(PropertyChange(name, None, KNOWN_AFTER_APPLY, known=False) for name in unknown),
        )

    def _properties(self, prepared: Prepared, action: ChangeAction) -> tuple[PropertyChange, ...]:
        shown, measure = self._shown, prepared.node.stack.tree.bundle.stats.measure
        change, new = prepared.change, prepared.desired.properties
        old = {} if action is ChangeAction.ADD else prepared.node.state.previous or change.existing.properties
        given = (name for name, value in new.items() if value is not None)
        return tuple(
            PropertyChange(
                name, shown(old.get(name)), shown(new.get(name)), not measure(new.get(name)).unknown
            )
            for name in (given if action is ChangeAction.ADD else change.changed)
        )
