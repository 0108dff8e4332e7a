"""What the types that expand into a generated list of members have in common.

A group's `plan` leaves the names of its members in `data`, so that a resumed run finds the same ones.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Correction
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.template.reader import MAX_NAME_LENGTH, ResourceDefinition, Template
from orchweb.hot.values import Secret, Value, is_known, reveal
from orchweb.hot.versions import KILO
from orchweb.resources import fields
from orchweb.resources.base import Child, NestingType
from orchweb.resources.families import Family
from orchweb.resources.nesting.template import reach_into
from orchweb.resources.resource import Member, PlanContext, Resource

BATCH = {
    "max_batch_size": fields.integer("How many members to work on at once.", 1, default=1),
    "pause_time": fields.number("Seconds to wait between batches.", 0, default=0),
}
ROLLING = BATCH | {
    "min_in_service": fields.integer(
        "How many members must stay untouched at any time. Spares are added if need be.", 0, default=0
    )
}
BATCH_CREATE = Property("map", "Creates the members in batches.", keys=BATCH)


class GroupType(NestingType):
    family = Family.GROUP
    members_properties: ClassVar[Path] = ()
    """Where those of each member are written, among the group's own."""

    def members(self, resource: Resource) -> Sequence[str]:
        """The names of the members that the group is to have."""
        return resource.data.get("members") or ()

    def set_members(self, resource: Resource, names: Iterable[str]) -> None:
        """Have a group that will not be run hold these members, whatever its properties say."""
        resource.data |= {"members": list(names), "creating": False, "rolling": False}

    def member_property(self, member: str, path: Path) -> Path:
        """Where `path` in one member's properties comes from, among the group's own."""
        return (*self.members_properties, *path)

    def define(
        self, resource: Resource, context: PlanContext, names: Sequence[str]
    ) -> list[ResourceDefinition] | None:
        """The definitions of these members. None while their type is unknown."""
        raise NotImplementedError

    def members_behind(self, attribute: str) -> Collection[str] | None:
        """The only members whose own attributes one of the group's passes on. None if any may be."""
        return None

    def policy(self, resource: Resource, name: str) -> Value:
        """The plain value of `batch_create` or `rolling_update`, if the group has one."""
        return reveal(resource.update_policy.get(name))

    def deletes_as_it_goes(self, resource: Resource) -> bool:
        """Whether each wave of a rolling update deletes what it replaces. The template has to ask for it."""
        return True

    def spare_names(self, resource: Resource) -> Iterator[str]:
        """Names that the members of a larger group would have."""
        return iter(())

    def child(self, resource: Resource, context: PlanContext) -> Child | None:
        data = resource.data
        if (names := data.get("members")) is None:
            return None
        rolling = self.policy(resource, "rolling_update") if data.get("rolling") else None
        policy = rolling or (self.policy(resource, "batch_create") if data.get("creating") else None)
        if not policy or not is_known(policy):
            return self._holding(resource, context, names)
        serving = set(data.get("in_service", ()))
        unused = (name for name in self.spare_names(resource) if name not in serving)
        spares = list(islice(unused, _spare_count(policy, names, serving)))
        child = self._holding(resource, context, [*names, *spares])
        # Whatever adds to the members in service goes first. Heat then takes the rest from the last.
        new = [name for name in (*names, *spares) if name not in serving]
        old = [name for name in reversed(names) if name in serving]
        size = policy["max_batch_size"]
        waves = [part[start : start + size] for part in (new, old) for start in range(0, len(part), size)]
        pause, deletes = policy["pause_time"], bool(rolling) and self.deletes_as_it_goes(resource)
        return child and replace(child, waves=waves, pause=pause, rolling=deletes, spares=spares)

    def checkpoint(self, resource: Resource) -> dict[str, Value]:
        return {key: resource.data[key] for key in ("members", "removed") if key in resource.data}

    def needs_sample(self, resource: Resource) -> bool:
        """Whether validation has to make a member up, to see what the group's members would be."""
        return not self.members(resource)

    def _holding(self, resource: Resource, context: PlanContext, names: Sequence[str]) -> Child | None:
        if (members := self.define(resource, context, names)) is None:
            return None
        template = Template(context.source, KILO, {member.name: member for member in members})
        return Child(template, is_group=True)

    def built(self, resource: Resource) -> None:
        for key in ("creating", "rolling", "in_service"):
            resource.data.pop(key, None)


def define_member(name: str, member_type: Value, source: SourceRef, **parts: Any) -> ResourceDefinition:
    """The definition of a member, whose type may be marked as a secret."""
    is_secret = isinstance(member_type, Secret)
    return ResourceDefinition(name, reveal(member_type), source, type_is_secret=is_secret, **parts)


