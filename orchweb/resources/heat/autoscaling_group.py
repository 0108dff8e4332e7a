import base64
import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice

from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import Unknown, Value, is_known, opened, reveal, section_of
from orchweb.resources import fields
from orchweb.resources.nesting import groups
from orchweb.resources.nesting.template import ask_member, no_such_member
from orchweb.resources.resource import CHECKPOINT, PlanContext, Resource, now

LONGEST_COOLDOWN = 10**9
_ONE_BY_ONE = {name: field.default for name, field in groups.ROLLING.items()}
_PASSED_ON = ("properties", "metadata", "update_policy", "deletion_policy")
_KEYS = ("type", "description", *_PASSED_ON)


def _size(description: str) -> Property:
    return fields.integer(description, 0, required=True, updatable=True)


class AutoScalingGroup(groups.GroupType):
    """Like members, whose number scaling policies change. Failed ones go first, and then the oldest."""

    name = "OS::Heat::AutoScalingGroup"
    properties = {
        "resource": Property("map", "The definition of each member.", required=True, updatable=True),
        "min_size": _size("The fewest members."),
        "max_size": _size("The most members."),
        "desired_capacity": fields.integer(
            "How many members to have after each create or update.", updatable=True
        ),
        "cooldown": fields.integer("Seconds after a change in which no policy acts.", updatable=True),
        "rolling_updates": Property(
            "map",
            "Sets the batches in which a new definition is applied, and has each delete what it replaces.",
            keys=groups.ROLLING,
            updatable=True,
        ),
    }
    members_properties = ("resource", "properties")
    attributes = {
        "current_size": "How many members are in service.",
        "refs": "Their ids, oldest first.",
        "refs_map": "Their ids, by name.",
        "outputs": "With an attribute after it: that of each member, by name.",
        "outputs_list": "The same as a list. `resource.N` is the id at position N, and `resource.N.X` its X.",
    }

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        groups.begin_rollout(resource, redefined=groups.has_changed(resource, "resource"))
        problems = [*_check_definition(resource.properties["resource"]), *_check_sizes(resource)]
        least, most, desired = resource["min_size"], resource["max_size"], resource["desired_capacity"]
        if is_known([least, most, desired]):
            if context.earlier and (earlier := context.earlier.get("members")) is not None:
                resource.data["members"], desired = earlier, len(earlier)  # Policies may have scaled it.
            elif context.only_repairs and resource.served:
                desired = None
            size = max(least, min(desired or len(resource.data.get("members") or ()), most))
            too_many = groups.check_size(size, context, "desired_capacity" if desired else "min_size")
            if not too_many:
                resource.data["most"] = min(most, context.bundle.limits.resources)
                cooldown = resource["cooldown"] if is_known(resource["cooldown"]) else None
                resize(resource, size, cooldown, resource.data.get(CHECKPOINT, {}).get("members"))
                return problems
            problems += too_many
        resource.data["members"] = None
        return problems

    def policy(self, resource: Resource, name: str) -> Value:
        return (resource["rolling_updates"] or _ONE_BY_ONE) if name == "rolling_update" else None

    def deletes_as_it_goes(self, resource: Resource) -> bool:
        return resource["rolling_updates"] is not None

    def spare_names(self, resource: Resource) -> Iterator[str]:
        return (name for _, name in _new_names(resource))

    def define(
        self, resource: Resource, context: PlanContext, names: Sequence[str]
    ) -> list[ResourceDefinition] | None:
        definition = opened(resource.properties["resource"])
        if not isinstance(definition, dict) or not isinstance(reveal(definition.get("type")), str):
            return None
        given = {key: definition[key] for key in _PASSED_ON if definition.get(key) is not None}
        source = context.source / "properties" / "resource"
        return [groups.define_member(name, definition["type"], source, **given) for name in names]

    def built(self, resource: Resource) -> None:
        super().built(resource)
        _cool_down(resource)

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        names = list(section_of(exported, "resources"))
        if problems := groups.check_names(names):
            raise ProblemError(*problems)
        # Heat's export does not say which are the oldest, and among those of one age it goes by name.
        order = section_of(exported, "resource_data").get("members")
        ours = isinstance(order, list) and sorted(map(str, order)) == sorted(names)
        resource.data["members"] = list(map(str, order)) if ours and order else sorted(names)

    def attribute_names(self, resource: Resource) -> Collection[str]:
        return ("current_size", "refs", "refs_map")

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        names = in_service(resource)
        match name:
            case "current_size":
                return len(names) if resource.child else resource.unresolved
            case "refs":
                return groups.as_list(groups.references(resource, names))
            case "refs_map":
                return groups.references(resource, names)
            case "outputs":
                return groups.gather(resource, name, selector, names)
            case "outputs_list":
                return groups.as_list(groups.gather(resource, name, selector, names))
        if not name.startswith("resource."):
            hint = suggest(name, self.attributes) or f"For that of each member, use outputs_list, {name}."
            message = "{type} has no attribute {name}."
            raise ProblemError(
                codes.UNKNOWN_OUTPUT(message, type=self.name, name=name, resource=resource.name, hint=hint)
            )
        if resource.child is None:
            return resource.unresolved
        position = name.split(".")[1]
        try:
            member = resource.child.members[names[int(position)]]
        except (ValueError, LookupError):
            raise no_such_member(resource.name, position, f"Its size is {len(names)}.") from None
        return ask_member(member, name, selector)


