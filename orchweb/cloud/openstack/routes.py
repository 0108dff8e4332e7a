"""Where each kind of object lives in OpenStack's APIs."""

from dataclasses import dataclass
from enum import StrEnum

from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import CloudAction, ObjectKind


class Service(StrEnum):
    NOVA = "compute"
    GLANCE = "image"
    NEUTRON = "network"
    CINDER = "block-storage"
    OCTAVIA = "load-balancer"

    @property
    def microversion(self) -> str | None:
        return {Service.NOVA: "2.79", Service.CINDER: "3.47"}.get(self)


@dataclass(frozen=True)
class Route:
    service: Service
    path: str
    one: str
    """The key that wraps an object. Glance has none."""
    label: labels.Label | None = None
    many: str = ""
    """The key that wraps a list, if it is not `one` with an s."""
    detail: bool = False
    """The full list is at `/detail`."""
    searchable: tuple[str, ...] | None = ()
    """The fields that the service filters a list by. None for all."""
    apart: tuple[str, ...] = ()
    """The fields that are changed at a URL of their own."""


def _neutron(path: str, one: str, many: str = "") -> Route:
    return Route(Service.NEUTRON, path, one, labels.DESCRIPTION, many, searchable=None, apart=("tags",))


def _cinder(one: str, apart: tuple[str, ...] = ("metadata",)) -> Route:
    return Route(
        Service.CINDER, f"{one}s", one, labels.METADATA, detail=True, searchable=("name",), apart=apart
    )


def _octavia(path: str, one: str) -> Route:
    return Route(Service.OCTAVIA, f"lbaas/{path}", one, labels.TAG, searchable=("name",))


ROUTES = {
    ObjectKind.FLAVOR: Route(Service.NOVA, "flavors", "flavor", detail=True),
    ObjectKind.IMAGE: Route(Service.GLANCE, "images", "", many="images", searchable=("name",)),
    ObjectKind.KEY_PAIR: Route(Service.NOVA, "os-keypairs", "keypair"),
    ObjectKind.SERVER: Route(
        Service.NOVA, "servers", "server", labels.TAG, detail=True, apart=("tags", "metadata")
    ),
    ObjectKind.SERVER_GROUP: Route(Service.NOVA, "os-server-groups", "server_group"),
    ObjectKind.NETWORK: _neutron("networks", "network"),
    ObjectKind.SUBNET: _neutron("subnets", "subnet"),
    ObjectKind.SUBNET_POOL: _neutron("subnetpools", "subnetpool"),
    ObjectKind.PORT: _neutron("ports", "port"),
    ObjectKind.ROUTER: _neutron("routers", "router"),
    ObjectKind.FLOATING_IP: _neutron("floatingips", "floatingip"),
    ObjectKind.SECURITY_GROUP: _neutron("security-groups", "security_group"),
    ObjectKind.SECURITY_GROUP_RULE: _neutron("security-group-rules", "security_group_rule"),
    ObjectKind.QOS_POLICY: _neutron("qos/policies", "policy", "policies"),
    ObjectKind.VOLUME: _cinder("volume"),
    ObjectKind.VOLUME_TYPE: Route(Service.CINDER, "types", "volume_type"),
    ObjectKind.VOLUME_SNAPSHOT: _cinder("snapshot"),
    ObjectKind.VOLUME_BACKUP: _cinder("backup", apart=()),
    ObjectKind.LOAD_BALANCER: _octavia("loadbalancers", "loadbalancer"),
    ObjectKind.LOAD_BALANCER_FLAVOR: Route(Service.OCTAVIA, "lbaas/flavors", "flavor"),
    ObjectKind.LISTENER: _octavia("listeners", "listener"),
    ObjectKind.POOL: _octavia("pools", "pool"),
    ObjectKind.POOL_MEMBER: _octavia("pools/{parent}/members", "member"),
    ObjectKind.HEALTH_MONITOR: _octavia("healthmonitors", "healthmonitor"),
}

ATTACHMENTS = {
    CloudAction.ATTACH_INTERFACE: ("os-interface", "interfaceAttachment"),
    CloudAction.ATTACH_VOLUME: ("os-volume_attachments", "volumeAttachment"),
}
"""The path below a server to post to, and the key that wraps the body."""

DETACHMENTS = {
    CloudAction.DETACH_INTERFACE: ("os-interface", "port_id"),
    CloudAction.DETACH_VOLUME: ("os-volume_attachments", "volumeId"),
}
"""The path below a server to delete from, and the field that says what."""
