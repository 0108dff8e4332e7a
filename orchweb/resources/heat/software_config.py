from collections.abc import Iterable

from orchweb.hot.constraints import AllowedValues
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.resource import Context, Resource, Site
from orchweb.resources.software import Config

_NAMED = {
    "name": Property("string", required=True),
    "description": Property("string"),
    "type": Property(
        "string",
        default="String",
        constraints=[AllowedValues(["String", "Number", "CommaDelimitedList", "Json", "Boolean"])],
    ),
}
INPUTS = Property(
    "list",
    "The inputs that it expects.",
    items=Property(
        "map",
        keys=_NAMED | {"default": Property("any"), "replace_on_change": Property("boolean", default=False)},
    ),
)
OUTPUTS = Property(
    "list",
    "The outputs that it produces. A value in one marked error_output fails the deployment.",
    items=Property("map", keys=_NAMED | {"error_output": Property("boolean", default=False)}),
)


class SoftwareConfig(ResourceType):
    """A script or other configuration, for deployments to apply to servers."""

    name = "OS::Heat::SoftwareConfig"
    properties = {
        "group": Property("string", "The hook that applies it, such as script.", default="Heat::Ungrouped"),
        "config": Property("string", "The script or manifest."),
        "inputs": INPUTS,
        "outputs": OUTPUTS,
        "options": Property("map", "Options for the hook."),
    }
    attributes = {"config": "The script or manifest."}

    def plan(self, resource: Resource, site: Site) -> Iterable[Problem]:
        resource.attributes = {"config": resource.properties["config"]}
        return ()

    def record(self, resource: Resource, context: Context) -> Config:
        given = resource.properties
        return Config(
            resource.physical_name,
            resource["group"],
            given["config"],
            [_without_nulls(item) for item in given["inputs"] or ()],
            [_without_nulls(item) for item in resource["outputs"] or ()],
            given["options"],
        )

    def create(self, resource: Resource, context: Context) -> Step:
        config = self.record(resource, context)
        context.software.save(config)
        resource.physical_id = str(config.id)
        return None

    def delete(self, resource: Resource, context: Context) -> Step:
        if config := context.software.config(resource.physical_id):
            context.software.discard(config)
        return None


def _without_nulls(item: dict[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in item.items() if value is not None}
