"""Keeps the order of deletion across a move, for as long as no update has linked the resources anew.

An edge joins two resources of one stack. Where a move parts them, it joins what holds each instead.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, product

from msgspec.structs import replace

from orchweb.engine.apply.delete.order import dependencies_among
from orchweb.engine.cycles import find_cycles
from orchweb.engine.state import Dependency, ResourceState, StackState

MAX_PAIRS = 10_000
"""For one edge. Beyond that, what leaves its one end is not tied to what leaves the other."""

Need = tuple[ResourceState, ResourceState, Dependency | None]
"""The first resource needs the second: by this edge, or with None only as one of its `former_needs`."""


class FormerOrder:
    """Made before `travellers` move."""

    def __init__(self, root: StackState, travellers: Sequence[ResourceState]) -> None:
        self._travellers = set(travellers)
        self._by_id = {str(state.id): state for state in root.walk()}
        leaving: dict[ResourceState, list[ResourceState]] = {}
        for state in travellers:
            for link in state.lineage:
                leaving.setdefault(link, []).append(state)
        self._needs: list[Need] = []
        for state, needed, edge in self._stored():
            if state in leaving or needed in leaving:
                users, used = leaving.get(state, []), leaving.get(needed, [])
                pairs = chain(product([state, *users], [needed]), product([state], used))
                between = product(users, used) if len(users) * len(used) <= MAX_PAIRS else ()
                self._needs += ((*pair, edge) for pair in dict.fromkeys(chain(pairs, between)))

    def _stored(self) -> Iterator[Need]:
        for state in self._by_id.values():
            edges = ((str(edge.on), edge) for edge in state.edges)
            for key, edge in chain(edges, product(state.former_needs or (), [None])):
                if key in self._by_id:
                    yield state, self._by_id[key], edge

    def restore(self) -> set[ResourceState]:
        """Call this after the move. Returns the resources whose edges may have changed."""
        edges = {
            state: {edge.on: edge for edge in state.edges if self._is_beside(state, edge)}
            for state, _, _ in self._needs
        }
        former: dict[ResourceState, set[str]] = {}
        for user, used, edge in self._needs:
            for state, needed in self._as_siblings(user, used):
                if state not in edges:
                    edges[state] = {kept.on: kept for kept in state.edges}
                if edge:
                    edges[state].setdefault(needed.id, replace(edge, on=needed.id))
                else:
                    former.setdefault(state, set(state.former_needs or ())).add(str(needed.id))
        for state, by_target in edges.items():
            state.edges = list(by_target.values())
            state.former_needs = sorted(former[state]) if state in former else state.former_needs
        return {*edges, *chain(*map(_break_cycles, {state.stack for state in edges}))}

    def _is_beside(self, state: ResourceState, edge: Dependency) -> bool:
        needed = self._by_id.get(str(edge.on))
        return needed is not None and needed.stack is state.stack

    def _as_siblings(
        self, user: ResourceState, used: ResourceState
    ) -> list[tuple[ResourceState, ResourceState]]:
        """If one has moved into the other, the need passes to what that held before."""
        for outer, other in zip(user.lineage, used.lineage, strict=False):
            if outer is not other:
                return [(outer, other)]
        depth = min(len(user.lineage), len(used.lineage))
        guest = max(user.lineage, used.lineage, key=len)[depth:]
        hosts = (
            state
            for state in (guest[0].stack.resources if guest else ())
            if state is not guest[0] and state not in self._travellers and str(state.id) in self._by_id
        )
        return [(guest[0], host) if user in guest else (host, guest[0]) for host in hosts]


def _break_cycles(stack: StackState) -> Iterator[ResourceState]:
    """Two resources that move into one stack may lie on either side of a third."""
    for state, needed, _ in list(find_cycles(dependencies_among(stack.resources))):
        state.edges = [edge for edge in state.edges if edge.on != needed.id]
        yield state