def begin_rollout(resource: Resource, *, redefined: bool) -> None:
    """The marks stay until the group is built, so that a retry or a rollback goes in batches too."""
    members = resource.child.members if resource.child else {}
    resource.data["in_service"] = [name for name, member in members.items() if member.in_service]
    if resource.previous is None:
        resource.data["creating"] = True
    elif redefined:
        resource.data["rolling"] = True


def has_changed(resource: Resource, name: str) -> bool:
    return resource.previous is not None and reveal(resource.previous.get(name)) != resource[name]


def _spare_count(policy: Mapping[str, Value], names: Sequence[str], serving: set[str]) -> int:
    """Members that are to go serve until the end, and so stand in for spares."""
    needed = min(policy.get("min_in_service", 0), len(names), len(serving))
    out = min(policy["max_batch_size"], len(serving.intersection(names)))
    return max(0, int(needed + out) - len(serving.union(names)))


def check_size(count: int, context: PlanContext, name: str) -> list[Problem]:
    """Refuse a huge group before naming its members. `name` is the property that sets its size."""
    limits = context.bundle.limits
    if count <= limits.resources:
        return []
    return [limits.exceeded("resources", "The number of members").inside("properties", name)]


def check_names(names: Iterable[str]) -> list[Problem]:
    message = "{value} cannot name a member. A name has 1 to {most} characters, and no slash."
    return [
        codes.BAD_NAME(message, value=name, most=MAX_NAME_LENGTH)
        for name in names
        if not 0 < len(name) <= MAX_NAME_LENGTH or "/" in name or "\0" in name
    ]


def by_member(
    resource: Resource, ask: Callable[[Member], Value], names: Collection[str] | None = None
) -> Value:
    """A map of each member's answer, or the unknown that stands for it."""
    if resource.child is None:
        return resource.unresolved
    members = resource.child.members
    names = resource.data.get("members") or () if names is None else names
    return {name: ask(members[name]) for name in names if name in members}


def references(resource: Resource, names: Collection[str] | None = None) -> Value:
    return by_member(resource, lambda member: member.reference(), names)


def _picked_references(resource: Resource, step: Value) -> Value:
    """As much of the list of the members' ids as `step` needs, since each of many readers may pick one."""
    if (
        resource.child
        and isinstance(step, int)
        and 0 <= step < len(names := resource.data.get("members") or ())
    ):
        members = resource.child.members
        for name in islice(filter(members.__contains__, names), step, None):
            return {step: members[name].reference()}
    return as_list(references(resource))


def gather(resource: Resource, name: str, selector: Selector, names: Collection[str] | None = None) -> Value:
    """For the attribute `name`, whose path starts with the name of an attribute of the members."""
    if not selector.steps:
        message = "The attribute {name} needs the name of a member's attribute after it."
        raise ProblemError(codes.UNKNOWN_OUTPUT(message, name=name, resource=resource.name))
    return by_member(
        resource, lambda member: member.attribute(str(selector.steps[0]), selector.rest()), names
    )


def as_list(answers: Value) -> Value:
    return list(answers.values()) if isinstance(answers, dict) else answers


def numbered_attribute(resource: Resource, name: str, selector: Selector) -> Value:
    """The attributes that groups and chains share."""
    if name == "refs":
        return selector.select(_picked_references(resource, next(iter(selector.steps), None)))
    if name == "attributes":
        return gather(resource, name, selector)
    if not name.startswith("resource."):
        try:
            return as_list(by_member(resource, lambda member: member.attribute(name, selector)))
        except ProblemError as error:
            hinted = (_with_own_hint(problem, resource, name) for problem in error.problems)
            raise ProblemError(*hinted) from None
    child = resource.child
    return reach_into(child, resource.name, name, selector) if child else resource.unresolved


def _with_own_hint(problem: Problem, group: Resource, name: str) -> Problem:
    """A name that the members lack may have been meant for the group itself."""
    if problem.arguments.get("name") != name or problem.extras.misspelt:
        return problem
    if name in ("outputs", "outputs_list"):
        hint = "That belongs to an AutoScalingGroup. Here, name the attribute directly."
        return replace(problem, hint=hint)
    first, dot, rest = name.partition(".")
    own = nearest(first, ["resource"] if dot else group.resource_type.attributes)
    correction = Correction(name, f"{own}{dot}{rest}", position=1)
    extras = replace(problem.extras, misspelt=True, correction=correction)
    return replace(problem, hint=f"Did you mean {own}{dot}{rest}?", extras=extras) if own else problem
