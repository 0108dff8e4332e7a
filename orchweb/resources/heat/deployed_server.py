from orchweb.hot.constraints import Length
from orchweb.hot.schema import Property
from orchweb.hot.values import reveal
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.nova.user_data import agent_settings
from orchweb.resources.resource import Context, Resource
from orchweb.resources.software import CONFIG_TRANSPORTS


class DeployedServer(ResourceType):
    """Stands for a machine that exists already, so that deployments can be aimed at it."""

    name = "OS::Heat::DeployedServer"
    properties = {
        "name": fields.text("The server's name.", updatable=True),
        "metadata": Property("map", "Unused, as in Heat.", updatable=True),
        "software_config_transport": fields.choice(
            "How it fetches its deployments. Any but POLL_SERVER_HEAT is taken as POLL_SERVER_CFN.",
            *CONFIG_TRANSPORTS,
            default=CONFIG_TRANSPORTS[0],
            updatable=True,
        ),
        "deployment_swift_data": Property(
            "map",
            "Unused, since Swift is never involved.",
            default={},
            keys=dict.fromkeys(("container", "object"), Property("string", constraints=[Length(min=1)])),
            updatable=True,
        ),
    }
    attributes = {
        "name": "The server's name.",
        "os_collect_config": "Settings for its agent, with the secret keys to poll for deployments.",
    }

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id = str(resource.id)
        return self.update(resource, context)

    def update(self, resource: Resource, context: Context) -> Step:
        name = resource.properties["name"]
        resource.attributes = {
            "name": name if reveal(name) else resource.physical_name,
            "os_collect_config": agent_settings(resource, context),
        }
        return None

    def adopt(self, resource: Resource, context: Context) -> Step:
        resource.data = {}  # Heat's export has its own credentials here.
        return self.update(resource, context)
