"""Totals what a plan takes of a project's quotas, at the moment when it takes most."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from orchweb.cloud.facts import Demand, Finder, Quota
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import QuotaUse
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import ResourceState
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import NOT_YET, Secret, Value, transform

_OVERLAP = (
    "It would fit in the end, but what an update replaces or drops is deleted last. Make the change in "
    "smaller steps, give a group a rolling_update policy, or have the cloud's operator raise the quota."
)
_TOO_MUCH = (
    "Ask for less, delete what the project no longer needs, or have the cloud's operator raise the quota."
)


class _Load(NamedTuple):
    """Amounts beyond what is in use now."""

    peak: int = 0
    lasting: int = 0


class _Excess(Struct, frozen=True):
    use: QuotaUse
    is_sure: bool
    is_passing: bool
    """What lasts would fit."""

    def __str__(self) -> str:
        use = self.use
        noun = use.name.removesuffix("s") if use.needed == 1 and " of " not in use.name else use.name
        return f"{use.needed:,} {noun}, with {use.free:,} of {use.limit:,} free"


class Totals:
    def __init__(self, validation: Validation, find: Finder) -> None:
        self._validation, self._find = validation, find
        self._added = {node: self._growth(node) for node in validation.changing()}
        self._held: dict[ResourceState, Demand] = {}
        wanted = (quota for demand in self._added.values() for quota, amount in demand.items() if amount != 0)
        self.quotas = list(dict.fromkeys(wanted))

    def _demand(self, state: ResourceState, properties: Mapping[str, Value]) -> Demand:
        """A total would give a hidden size away, so that counts as unknown."""
        public = transform(properties, lambda item: NOT_YET if isinstance(item, Secret) else item)
        return state.resource_type.demand(state, public, self._find)

    def _growth(self, node: ResourceNode) -> Demand:
        state = node.state
        new = self._demand(state, state.properties)
        if self._validation.prepared[node].change.action is not ChangeAction.UPDATE:
            return {} if state.physical_id and not state.untried else new
        if (old := self._demand(state, state.previous or state.properties)) == new:
            return {}
        pairs = {quota: (amount, old.get(quota, 0)) for quota, amount in new.items()}
        return {
            quota: None if now is None or then is None else now - then for quota, (now, then) in pairs.items()
        }

    def _freed(self, state: ResourceState, quota: Quota) -> int:
        if state.is_retained or state.untried:
            return 0
        if state not in self._held:
            self._held[state] = self._demand(state, state.properties) if state.physical_id else {}
        inside = state.nested.resources if state.nested else ()
        return (self._held[state].get(quota) or 0) + sum(self._freed(inner, quota) for inner in inside)

    def _load(self, stack: StackNode, quota: Quota, counts: Callable[[ResourceNode], bool]) -> _Load:
        """What goes is deleted last, but for what a batch of a rolling update has replaced."""
        loads = {}
        for name, node in stack.nodes.items():
            own = (self._added[node].get(quota) or 0) if node in self._added and counts(node) else 0
            loads[name] = self._load(node.child, quota, counts) if node.child else _Load(max(own, 0), own)
        freed = {state: self._freed(state, quota) for state in stack.state.retired}
        lasting = sum(load.lasting for load in loads.values()) - sum(freed.values())
        if not stack.parent or not (batches := self._validation.rolling.get(stack.parent)):
            return _Load(sum(load.peak for load in loads.values()), lasting)
        peak = held = 0
        for wave in batches.waves:
            peak = max(peak, held + sum(loads[name].peak for name in wave))
            held += sum(loads[name].lasting for name in wave)
            held -= sum(freed[old] for name in wave for old in stack.state.retired.named(name))
        return _Load(peak, lasting - sum(loads[name].lasting for name in batches.spares))

    def judge(self, readings: Mapping[Quota, tuple[int, int | None]]) -> None:
        """Add to the validation. `readings` has what is in use and the limit, where the cloud has told."""
        validation = self._validation
        assert validation.node
        excesses: dict[ResourceState, list[_Excess]] = {}
        for quota in self.quotas:
            load = self._load(validation.node, quota, lambda node: True)
            is_whole = not validation.unopened and all(
                demand.get(quota, 0) is not None for demand in self._added.values()
            )
            used, limit = readings.get(quota, (None, None))
            use = QuotaUse(quota.name, load.peak, is_whole, used, limit)
            validation.quotas += [use] if use.needed or not use.complete else []
            if use.exceeded:
                least = self._load(validation.node, quota, validation.is_certain).peak
                excess = _Excess(use, least > use.free, load.lasting <= use.free)
                excesses.setdefault(self._largest(quota), []).append(excess)
        for state, found in excesses.items():
            validation.foretell(_problem(found), state)

    def _largest(self, quota: Quota) -> ResourceState:
        """The resource that takes most. A group stands for all inside it."""
        shares: Counter[ResourceState] = Counter()
        for node, demand in self._added.items():
            groups = (link for link in node.state.lineage if link.nested and link.nested.is_group)
            shares[next(groups, node.state)] += demand.get(quota) or 0
        return max(shares, key=shares.__getitem__)


def _problem(excesses: Sequence[_Excess]) -> Problem:
    is_sure = any(excess.is_sure for excess in excesses)
    problem = codes.OVER_QUOTA(
        "The project's quota is too small: this {verb} {amounts}.",
        verb="needs" if is_sure else "may need",
        amounts="; ".join(map(str, excesses)),
        hint=_OVERLAP if all(excess.is_passing for excess in excesses) else _TOO_MUCH,
    )
    return problem if is_sure else problem.as_warning()
