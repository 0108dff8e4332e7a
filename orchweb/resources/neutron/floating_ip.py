"""Floating IPs, and their links to ports."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.resources import neutron
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.links import Ends, LinkType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.families import Family
from orchweb.resources.fields import LeftOut, absent, given, name_of, old_spelling, text
from orchweb.resources.holdings import Holding, Need
from orchweb.resources.neutron import addresses, bindings, dependencies
from orchweb.resources.neutron.base import VALUE_SPECS, NeutronType
from orchweb.resources.resource import Claim, Resource
from orchweb.resources.siblings import ImplicitDependencies, Sibling

_FIXED = text("Which of the port's addresses it leads to.", "ip_addr", updatable=True)


def _binding(ends: Ends) -> dict[str, Any]:
    return bindings.binding(ends["port_id"], ends["fixed_ip_address"])


class FloatingIP(NeutronType):
    """An address on an external network, which can lead to a port."""

    name = "OS::Neutron::FloatingIP"
    family = Family.ADDRESS
    headlines = ("{floating_ip_address}",)
    object_kind = neutron.FLOATING_IP
    quota = neutron.FLOATING_IPS
    properties = {
        "floating_network": name_of(neutron.NETWORK, needed=True, sent_as="floating_network_id"),
        "floating_network_id": old_spelling("floating_network", neutron.NETWORK),
        "floating_subnet": name_of(neutron.SUBNET, sent_as="subnet_id"),
        "floating_ip_address": text("The address to ask for.", "ip_addr"),
        "port_id": name_of(neutron.PORT, "The port that it leads to.", updatable=True, left_out=LeftOut.OPEN),
        "fixed_ip_address": _FIXED,
        "dns_name": text("Its name in DNS.", "rel_dns_name", updatable=True, reset=""),
        "dns_domain": text("Its domain in DNS.", "dns_domain", updatable=True, reset=""),
        "value_specs": replace(VALUE_SPECS, updatable=False),
    }
    attributes = {
        "floating_ip_address": "Its address.",
        "floating_network_id": "Its network.",
        "fixed_ip_address": "The address that it leads to.",
        "port_id": "The port that it leads to.",
        "router_id": "The router that it leads through.",
        "tenant_id": "The project that owns it.",
    }
    changing_attributes = ("fixed_ip_address", "port_id", "router_id", "show")
    follows = dict.fromkeys(("fixed_ip_address", "router_id"), ("port_id",))
    clues = {"not reachable": "port_id"}

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        network = me.get("floating_network", "floating_network_id")
        yield from dependencies.subnets_of(me, network)
        yield from dependencies.gateways_on(me, network)
        yield from dependencies.interfaces_for(me, me.get("port_id"))

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if given(values["fixed_ip_address"]) and absent(values["port_id"]):
            message = "fixed_ip_address needs the property {name}."
            yield codes.MISSING_PROPERTY(message, name="port_id", at=("properties", "fixed_ip_address"))

    def claims(self, resource: Resource) -> Iterable[Claim]:
        ports = resource.properties["port_id"], (resource.previous or {}).get("port_id")
        return [bindings.claim(resource.physical_id)] if any(map(given, ports)) else []

    def holdings(self, resource: Resource) -> Iterator[Holding]:
        shown = resource.attributes
        return addresses.held(shown.get("floating_ip_address"), shown.get("floating_network_id"))

    def needs(self, resource: Resource) -> Iterator[Need]:
        values, name = values_of(resource), "floating_ip_address"
        return addresses.needed(values[name], (name,), values["floating_network"])

    def reclaimed(self, step: StepContext) -> Iterable[str]:
        return ["port_id"] if step["port_id"] else []

    def make(self, step: StepContext) -> CloudObject:
        return bindings.making_way(step, step["port_id"], partial(super().make, step))

    def change(self, step: StepContext, found: CloudObject) -> Step:
        if "port_id" in step.pending:
            step.displace(bindings.claim(step.id))
        return bindings.making_way(step, step["port_id"], partial(super().change, step, found))

    def changes(self, step: StepContext) -> dict[str, Any]:
        rebound = {"port_id", "fixed_ip_address"} & {*step.pending}
        return super().changes(step) | (_binding(step.values) if rebound else {})


class FloatingIPAssociation(LinkType):
    """Leads a floating IP to a port."""

    name = "OS::Neutron::FloatingIPAssociation"
    phrase = "association"
    properties = {
        "floatingip_id": name_of(
            neutron.FLOATING_IP, "The id of the floating IP.", required=True, updatable=True
        ),
        "port_id": name_of(neutron.PORT, required=True, updatable=True),
        "fixed_ip_address": _FIXED,
    }
    clues = FloatingIP.clues

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        return dependencies.interfaces_for(me, me.get("port_id"))

    def identify(self, step: StepContext) -> str:
        return step.id or step.resource.token

    def claim(self, ends: Ends) -> Claim:
        return bindings.claim(ends["floatingip_id"])

    def exists(self, step: StepContext, ends: Ends) -> bool:
        floating = step.cloud.get(neutron.FLOATING_IP, ends["floatingip_id"]) or {}
        return _binding(ends).items() <= floating.items()

    def join(self, step: StepContext, ends: Ends) -> None:
        bindings.bind(step, ends["floatingip_id"], _binding(ends))

    def separate(self, step: StepContext, ends: Ends) -> None:
        bindings.unbind(step, ends["floatingip_id"])
