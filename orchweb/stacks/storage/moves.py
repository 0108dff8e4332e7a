"""Makes moves in the stored stack: all at once, and just before the first work of their operation."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Case, F, OuterRef, Subquery, TextField, When
from django.db.models import Value as Constant
from django.db.models.functions import Concat

from orchweb.database import bulk
from orchweb.engine.apply.store import StatusEvent
from orchweb.engine.refactoring.moves import Shift, carried, in_force
from orchweb.engine.refactoring.relocation import Relocation
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.stacks.models import Edge, Event, Operation, Resource, Run, Stack
from orchweb.stacks.storage import rows

_EVENTS_AT_ONCE = 500
_RESOURCE_FIELDS = ("name", "stack_id", "address", "retired", "data", "former_needs", "physical_id")


def made_since(root: Stack, operation_id: int | None) -> list[Shift]:
    """The shifts in force of all the operations after one, oldest first."""
    later = root.operations.filter(pk__gt=operation_id or 0).exclude(moves=[])
    return in_force(
        shift for moves in later.values_list("moves", flat=True) for shift in rows.shifts_of(moves)
    )


def latest_asked(root: Stack) -> Shift:
    """The last moves that were made, unless it was a rollback or a restore that made them."""
    latest = root.operations.exclude(moves=[]).values_list("action", "moves").last()
    return rows.shifts_of(latest[1])[-1] if latest and latest[0] == Action.UPDATE else frozenset()


def make_pending(run: Run, operation: Operation) -> None:
    """The caller has just taken the lease, so no other worker still has the old addresses."""
    relocation = Relocation(rows.load_state(run.pk), planned=False)
    relocation.apply(rows.shifts_of(run.pending_moves))
    readdressed = [state for state, origin in relocation.origins.items() if state.address != origin.address]
    _write(run.pk, relocation.touched.union(readdressed), relocation.touched)
    _carry_history(relocation, [state.nested.id for state in readdressed if state.nested])
    notes = (
        StatusEvent(state.stack, state, Action.UPDATE, Status.COMPLETE, reason, state.shown_id)
        for state, origin in relocation.moved
        if not state.untried and (reason := f"Moved from {origin.address}")
    )
    bulk.insert(Event, [rows.of_event(note, run.pk, operation.pk) for note in notes])
    run.stack.protected = sorted(carried(run.stack.protected, relocation.journeys))
    run.stack.save(update_fields=["protected"])
    run.pending_moves, run.version = [], run.version + 1
    run.save(update_fields=["pending_moves", "version"])


def _write(root_id: UUID, changed: set[ResourceState], linked: set[ResourceState]) -> None:
    stacks = [rows.of_stack(state.nested, root_id) for state in changed if state.nested]
    bulk.insert(Stack, stacks, ["parent_id", "depth", "address"])
    resources = [rows.of_resource(state, root_id) for state in changed]
    bulk.insert(Resource, resources, _RESOURCE_FIELDS)
    bulk.delete(Edge, "resource_id", [state.id for state in linked])
    bulk.insert(Edge, [edge for state in linked for edge in rows.of_edges(state, root_id)])


def _carry_history(relocation: Relocation, readdressed_stacks: Sequence[UUID]) -> None:
    """The events of a resource go with it, and so do those of the deleted ones that had its name."""
    by_id = {state.id: state for state in relocation.origins}
    by_place = {(origin.stack_id, origin.name): state for state, origin in relocation.moved}
    events = Event.objects.filter(root_id=relocation.root.id)
    keys: dict[ResourceState, list[int]] = {}
    for key, resource_id, stack_id, name in events.values_list("pk", "resource_id", "stack_id", "name"):
        if resource_id and (namesake := by_place.get((stack_id, name))):
            keys.setdefault(by_id.get(resource_id, namesake), []).append(key)
    for state, found in keys.items():
        for batch in bulk.batches(found, _EVENTS_AT_ONCE):
            place = {"stack_id": state.stack.id, "name": state.name, "address": str(state.address)}
            Event.objects.filter(pk__in=batch).update(**place)
    holder = Subquery(Stack.objects.filter(pk=OuterRef("stack_id")).values("address"))
    inside = Concat(holder, Constant("."), F("name"), output_field=TextField())
    for stack_ids in bulk.batches(list(readdressed_stacks), _EVENTS_AT_ONCE):
        address = Case(When(resource_id=None, then=holder), default=inside)
        events.filter(stack_id__in=stack_ids).update(address=address)
