from collections.abc import Mapping
from typing import Any

from orchweb.resources import neutron
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.fields import choice, integer, name_of, text
from orchweb.resources.neutron import dependencies
from orchweb.resources.resource import Claim, Context, Resource
from orchweb.resources.siblings import ImplicitDependencies, Sibling

_PROTOCOLS = ("tcp", "udp", "icmp", "icmp6", "sctp", "dccp")
_INNER_END = ("internal_port", "internal_ip_address", "internal_port_number", "protocol")


def release_forwardings(step: StepContext, router_id: str, subnet_id: str) -> None:
    """Delete the stack's forwardings through an interface that has to go. Each is made again if it stays."""
    for floating in step.cloud.objects(neutron.FLOATING_IP):
        within, forwards = floating["id"], floating["router_id"] == router_id and not floating["port_id"]
        for found in step.cloud.objects(neutron.PORT_FORWARDING, parent=within) if forwards else ():
            port = step.cloud.get(neutron.PORT, found["internal_port_id"]) or {"fixed_ips": []}
            target = {"subnet_id": subnet_id, "ip_address": found["internal_ip_address"]}
            if target in port["fixed_ips"] and step.unsettle((neutron.PORT_FORWARDING, found["id"])):
                step.cloud.delete(neutron.PORT_FORWARDING, found["id"], parent=within)


class FloatingIPPortForward(ExclusiveType):
    """Leads one port number of a floating IP to a port."""

    name = "OS::Neutron::FloatingIPPortForward"
    family = Family.LINK
    headlines = ("{external_port} → {internal_port_number}",)
    object_kind = neutron.PORT_FORWARDING
    create_shows_all = is_link = True
    unique = ("floating_ip", "external_port", "protocol")
    properties = {
        "floating_ip": name_of(
            neutron.FLOATING_IP,
            "The id or the address of the floating IP.",
            required=True,
            sent_as=None,
            also_by="floating_ip_address",
        ),
        "protocol": choice("What to forward.", *_PROTOCOLS, required=True, updatable=True),
        "external_port": integer("The floating IP's port number.", 1, 65535, required=True, updatable=True),
        "internal_port": name_of(neutron.PORT, required=True, updatable=True, sent_as="internal_port_id"),
        "internal_ip_address": text(
            "Which of the port's addresses.", "ip_addr", required=True, updatable=True
        ),
        "internal_port_number": integer(
            "The port number to lead to.", 1, 65535, needed=True, updatable=True, sent_as="internal_port"
        ),
    }
    clues = {
        "not reachable": "internal_port",
        "external_port_range": "external_port",
        "internal_port_range": "internal_port_number",
        "internal IP": "internal_ip_address",
    }

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        return dependencies.interfaces_for(me, me.get("internal_port"))

    def parent(self, step: StepContext) -> str:
        return str(step["floating_ip"] or "")

    def claims_for(self, values: Mapping[str, Any]) -> list[Claim]:
        return [*super().claims_for(values), (self.object_kind, *(str(values[name]) for name in _INNER_END))]

    def changes(self, step: StepContext) -> dict[str, Any]:
        """Neutron checks the fields against each other, but only those that it is sent."""
        return self.request(step)

    def handle_update(self, step: StepContext) -> Step:
        if step.id and self.get(step) is None:  # Neutron deletes it once its port has lost the address.
            step.resource.physical_id = ""
        return super().handle_update(step)

    def is_sound(self, resource: Resource, context: Context) -> bool:
        return True  # An update makes it again if it is missing.
