"""Finds the moves that would keep what a plan deletes: to a twin that the same plan adds."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from uuid import UUID

from orchweb.engine.plan.compare import ChangeAction, Course, decide
from orchweb.engine.plan.model import PlannedChange
from orchweb.engine.plan.prepare import Prepared
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import EVICTED, ResourceState
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Unknown, Value, is_known, reveal, transform

Likeness = Callable[[ResourceState], Hashable]


def twins(validation: Validation, changes: Iterable[PlannedChange]) -> dict[UUID, ResourceState]:
    """By the id of the one that would go. Two that fit alike get none, since their data may differ."""
    going, coming = set(), set()
    for change in (change for change in changes if change.certain):
        if change.loss and (change.action is ChangeAction.DELETE or change.because == "type"):
            going.add(change.loss.resource_id)
        if (change.action is ChangeAction.ADD or change.because == "type") and not change.imported:
            coming.add(change.resource_id)
    if not (going and coming):
        return {}
    gone = [state for state in validation.root.walk() if state.id in going and _can_move(state)]
    added = {node.state: planned for node, planned in validation.prepared.items() if node.state.id in coming}
    matcher = _Matcher(gone, added)
    matcher.pair_all()
    return matcher.found


def _can_move(state: ResourceState) -> bool:
    """A move of the address would take a successor of the same type along."""
    is_superseded = (heir := state.successor) is not None and heir.resource_type is state.resource_type
    return state.served and not is_superseded and EVICTED not in state.data


class _Matcher:
    """Pairs what is alone in its likeness on both sides: stacks first, and the strictest likeness first."""

    def __init__(self, gone: list[ResourceState], added: Mapping[ResourceState, Prepared]) -> None:
        self._gone, self._added = dict.fromkeys(gone), dict(added)
        self._lost_ids = {state.physical_id for state in gone} - {""}
        self.found: dict[UUID, ResourceState] = {}

    def pair_all(self) -> None:
        self._pair(lambda state: (_contents(state), self._settings(state)), nests=True)
        self._pair(lambda state: (state.type, self._settings(state)), nests=True)
        self._pair(_contents, nests=True)
        self._pair(lambda state: (state.name, self._settings(state)))
        self._pair(self._settings)
        self._pair(lambda state: None, strictly=True)
        self._pair(lambda state: state.name)

    def _pair(self, likeness: Likeness, *, nests: bool = False, strictly: bool = False) -> None:
        alike: dict[Hashable, tuple[list[ResourceState], list[ResourceState]]] = {}
        for side, states in enumerate((list(self._gone), list(self._added))):
            for state in (state for state in states if bool(state.nested) is nests):
                alike.setdefault((state.resource_type.name, likeness(state)), ([], []))[side].append(state)
        for olds, news in alike.values():
            if len(olds) == len(news) == 1:
                pairs = list(self._with_contents(olds[0], news[0]))
                if pairs and all(self._would_serve(old, new, strictly=strictly) for old, new in pairs):
                    self.found[olds[0].id] = news[0]
                    for old, new in pairs:
                        del self._gone[old], self._added[new]

    def _with_contents(
        self, old: ResourceState, new: ResourceState
    ) -> Iterator[tuple[ResourceState, ResourceState]]:
        """The two, unless either is taken, and the namesakes inside them."""
        if old in self._gone and new in self._added:
            yield old, new
            if old.nested and new.nested:
                for name in old.nested.members.keys() & new.nested.members.keys():
                    yield from self._with_contents(old.nested.members[name], new.nested.members[name])

    def _would_serve(self, old: ResourceState, new: ResourceState, *, strictly: bool) -> bool:
        """`strictly`, the two may differ only in what is known after apply."""
        desired = self._added[new].desired
        with suppress(ProblemError):
            change = decide(desired, old, Course())
            differs = strictly and any(is_known(desired.properties.get(name)) for name in change.changed)
            return not (differs or (change.action is ChangeAction.REPLACE and change.certain))
        return False

    def _settings(self, state: ResourceState) -> str:
        """The id of another resource that goes is as good as the unknown id of one that comes."""

        def blurred(item: Value) -> Value:
            is_open = isinstance(item, Unknown) or (isinstance(item, str) and item in self._lost_ids)
            return "?" if is_open else item

        return json.dumps(transform(reveal(state.properties), blurred), default=str)


def _contents(state: ResourceState) -> Hashable:
    inside = state.nested.members.items() if state.nested else ()
    return frozenset((name, inner.resource_type.name, _contents(inner)) for name, inner in inside)
