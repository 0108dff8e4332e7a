from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice

from orchweb.hot.constraints import Length
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import Secret, Value, is_known, opened, parts_of, reveal, section_of
from orchweb.resources import fields
from orchweb.resources.nesting import groups
from orchweb.resources.resource import CHECKPOINT, PlanContext, Resource

MAX_INDEX_DIGITS = 5
"""Bounds the gaps that an export's member names can imply."""


class ResourceGroup(groups.GroupType):
    """A number of resources made from one definition, and named 0, 1, 2 and so on."""

    name = "OS::Heat::ResourceGroup"
    properties = {
        "count": fields.integer("How many members.", 0, default=1, updatable=True),
        "index_var": Property(
            "string",
            "Text that stands for a member's name in its properties.",
            default="%index%",
            constraints=[Length(min=3)],
        ),
        "resource_def": Property(
            "map",
            "The definition of each member.",
            required=True,
            updatable=True,
            keys={
                "type": fields.text("A type, or a template.", required=True),
                "properties": Property("map", "One that is null is left out."),
                "metadata": Property("map"),
            },
        ),
        "removal_policies": fields.records(
            "Members to remove, by name or id. Their names are not used again.",
            {"resource_list": Property("list", default=[])},
            default=[],
            updatable=True,
        ),
        "removal_policies_mode": fields.choice(
            "Whether removals add to the earlier ones, or replace them.",
            "append",
            "update",
            default="append",
            updatable=True,
        ),
    }
    members_properties = ("resource_def", "properties")
    update_policy = {
        "batch_create": groups.BATCH_CREATE,
        "rolling_update": Property("map", "Applies a new resource_def in batches.", keys=groups.ROLLING),
    }
    attributes = {
        "refs": "The ids of the members, as a list.",
        "refs_map": "The ids of the members, by name.",
        "attributes": "With an attribute after it: that of each member, by name. Any other name gives that "
        "attribute of each member as a list. `resource.N` is the id of member N, and `resource.N.X` its X.",
        "removed_rsrc_list": "The names of the removed members.",
    }

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        groups.begin_rollout(resource, redefined=groups.has_changed(resource, "resource_def"))
        if context.earlier and len(context.earlier.get("members") or ()) == resource["count"]:
            resource.data |= {key: context.earlier.get(key) or [] for key in ("members", "removed")}
            return ()
        earlier = set(resource.data.get("removed") or ())
        resource.data |= {"removed": None, "members": None}
        if not is_known([resource["removal_policies"], resource["removal_policies_mode"]]):
            return ()
        # What a failed update removed still exists, and goes only if these policies name it too.
        lasting = resource.data.get(CHECKPOINT, {}).get("removed", earlier) or ()
        kept = set(lasting) if resource["removal_policies_mode"] == "append" else set()
        resource.data["removed"] = sorted(kept.union(_removals(resource, earlier)))
        if not is_known(resource["count"]):
            return ()
        if not (problems := groups.check_size(resource["count"], context, "count")):
            resource.data["members"] = list(islice(_names(resource), resource["count"]))
        return problems

    def spare_names(self, resource: Resource) -> Iterator[str]:
        return islice(_names(resource), resource["count"], None)

    def define(
        self, resource: Resource, context: PlanContext, names: Sequence[str]
    ) -> list[ResourceDefinition] | None:
        definition, index_var = resource.properties["resource_def"], resource["index_var"]
        if not isinstance(definition, dict) or not is_known([definition["type"], index_var]):
            return None
        member_type, source = definition["type"], context.source / "properties" / "resource_def"
        properties, metadata = opened(definition["properties"] or {}), definition["metadata"] or {}
        if isinstance(properties, dict):
            properties = {key: value for key, value in properties.items() if value is not None}
        with_index = _filler(properties, index_var) or (lambda name: properties)
        return [
            groups.define_member(name, member_type, source, properties=with_index(name), metadata=metadata)
            for name in names
        ]

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        """Heat's export usually leaves out the removed names, but they show as gaps between the members."""
        data = section_of(exported, "resource_data")
        listed = data.get("removed") or str(data.get("name_blacklist") or "").split(",")
        names = section_of(exported, "resources")
        indices = (int(name) for name in names if name.isdecimal() and len(name) <= MAX_INDEX_DIGITS)
        removed = {*resource.data["removed"], *map(str, range(max(indices, default=0)))} - names.keys()
        removed.update(map(str, listed) if isinstance(listed, list) else ())
        resource.data["removed"] = sorted(removed - {""})
        resource.data["members"] = list(islice(_names(resource), resource["count"]))

    def members_behind(self, attribute: str) -> Collection[str] | None:
        if attribute.startswith("resource."):
            return attribute.split(".")[1:2]
        return () if attribute in ("refs", "refs_map") else None

    def attribute_names(self, resource: Resource) -> Collection[str]:
        return ("refs", "refs_map", "removed_rsrc_list")

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        if name == "refs_map":
            return groups.references(resource)
        if name == "removed_rsrc_list":
            removed = resource.data.get("removed")
            return resource.unresolved if removed is None else removed
        is_empty = resource.child and not resource.child.members
        if is_empty and name.startswith("resource.") and (selector.steps or name.count(".") > 1):
            return None  # Heat refuses only the id of a member that an empty group lacks.
        return groups.numbered_attribute(resource, name, selector)


def _names(resource: Resource) -> Iterator[str]:
    removed = set(resource.data["removed"])
    return (name for name in map(str, count()) if name not in removed)


def _removals(resource: Resource, earlier: Collection[str]) -> Iterator[str]:
    """Once the group exists, an entry counts only if it is the name or the id of a member."""
    entries = {str(entry) for policy in resource["removal_policies"] for entry in policy["resource_list"]}
    if resource.child is None:
        yield from entries
        return
    members = resource.child.members
    named = {entry for entry in entries if entry in members or entry in earlier}
    yield from named
    if ids := entries - named:
        known = (*members.items(), *resource.child.in_use)
        yield from (name for name, member in known if str(reveal(member.reference())) in ids)


def _filler(value: Value, index_var: str) -> Callable[[str], Value] | None:
    """What gives `value` with a member's name in it. The parts that have no `index_var` are shared."""
    if isinstance(value, str):
        return (lambda name: value.replace(index_var, name)) if index_var in value else None
    if isinstance(value, Secret):
        inner = _filler(value.value, index_var)
        return inner and (lambda name: Secret(inner(name)))
    fillers = {key: filler for key, part in parts_of(value) if (filler := _filler(part, index_var))}

    def fill(name: str) -> Value:
        filled = value.copy()
        for key, filler in fillers.items():
            filled[key] = filler(name)
        return filled

    return fill if fillers else None
