"""Gives resources their new addresses in a state: the same for a plan and for the stored stack.

A move that no longer fits is no error here. A rollback has to undo its moves whatever has happened since.
"""

from collections.abc import Iterable, Iterator
from uuid import UUID

from msgspec import Struct

from orchweb.engine.refactoring.moves import Move, Shift
from orchweb.engine.refactoring.order import FormerOrder
from orchweb.engine.state import EVICTED, ResourceState, StackState
from orchweb.hot.address import Address
from orchweb.resources.base import NestingType
from orchweb.resources.catalogue import TEMPLATE
from orchweb.resources.resource import FORMER_PLACES


class FormerPlace(Struct, frozen=True):
    stack_id: UUID
    name: str
    address: Address


def standing_at(root: StackState) -> dict[Address, list[ResourceState]]:
    """What a move of each address takes along: the resource, and those that it has replaced."""
    found: dict[Address, list[ResourceState]] = {}
    for state in root.walk():
        if EVICTED not in state.data:
            found.setdefault(state.address, []).append(state)
    return found


class Relocation:
    def __init__(self, root: StackState, *, planned: bool) -> None:
        self.root, self._planned = root, planned
        self.origins: dict[ResourceState, FormerPlace] = {}
        """Where each resource of the tree was, once anything has moved."""
        self.touched: set[ResourceState] = set()
        """The resources that have changed in more than their address."""

    @property
    def moved(self) -> Iterator[tuple[ResourceState, FormerPlace]]:
        """The resources that have another name or stack, and not those that only lie inside one."""
        for state, origin in self.origins.items():
            if (state.stack.id, state.name) != (origin.stack_id, origin.name):
                yield state, origin

    @property
    def journeys(self) -> list[Move]:
        """Of every resource, each before those that are now inside it. Most end where they began."""
        journeys = (Move(origin.address, state.address) for state, origin in self.origins.items())
        return sorted(journeys, key=lambda journey: len(journey.new.names))

    def apply(self, shifts: Iterable[Shift]) -> None:
        for shift in shifts:
            self.origins = self.origins or {
                state: FormerPlace(state.stack.id, state.name, state.address) for state in self.root.walk()
            }
            self._shift(shift)

    def _shift(self, shift: Shift) -> None:
        standing = standing_at(self.root)
        outermost_first = sorted(shift, key=lambda move: (len(move.new.names), move.new.names))
        arrivals = {move.new: standing[move.old] for move in outermost_first if move.old in standing}
        for namesakes in arrivals.values():
            namesakes.sort(key=lambda state: state.is_retired)
        travellers = [state for namesakes in arrivals.values() for state in namesakes]
        order = FormerOrder(self.root, travellers)
        for state in travellers:
            state.stack.release(state)
        for state in travellers:
            self._reinstate(state.stack, state.name)
        for address, namesakes in arrivals.items():
            self._put(namesakes, self._stack_at(address.names[:-1]), address.names[-1])
        for stack in self.root.stacks():
            vars(stack).pop("address", None)  # The property is cached.
        self.touched.update(travellers, order.restore())

    def _put(self, namesakes: list[ResourceState], stack: StackState, name: str) -> None:
        self._evict(stack, name)
        for state in namesakes:
            places, place = state.data.get(FORMER_PLACES, []), [str(state.stack.id), state.name]
            state.data = state.data | {FORMER_PLACES: places if place in places else [*places, place]}
            state.stack, state.name = stack, name
            if stack.members.setdefault(name, state) is not state:
                stack.retired.add(state)

    def _evict(self, stack: StackState, name: str) -> None:
        """Retire what has the name. It gets that back if a later move, such as a rollback's, frees it."""
        if name in stack.members:
            stack.retired.add(stack.members.pop(name))
        for state in stack.retired.named(name):
            state.data = state.data | {EVICTED: True}
            self.touched.add(state)

    def _reinstate(self, stack: StackState, name: str) -> None:
        for state in reversed(list(stack.retired.named(name))):
            state.data = {key: value for key, value in state.data.items() if key != EVICTED}
            self.touched.add(state)
            if stack.members.setdefault(name, state) is state:
                stack.retired.discard(state)

    def _stack_at(self, names: Iterable[str]) -> StackState:
        """Placeholders stand for the nested stacks and groups that the update is yet to make."""
        stack = self.root
        for name in names:
            namesakes = (stack.members.get(name), *stack.former(name))
            holder = next((state for state in namesakes if state and state.nested), None)
            stack = holder.nested if holder and holder.nested else self._placeholder(stack, name)
        return stack

    def _placeholder(self, stack: StackState, name: str) -> StackState:
        holder = stack.members.get(name)
        if holder and (holder.external or not isinstance(holder.resource_type, NestingType)):
            stack.retired.add(holder)
            self.touched.add(holder)
            holder = None
        holder = holder or ResourceState(name=name, resource_type=TEMPLATE, type=TEMPLATE.name, stack=stack)
        nested = holder.nested = holder.new_stack(planned=self._planned)
        stack.members[name], holder.physical_id = holder, str(nested.id)
        self.touched.add(holder)
        return nested
