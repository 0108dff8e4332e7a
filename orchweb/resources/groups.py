"""What the types that unfold into like members have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from orchweb.hot.constraints import Range
from orchweb.hot.places import Place
from orchweb.hot.problems import ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.selection import Selector
from orchweb.hot.template import ResourceDefinition, Template
from orchweb.hot.values import Value
from orchweb.hot.versions import KILO
from orchweb.resources.base import Child, NestingType
from orchweb.resources.resource import Member, Resource, Site

BATCH = {
    "max_batch_size": Property(
        "integer", "How many members to work on at once.", default=1, constraints=[Range(min=1)]
    ),
    "pause_time": Property(
        "number", "Seconds to wait between batches.", default=0, constraints=[Range(min=0)]
    ),
}
ROLLING = BATCH | {
    "min_in_service": Property(
        "integer", "How many members must stay untouched.", default=0, constraints=[Range(min=0)]
    )
}


def group_of(place: Place, members: Iterable[ResourceDefinition]) -> Child:
    return Child(Template(place, KILO, {member.name: member for member in members}), is_group=True)


def check_size(count: int, site: Site) -> None:
    """Refuse a huge group before making its members."""
    if count > site.bundle.limits.resources:
        raise ProblemError(site.bundle.limits.exceeded("resources", "The number of members"))


def in_batches(
    child: Child, policy: Mapping[str, Value], names: Sequence[str], first: Sequence[str] = ()
) -> Child:
    size = policy["max_batch_size"]
    waves = [names[start : start + size] for start in range(0, len(names), size)]
    return replace(child, waves=[first, *waves] if first else waves, pause=policy["pause_time"])


def spare_count(policy: Mapping[str, Value], size: int) -> int:
    """How many extra members keep `min_in_service` while a batch is out."""
    return max(0, min(policy["min_in_service"], size) + min(policy["max_batch_size"], size) - size)


def rolling(
    child: Child, policy: Mapping[str, Value], existing: Iterable[str], spares: Sequence[str] = ()
) -> Child:
    """New members and spares come first, and then the existing ones in batches, from the last."""
    existing = set(existing) - set(spares)
    names = list(child.template.resources)
    old = [name for name in reversed(names) if name in existing]
    return replace(
        in_batches(child, policy, old, [name for name in names if name not in existing]), spares=spares
    )


class GroupType(NestingType):
    def member_names(self, resource: Resource) -> Sequence[str] | None:
        """In order. None while they are unknown."""
        raise NotImplementedError

    def each(self, resource: Resource, ask: Callable[[Member], Value]) -> Value:
        """A map of each member's answer, or the unknown that stands for it."""
        names = self.member_names(resource)
        if names is None or resource.child is None:
            return resource.unresolved
        members = resource.child.members
        return {name: ask(members[name]) for name in names if name in members}

    def references(self, resource: Resource) -> Value:
        return self.each(resource, lambda member: member.reference())

    def gather(self, resource: Resource, name: str, selector: Selector) -> Value:
        return self.each(resource, lambda member: member.attribute(name, selector))


def as_list(by_member: Value) -> Value:
    return list(by_member.values()) if isinstance(by_member, dict) else by_member
