from collections.abc import Iterable

from orchweb.hot.conversions import EMPTY, PROPERTY_CONVERSIONS
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Secret, Value, reveal
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.families import Family
from orchweb.resources.resource import Context, PlanContext, Resource
from orchweb.resources.software import UNGROUPED, Config

_TYPES = {
    "String": "string",
    "Number": "number",
    "CommaDelimitedList": "list",
    "Json": "map",
    "Boolean": "boolean",
}
_NAMED = {
    "name": fields.text(required=True),
    "description": fields.text(),
    "type": fields.choice("", *_TYPES, default="String"),
}
INPUTS = fields.records(
    "The inputs that it expects.",
    _NAMED
    | {
        "default": Property("any"),
        "replace_on_change": fields.flag("A new value replaces the deployment.", default=False),
    },
)
OUTPUTS = fields.records(
    "The outputs that it produces. A value in one marked error_output fails the deployment.",
    _NAMED | {"error_output": fields.flag(default=False)},
)
OPTIONS = Property("map", "Options for the hook.")
GROUP = fields.text("The hook that applies it, such as script.", default=UNGROUPED)


class SoftwareConfig(ResourceType):
    """A script or other configuration, for deployments to apply to servers."""

    name = "OS::Heat::SoftwareConfig"
    family = Family.CONFIG
    properties = {
        "group": GROUP,
        "config": fields.text("The script or manifest."),
        "inputs": INPUTS,
        "outputs": OUTPUTS,
        "options": OPTIONS,
    }
    attributes = {"config": "The config, as it is stored."}
    attribute_sources = {"config": "config"}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        resource.attributes = {"config": resource.properties["config"]}
        return ()

    def content(self, resource: Resource, context: Context) -> Value:
        """The config to store."""
        return resource.attributes["config"]

    def group(self, resource: Resource) -> Value:
        return resource.properties.get("group", UNGROUPED)

    def create(self, resource: Resource, context: Context) -> Step:
        given = resource.properties
        config = Config(
            resource.physical_name,
            self.group(resource),
            self.content(resource, context),
            [_without_nulls(item) | {"default": _default(item)} for item in given.get("inputs") or ()],
            [_without_nulls(item) for item in reveal(given.get("outputs")) or ()],
            given.get("options") or {},
        )
        context.software.save(config)
        resource.physical_id = str(config.id)
        return None

    def adopt(self, resource: Resource, context: Context) -> Step:
        """An export holds only the id. If the config stayed behind in another engine, it is stored anew."""
        return None if context.software.config(resource.physical_id) else self.create(resource, context)

    def delete(self, resource: Resource, context: Context) -> Step:
        if config := context.software.config(resource.physical_id):
            context.software.discard(config)
        return None


def _default(declared: dict[str, Value]) -> Value:
    """An input's default, in its type. With none, a server gets that type's empty value, and never null."""
    value_type, marked = _TYPES[reveal(declared["type"])], declared["default"]
    if (given := reveal(marked)) is None:
        return EMPTY[value_type]
    try:
        is_joined = value_type == "list" and isinstance(given, str) and given
        converted = given.split(",") if is_joined else PROPERTY_CONVERSIONS[value_type](given)
    except ValueError:
        return marked
    return marked if converted is given else Secret(converted) if isinstance(marked, Secret) else converted


def _without_nulls(item: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in item.items() if value is not None}
