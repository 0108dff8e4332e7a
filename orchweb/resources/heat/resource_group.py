from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, islice

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues, Length, Range
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.selection import Selector
from orchweb.hot.template import ResourceDefinition
from orchweb.hot.values import Secret, Value, is_known, opened, reveal, transform
from orchweb.resources import groups
from orchweb.resources.base import Child
from orchweb.resources.nested import reach_into
from orchweb.resources.resource import Resource, Site


class ResourceGroup(groups.GroupType):
    """A number of resources made from one definition, and named 0, 1, 2 and so on."""

    name = "OS::Heat::ResourceGroup"
    properties = {
        "count": Property(
            "integer", "How many members.", default=1, constraints=[Range(min=0)], updatable=True
        ),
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
                "type": Property("string", required=True),
                "properties": Property("map"),
                "metadata": Property("map"),
            },
        ),
        "removal_policies": Property(
            "list",
            "Members to remove, by name or id. Their names are not used again.",
            default=[],
            updatable=True,
            items=Property("map", keys={"resource_list": Property("list", default=[])}),
        ),
        "removal_policies_mode": Property(
            "string",
            "Whether removals add to the earlier ones, or replace them.",
            default="append",
            constraints=[AllowedValues(["append", "update"])],
            updatable=True,
        ),
    }
    update_policy = {
        "batch_create": Property("map", keys=groups.BATCH),
        "rolling_update": Property("map", keys=groups.ROLLING),
    }
    attributes = {
        "refs": "The ids of the members, as a list.",
        "refs_map": "The ids of the members, by name.",
        "attributes": "One attribute of each member, by name. Any other name gives that one as a list.",
        "removed_rsrc_list": "The names of the removed members.",
    }

    def plan(self, resource: Resource, site: Site) -> Iterable[Problem]:
        resource.data["existing"] = list(resource.child.members) if resource.child else None
        if is_known([resource["removal_policies"], resource["removal_policies_mode"]]):
            earlier = set(resource.data.get("removed") or ())
            kept = earlier if resource["removal_policies_mode"] == "append" else set()
            resource.data["removed"] = sorted(kept | set(self._removals(resource, earlier)))
        else:
            resource.data["removed"] = None
        return ()

    def _removals(self, resource: Resource, earlier: Collection[str]) -> Iterator[str]:
        members = resource.child.members if resource.child else None
        for policy in resource["removal_policies"]:
            for entry in map(str, policy["resource_list"]):
                if members is None or entry in members or entry in earlier:
                    yield entry
                else:
                    yield from (
                        name for name, member in members.items() if reveal(member.reference()) == entry
                    )

    def member_names(self, resource: Resource, extra: int = 0) -> Sequence[str] | None:
        removed = resource.data.get("removed")
        if removed is None or not is_known(resource["count"]):
            return None
        return list(
            islice((name for name in map(str, count()) if name not in removed), resource["count"] + extra)
        )

    def child(self, resource: Resource, site: Site) -> Child | None:
        if not is_known(resource["count"]):
            return None
        groups.check_size(resource["count"], site)
        names, existing = self.member_names(resource), resource.data.get("existing")
        if names is None or (child := self._child(resource, site, names)) is None:
            return None
        batch, rolling = (
            resource.update_policy.get("batch_create"),
            resource.update_policy.get("rolling_update"),
        )
        if existing is None or resource.previous is None:
            return groups.in_batches(child, reveal(batch), names) if batch and is_known(batch) else child
        if (
            not rolling
            or not is_known(rolling)
            or reveal(resource.previous["resource_def"]) == resource["resource_def"]
        ):
            return child
        with_spares = self.member_names(resource, groups.spare_count(reveal(rolling), len(names))) or []
        child = self._child(resource, site, with_spares) or child
        return groups.rolling(child, reveal(rolling), existing, with_spares[len(names) :])

    def sample(self, resource: Resource, site: Site) -> Child | None:
        return None if self.member_names(resource) else self._child(resource, site, ["0"])

    def _child(self, resource: Resource, site: Site, names: Sequence[str]) -> Child | None:
        definition, index_var = resource.properties["resource_def"], resource["index_var"]
        if not isinstance(definition, dict) or not is_known([definition["type"], index_var]):
            return None
        place = site.place / "properties" / "resource_def"
        properties = opened(definition["properties"] or {})
        if isinstance(properties, dict):
            properties = {key: value for key, value in properties.items() if value is not None}
        members = (
            ResourceDefinition(
                name,
                reveal(definition["type"]),
                place,
                _with_index(properties, index_var, name),
                definition["metadata"] or {},
            )
            for name in names
        )
        return groups.group_of(place, members)

    def attribute_names(self, resource: Resource) -> Collection[str]:
        return ("refs", "refs_map", "removed_rsrc_list")

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        match name:
            case "refs":
                return selector.select(groups.as_list(self.references(resource)))
            case "refs_map":
                return self.references(resource)
            case "removed_rsrc_list":
                removed = resource.data.get("removed")
                return resource.unresolved if removed is None else removed
            case "attributes" if not selector.steps:
                message = "The attribute attributes needs the name of a member's attribute after it."
                raise ProblemError(codes.UNKNOWN_OUTPUT(message, name=name, resource=resource.name))
            case "attributes":
                return self.gather(resource, str(selector.steps[0]), selector.rest())
        if not name.startswith("resource."):
            return groups.as_list(self.gather(resource, name, selector))
        return (
            reach_into(resource.child, resource.name, name, selector)
            if resource.child
            else resource.unresolved
        )


def _with_index(properties: Value, index_var: str, name: str) -> Value:
    def fill(item: Value) -> Value:
        if isinstance(item, Secret):
            return Secret(transform(item.value, fill))
        return item.replace(index_var, name) if isinstance(item, str) else item

    return transform(properties, fill)
