from collections.abc import Collection, Iterable, Sequence

from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import Value, is_known, opened
from orchweb.resources import fields
from orchweb.resources.nesting import groups
from orchweb.resources.resource import PlanContext, Resource


class ResourceChain(groups.GroupType):
    """One resource of each of a list of types, named 0, 1, 2 and so on, all with the same properties."""

    name = "OS::Heat::ResourceChain"
    properties = {
        "resources": fields.texts("The type or template of each.", required=True, updatable=True),
        "concurrent": fields.flag("Create them together, and not one after another.", default=False),
        "resource_properties": Property("map", "The properties that each gets."),
    }
    members_properties = ("resource_properties",)
    attributes = {
        "refs": "The ids of the members, as a list.",
        "attributes": "With an attribute after it: that of each member, by name. "
        "Other names and `resource.N` work as they do for a ResourceGroup.",
    }

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        types = resource["resources"]
        resource.data["members"] = list(map(str, range(len(types)))) if is_known(types) else None
        return ()

    def define(
        self, resource: Resource, context: PlanContext, names: Sequence[str]
    ) -> list[ResourceDefinition] | None:
        if not is_known(resource["resources"]):
            return None
        properties = resource.properties["resource_properties"] or {}
        source, in_turn = context.source / "properties" / "resources", not resource["concurrent"]
        return [
            groups.define_member(
                names[index],
                member_type,
                source / index,
                properties=properties,
                depends_on=((names[index - 1], source / index),) if index and in_turn else (),
            )
            for index, member_type in enumerate(opened(resource.properties["resources"]))
        ]

    def set_members(self, resource: Resource, names: Iterable[str]) -> None:
        """A chain's members go by position, so it keeps those that it knows."""
        super().set_members(resource, self.members(resource) or names)

    def needs_sample(self, resource: Resource) -> bool:
        return False

    def attribute_names(self, resource: Resource) -> Collection[str]:
        return ("refs",)

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        return groups.numbered_attribute(resource, name, selector)
