"""Routers, and their links to subnets and to external networks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudAction
from orchweb.hot.problems import Problem
from orchweb.hot.values import reveal
from orchweb.resources import fields, neutron
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.base import PAUSES_IN_USE
from orchweb.resources.cloud_types.links import Ends, LinkType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, LeftOut, flag, name_of, old_spelling, refused
from orchweb.resources.holdings import Holding, Need, numbered
from orchweb.resources.neutron import addresses, bindings, dependencies
from orchweb.resources.neutron.base import NEEDS_ADMIN, TAGS, VALUE_SPECS, NeutronType
from orchweb.resources.neutron.extensions.port_forwarding import release_forwardings
from orchweb.resources.neutron.extensions.routes import release_routes
from orchweb.resources.resource import UNTIDY, Claim, Context, Resource
from orchweb.resources.siblings import ImplicitDependencies, Sibling, may_match

_GATEWAY = {
    "network": name_of(neutron.NETWORK, required=True, sent_as="network_id"),
    "enable_snat": flag("Whether to translate the addresses of what leaves."),
    "external_fixed_ips": fields.records(
        "Its addresses on that network.",
        {"ip_address": fields.text("", "ip_addr"), "subnet": name_of(neutron.SUBNET, sent_as="subnet_id")},
        shared=True,
    ),
}


class Router(NeutronType):
    """Joins subnets to each other and to an external network."""

    name = dependencies.ROUTER
    family = Family.ROUTER
    headlines = ("{external_gateway_info.external_fixed_ips.0.ip_address}",)
    object_kind = neutron.ROUTER
    quota = neutron.ROUTERS
    properties = {
        "name": fields.NAME,
        "external_gateway_info": Field(
            "map", "Its way out.", keys=_GATEWAY, updatable=True, reset={}, left_out=LeftOut.OPEN
        ),
        "admin_state_up": fields.ENABLED,
        "distributed": flag("Whether it runs on every host."),
        "ha": flag("Whether it has a standby."),
        "availability_zone_hints": fields.texts(
            "Where to place it.", items=fields.text(choices=neutron.ZONES), updatable=True
        ),
        "tags": TAGS,
        "value_specs": VALUE_SPECS,
        "tenant_id": fields.OWNER,
        "l3_agent_id": refused("string", NEEDS_ADMIN, updatable=True),
        "l3_agent_ids": refused("list", NEEDS_ADMIN, updatable=True),
    }
    attributes = {
        "name": "Its name.",
        "status": "Its status.",
        "external_gateway_info": "Its way out, with its addresses there.",
        "admin_state_up": "Whether it is switched on.",
        "tenant_id": "The project that owns it.",
    }
    changing_attributes = ("external_gateway_info", "show")

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        return dependencies.subnets_of(me, network) if (network := dependencies.gateway_of(me)) else ()

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["distributed"] is True and values["ha"] is True:
            yield fields.clash(("distributed", "ha"))

    def claims(self, resource: Resource) -> Iterable[Claim]:
        return [("gateway", resource.physical_id)] if resource.properties["external_gateway_info"] else []

    def holdings(self, resource: Resource) -> Iterator[Holding]:
        gateway = reveal(resource.attributes.get("external_gateway_info")) or {}
        for _, ip in numbered(gateway.get("external_fixed_ips")):
            yield from addresses.held(ip.get("ip_address"), gateway.get("network_id"))

    def needs(self, resource: Resource) -> Iterator[Need]:
        if isinstance(gateway := values_of(resource)["external_gateway_info"], dict):
            for index, ip in numbered(gateway["external_fixed_ips"]):
                at = ("external_gateway_info", "external_fixed_ips", index, "ip_address")
                yield from addresses.needed(ip["ip_address"], at, gateway["network"])

    def changes(self, step: StepContext) -> dict[str, Any]:
        """A gateway goes in the clean-up: floating IPs may use it, and a RouterGateway may take it over."""
        changes = super().changes(step)
        if "external_gateway_info" not in step.pending:
            return changes
        if step["external_gateway_info"]:
            step.displace(("gateway", step.id))
            step.data.pop(UNTIDY, None)
            return changes
        step.data[UNTIDY] = True
        return {key: value for key, value in changes.items() if key != "external_gateway_info"}

    def tidy(self, resource: Resource, context: Context) -> Step:
        return self.attempt(self._remove_gateway, resource, context, PAUSES_IN_USE)

    def _remove_gateway(self, step: StepContext) -> Step:
        if not step.heirs(("gateway", step.id)):
            step.cloud.update(self.object_kind, step.id, {"external_gateway_info": {}})
        self.record(step, self.read(step))
        del step.data[UNTIDY]
        return None


class RouterInterface(LinkType):
    """Plugs a router into a subnet, at its gateway address or through a port."""

    name = dependencies.INTERFACE
    phrase = "router interface"
    properties = {
        "router": name_of(neutron.ROUTER, needed=True),
        "router_id": old_spelling("router", neutron.ROUTER),
        "subnet": name_of(neutron.SUBNET),
        "subnet_id": old_spelling("subnet", neutron.SUBNET),
        "port": name_of(neutron.PORT),
        "port_id": old_spelling("port", neutron.PORT),
    }

    def check_values(self, values: Mapping[str, Any]) -> list[Problem]:
        return fields.at_least_one(values, "subnet", "port") + fields.at_most_one(values, "subnet", "port")

    def identify(self, step: StepContext) -> str:
        [(key, value)] = _target(step.values).items()
        return f"{step['router']}:{key}={value}"

    def claim(self, ends: Ends) -> Claim:
        return "router interface", ends["subnet"] or ends["port"]

    def excludes(self, step: StepContext, ends: Ends) -> bool:
        """A subnet has one gateway address. A port is not moved, since Neutron deletes it with its link."""
        return bool(ends["subnet"] and ends["router"] != step["router"])

    def clear_the_way(self, step: StepContext, ends: Ends) -> None:
        release_routes(step, ends["router"], ends["subnet"])
        release_forwardings(step, ends["router"], ends["subnet"])
        for floating in step.cloud.objects(neutron.FLOATING_IP, router_id=ends["router"]):
            port = step.cloud.get(neutron.PORT, floating["port_id"] or "") or {}
            if any(ip["subnet_id"] == ends["subnet"] for ip in port.get("fixed_ips", ())):
                bindings.release(step, port["id"])

    def is_upheld_by(self, heir: Resource, ends: Ends) -> bool:
        return bool(heir.data.get("ends") == ends)

    def takes_along(self, resource: Resource) -> Iterable[str]:
        return filter(None, [resource.data.get("ends", {}).get("port")])

    def exists(self, step: StepContext, ends: Ends) -> bool:
        return any(
            port["id"] == ends["port"] or any(ip["subnet_id"] == ends["subnet"] for ip in port["fixed_ips"])
            for port in step.cloud.objects(neutron.PORT, device_id=ends["router"])
            if port["device_owner"] != "network:router_gateway"
        )

    def join(self, step: StepContext, ends: Ends) -> None:
        step.cloud.act(neutron.ROUTER, ends["router"], CloudAction.ADD_INTERFACE, _target(ends))

    def separate(self, step: StepContext, ends: Ends) -> None:
        step.cloud.act(neutron.ROUTER, ends["router"], CloudAction.REMOVE_INTERFACE, _target(ends))


def _target(ends: Ends) -> dict[str, str]:
    return {"subnet_id": ends["subnet"]} if ends["subnet"] else {"port_id": ends["port"]}


class RouterGateway(LinkType):
    """Gives a router its way out. The router's own `external_gateway_info` is the newer way to."""

    name = dependencies.GATEWAY
    phrase = "router gateway"
    properties = {
        "router_id": name_of(neutron.ROUTER, required=True),
        "network": name_of(neutron.NETWORK, needed=True),
        "network_id": old_spelling("network", neutron.NETWORK),
    }

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        yield from dependencies.subnets_of(me, dependencies.network_of(me))
        for interface in me.others(dependencies.INTERFACE):
            if may_match(interface.get("router", "router_id"), me.get("router_id")):
                yield interface, "interface of its router"

    def identify(self, step: StepContext) -> str:
        return f"{step['router_id']}:{step['network']}"

    def claim(self, ends: Ends) -> Claim:
        return "gateway", ends["router_id"]

    def exists(self, step: StepContext, ends: Ends) -> bool:
        gateway = (step.cloud.get(neutron.ROUTER, ends["router_id"]) or {}).get("external_gateway_info")
        return bool(gateway and gateway["network_id"] == ends["network"])

    def join(self, step: StepContext, ends: Ends) -> None:
        gateway = {"network_id": ends["network"]}
        step.cloud.update(neutron.ROUTER, ends["router_id"], {"external_gateway_info": gateway})

    def separate(self, step: StepContext, ends: Ends) -> None:
        step.cloud.update(neutron.ROUTER, ends["router_id"], {"external_gateway_info": {}})
