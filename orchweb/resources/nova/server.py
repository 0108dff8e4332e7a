from collections.abc import Iterable, Mapping

from orchweb.cloud.protocol import CloudObject, Kind
from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType, Step, Wait
from orchweb.resources.clouds import resolve
from orchweb.resources.nova import server_schema
from orchweb.resources.resource import Context, Resource, Site

POLL_SECONDS = 1
MAX_NAME_LENGTH = 53


class Server(ResourceType):
    """A virtual machine."""

    name = "OS::Nova::Server"
    properties = server_schema.PROPERTIES
    attributes = server_schema.ATTRIBUTES
    calls_cloud = True

    def plan(self, resource: Resource, site: Site) -> Iterable[Problem]:
        if not any(resource[name] for name in ("image", "block_device_mapping", "block_device_mapping_v2")):
            yield codes.MISSING_PROPERTY(
                "{type} needs the property {name}, or a volume to boot from.",
                type=self.name,
                name="image",
                at=("properties",),
            )

    def forces_replacement(self, name: str, new: Mapping[str, Value], old: Resource) -> bool:
        return not name.endswith("_update_policy")

    def create(self, resource: Resource, context: Context) -> Step:
        cloud = context.cloud
        server = cloud.find(Kind.SERVER, resource.token) or cloud.create(
            Kind.SERVER, _request(resource, context), resource.token
        )
        resource.physical_id = server["id"]
        if server["status"] == "BUILD":
            return Wait("the server to become active", POLL_SECONDS)
        return self.check(resource, context)

    def check(self, resource: Resource, context: Context) -> Step:
        server = context.cloud.get(Kind.SERVER, resource.physical_id)
        if server is None:
            raise ProblemError(
                codes.CLOUD_ERROR("The server {id} no longer exists.", id=resource.physical_id)
            )
        resource.attributes = _attributes(server)
        if server["status"] == "ERROR":
            fault = server.get("fault", {}).get("message", "The cloud gave no reason.")
            raise ProblemError(codes.CLOUD_ERROR("The server is in error: {fault}", fault=fault))
        return None

    adopt = check

    def delete(self, resource: Resource, context: Context) -> Step:
        cloud = context.cloud
        if not resource.physical_id and (server := cloud.find(Kind.SERVER, resource.token)):
            resource.physical_id = server["id"]
        if not resource.physical_id:
            return None
        cloud.delete(Kind.SERVER, resource.physical_id)
        return (
            Wait("the server to go", POLL_SECONDS) if cloud.get(Kind.SERVER, resource.physical_id) else None
        )


def _request(resource: Resource, context: Context) -> dict[str, Value]:
    for name in ("block_device_mapping", "block_device_mapping_v2"):
        if resource[name]:
            message = "This cloud has no volumes, so it cannot honour {name}."
            raise ProblemError(codes.UNSUPPORTED_FEATURE(message, name=name, at=("properties", name)))
    name = resource.physical_name
    return {
        "name": resource["name"]
        or (name if len(name) <= MAX_NAME_LENGTH else f"{name[:2]}-{name[3 - MAX_NAME_LENGTH :]}"),
        "flavor": resolve(context.cloud, Kind.FLAVOR, resource, "flavor"),
        "image": resolve(context.cloud, Kind.IMAGE, resource, "image"),
        "key_name": resolve(context.cloud, Kind.KEY_PAIR, resource, "key_name"),
        "metadata": context.secrets.mask_value(resource.properties["metadata"]),
        "availability_zone": resource["availability_zone"],
        "networks": [
            network for item in resource["networks"] or () if (network := item["network"] or item["uuid"])
        ],
    }


def _attributes(server: CloudObject) -> dict[str, Value]:
    networks = {name: [item["addr"] for item in items] for name, items in server["addresses"].items()}
    return {
        "name": server["name"],
        "addresses": server["addresses"],
        "networks": networks,
        "first_address": next((addresses[0] for addresses in networks.values() if addresses), ""),
        "accessIPv4": server["accessIPv4"],
        "accessIPv6": server["accessIPv6"],
        "tags": server.get("tags", []),
        "show": server,
    }
