from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from orchweb.cloud.protocol import CloudObject, NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources import neutron
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.fields import choice, flag, given, text
from orchweb.resources.neutron import dependencies
from orchweb.resources.neutron.base import NeutronType
from orchweb.resources.neutron.net import Net

_TAKES = {
    "local": (),
    "vlan": ("physical_network", "segmentation_id"),
    **dict.fromkeys(("vxlan", "gre", "geneve"), ("segmentation_id",)),
    "flat": ("physical_network",),
}
_AS_ANY_NETWORK = ("name", "admin_state_up", "port_security_enabled", "dns_domain", "tags", "tenant_id")


class ProviderNet(NeutronType):
    """A network that is laid on a physical network, a VLAN or a tunnel of the operator's choice."""

    name = "OS::Neutron::ProviderNet"
    family = Family.NETWORK
    headlines = ("{network_type} {segmentation_id}", "{network_type}")
    object_kind = neutron.NETWORK
    quota = neutron.NETWORKS
    needs_admin = True
    properties = {
        "network_type": choice(
            "What carries it.", *_TAKES, required=True, updatable=True, sent_as="provider:network_type"
        ),
        "physical_network": text(
            "The operator's name for its wire.", updatable=True, sent_as="provider:physical_network"
        ),
        "segmentation_id": text(
            "Its VLAN's or tunnel's id.", updatable=True, sent_as="provider:segmentation_id"
        ),
        "shared": flag("Whether every project may use it.", default=True, updatable=True),
        "router_external": flag(
            "Whether routers can have their gateway on it.",
            default=False,
            updatable=True,
            sent_as="router:external",
        ),
        "availability_zone_hints": replace(Net.properties["availability_zone_hints"], updatable=True),
        **{name: Net.properties[name] for name in _AS_ANY_NETWORK},
    }
    attributes = {
        "status": "Its status.",
        "subnets": "The ids of its subnets.",
        "segments": "Its segments, or null if the cloud does not list them.",
    }
    fetched_attributes = ("subnets", "segments")
    fetched_from = (dependencies.SUBNET,)
    clues = {
        "does not support updating": "network_type",
        "vlan": "segmentation_id",
        "tunnel id": "segmentation_id",
        "physical network": "physical_network",
    }

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        for name in _TAKES["vlan"]:
            if given(values[name]) and name not in _TAKES.get(str(values["network_type"]), (name,)):
                message = "This network_type takes no {name}."
                yield codes.CONSTRAINT(message, name=name, at=("properties", name))

    def fetch(self, step: StepContext, found: CloudObject, name: str) -> Value:
        if name != "segments":
            return super().fetch(step, found, name)
        with suppress(NotFoundError):
            segments = step.cloud.objects(neutron.SEGMENT, network_id=found["id"])
            return sorted(segments, key=lambda segment: bool(segment["name"])) or None
        return None
