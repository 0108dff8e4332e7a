from collections.abc import Mapping

from orchweb.hot.constraints import Length
from orchweb.hot.schema import Property
from orchweb.hot.values import Value, reveal
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.families import Family
from orchweb.resources.nova.user_data import agent_settings
from orchweb.resources.resource import Context, Resource
from orchweb.resources.software import CONFIG_TRANSPORTS
from orchweb.resources.swift import polling


class DeployedServer(ResourceType):
    """Stands for a machine that exists already, so that deployments can be aimed at it."""

    name = "OS::Heat::DeployedServer"
    family = Family.SERVER
    properties = {
        "name": fields.text("The server's name.", updatable=True),
        "metadata": Property("map", "Unused, as in Heat.", updatable=True),
        "software_config_transport": fields.choice(
            "How it fetches its deployments. ZAQAR_MESSAGE is taken as POLL_SERVER_CFN.",
            *CONFIG_TRANSPORTS,
            default=CONFIG_TRANSPORTS[0],
            updatable=True,
        ),
        "deployment_swift_data": Property(
            "map",
            "Where POLL_TEMP_URL keeps its data.",
            default={},
            keys=dict.fromkeys(("container", "object"), Property("string", constraints=[Length(min=1)])),
            updatable=True,
        ),
    }
    attributes = {
        "name": "The server's name.",
        "os_collect_config": "Settings for its agent, with the secret keys to poll for deployments.",
    }

    def uses_swift(self, resource: Resource) -> bool:
        return polling.is_chosen(resource)

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = str(resource.id)
        return self.update(resource, context)

    def update(self, resource: Resource, context: Context) -> Step:
        return polling.around(self._describe, resource, context)

    def _describe(self, resource: Resource, context: Context) -> Step:
        name = resource.properties["name"]
        resource.attributes = {
            "name": name if reveal(name) else resource.physical_name,
            "os_collect_config": agent_settings(resource, context),
        }
        return None

    def delete(self, resource: Resource, context: Context) -> Step:
        polling.close(resource, context)
        return None

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        """Heat's export also has its own credentials in the data."""
        super().read_export(
            resource, {**exported, "resource_data": polling.exported_data(resource, exported)}
        )

    def adopt(self, resource: Resource, context: Context) -> Step:
        polling.sign(resource, context)
        return self._describe(resource, context)
