"""Load balancers and their listeners."""

from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import reveal
from orchweb.resources import neutron, octavia
from orchweb.resources.cloud_types.step import values_of
from orchweb.resources.fields import ENABLED, NAME, LeftOut, absent, integer, name_of, text, texts
from orchweb.resources.holdings import Holding, Need
from orchweb.resources.neutron import addresses
from orchweb.resources.octavia.base import DESCRIPTION, OWNER, PROTOCOL, OctaviaType
from orchweb.resources.resource import Resource

_ALIASES = dict.fromkeys(("octavia", "amphorav2"), "amphora")


class LoadBalancer(OctaviaType):
    """An address whose traffic is spread over the members of pools."""

    name = "OS::Octavia::LoadBalancer"
    headlines = ("{vip_address}",)
    object_kind = octavia.LOAD_BALANCER
    quota = neutron.PORTS
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "vip_subnet": name_of(
            neutron.SUBNET, "The subnet of its address.", required=True, sent_as="vip_subnet_id"
        ),
        "vip_address": text("The address to ask for.", "ip_addr"),
        "provider": text(
            "The driver to use.", choices=octavia.PROVIDERS, normal=lambda name: _ALIASES.get(name, name)
        ),
        "flavor": name_of(octavia.LOAD_BALANCER_FLAVOR, sent_as="flavor_id"),
        "availability_zone": text("Where to place it.", choices=octavia.ZONES),
        "admin_state_up": ENABLED,
        "tenant_id": OWNER,
    }
    attributes = {
        "vip_address": "Its address.",
        "vip_port_id": "The port that has its address.",
        "vip_subnet_id": "The subnet of its address.",
        "flavor_id": "Its flavor.",
        "pools": "Its pools, each as a map with an id.",
    }
    fetched_attributes = ("pools",)
    fetched_from = ("OS::Octavia::Pool",)

    def has_part(self, data: Mapping[str, Any], attributes: Mapping[str, Any], other: CloudObject) -> bool:
        return bool(other["id"] == attributes.get("vip_port_id"))

    def holdings(self, resource: Resource) -> Iterator[Holding]:
        shown = reveal(resource.attributes.get("show")) or {}
        return addresses.held(shown.get("vip_address"), shown.get("vip_network_id"))

    def needs(self, resource: Resource) -> Iterator[Need]:
        values = values_of(resource)
        return addresses.needed(values["vip_address"], ("vip_address",), subnet=values["vip_subnet"])


class Listener(OctaviaType):
    """A port on which a load balancer takes traffic."""

    name = "OS::Octavia::Listener"
    headlines = ("{protocol} {protocol_port}",)
    object_kind = octavia.LISTENER
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "loadbalancer": name_of(octavia.LOAD_BALANCER, required=True, sent_as="loadbalancer_id"),
        "protocol": PROTOCOL,
        "protocol_port": integer("The port to listen on.", 1, 65535, required=True),
        "default_pool": name_of(
            octavia.POOL, updatable=True, sent_as="default_pool_id", left_out=LeftOut.OPEN
        ),
        "connection_limit": integer("The most connections at once, or -1.", -1, default=-1, updatable=True),
        "allowed_cidrs": texts("Who may connect.", items=text("", "net_cidr"), updatable=True, reset=[]),
        "default_tls_container_ref": text("Where its certificate is kept.", updatable=True),
        "sni_container_refs": texts("Where its other certificates are kept.", updatable=True, reset=[]),
        "admin_state_up": ENABLED,
        "tenant_id": OWNER,
    }
    attributes = {
        "loadbalancers": "Its load balancer, as a list of one map with an id.",
        "default_pool_id": "The pool that takes its traffic.",
    }
    fetched_attributes = ("default_pool_id",)
    fetched_from = ("OS::Octavia::Pool",)
    follows = {"default_pool_id": ("default_pool",)}
    clues = {"protocol_port": "protocol_port"}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["protocol"] == "TERMINATED_HTTPS" and absent(values[name := "default_tls_container_ref"]):
            message = "TERMINATED_HTTPS needs the property {name}."
            yield codes.MISSING_PROPERTY(message, name=name, at=("properties", "protocol"))