def in_service(group: Resource) -> list[str]:
    """Oldest first. Members that a signal has only just asked for count too."""
    members = group.child.members if group.child else {}
    names = group.data.get("members") or ()
    return [name for name in names if name not in members or members[name].in_service]


def leaving_at(group: Resource, size: int, good: Collection[str] | None = None) -> set[str]:
    """The members that a group loses by shrinking. Any that a failed update added to the `good` go first."""
    names, serving = group.data.get("members") or [], set(in_service(group))
    proven = set(names if good is None else good)
    return set(sorted(names, key=lambda name: (name in proven, name in serving))[: max(len(names) - size, 0)])


def resize(group: Resource, size: int, cooldown: float | None, good: Collection[str] | None = None) -> None:
    """Choose the members. The cooldown starts now, and again once they are built.

    Those that a failed update dropped, and that still exist, come back before any is added.
    """
    names, leaving = group.data.get("members") or [], leaving_at(group, size, good)
    if group.child and (room := size - len(names)) > 0:
        present = set(names)
        dropped = [name for name in dict(group.child.in_use) if name not in present]
        names = dropped[-room:] + names
    added = dict(islice(_new_names(group), max(size - len(names), 0)))
    group.data["members"] = [name for name in names if name not in leaving] + sorted(added.values())
    group.data["serial"] = max(added, default=group.data.get("serial", 0))
    group.data["cooldown"] = min(max(cooldown or 0, 0), LONGEST_COOLDOWN)
    _cool_down(group)


def cooldown_left(group: Resource) -> float:
    return max(float(group.data.get("cooldown_end", 0)) - now().timestamp(), 0)


def _cool_down(group: Resource) -> None:
    end = now().timestamp() + group.data["cooldown"]
    group.data["cooldown_end"] = max(end, group.data.get("cooldown_end", 0))


def _new_names(group: Resource) -> Iterator[tuple[int, str]]:
    """Names that look random, as Heat's are, but that a preview can foretell. Each has its serial number."""
    taken = set(group.data.get("members") or ())
    for serial in count(group.data.get("serial", 0) + 1):
        digest = hashlib.sha256(f"{group.address}/{serial}".encode()).digest()
        if (name := base64.b32encode(digest).decode().lower()[:12]) not in taken:
            yield serial, name


def _check_definition(definition: Value) -> Iterator[Problem]:
    at, definition = ("properties", "resource"), opened(definition)
    if not isinstance(definition, dict):
        return
    if not isinstance(reveal(definition.get("type")), str | Unknown):
        yield codes.BAD_DEFINITION("The members' definition needs a type, as text.", at=(*at, "type"))
    for key in (key for key in definition if key not in _KEYS):
        message = "The key {name} has no effect in the members' definition."
        hint = suggest(key, _KEYS, "keys")
        yield codes.UNKNOWN_KEY(message, name=key, at=(*at, key), hint=hint).as_warning()
    if not isinstance(reveal(definition.get("metadata")), dict | Unknown | None):
        yield codes.BAD_DEFINITION("The members' metadata must be a map.", at=(*at, "metadata"))


def _check_sizes(resource: Resource) -> Iterator[Problem]:
    pairs = (("min_size", "max_size"), ("min_size", "desired_capacity"), ("desired_capacity", "max_size"))
    for small, large in pairs:
        sizes = [resource[small], resource[large]]
        if all(isinstance(size, int) for size in sizes) and sizes[0] > sizes[1]:
            blamed = large if large == "desired_capacity" else small
            message = "{small} cannot be more than {large}."
            yield codes.CONSTRAINT(message, small=small, large=large, at=("properties", blamed))
            return
