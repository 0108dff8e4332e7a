from collections.abc import Iterator, Mapping
from ipaddress import ip_network
from typing import Any

from orchweb.cloud import ranges
from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.custom_constraints import FORMATS
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources import fields, neutron
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, LeftOut, choice, given, name_of, records, text
from orchweb.resources.neutron import dependencies
from orchweb.resources.neutron.base import TAGS, VALUE_SPECS, NeutronType

_MODES = ("dhcpv6-stateful", "dhcpv6-stateless", "slaac")
_ADDRESS = text("", "ip_addr", required=True)
_NO_GATEWAY, _AUTOMATIC = ("", "~"), "auto"
_SYMBOLIC = (*_NO_GATEWAY, _AUTOMATIC)


class Subnet(NeutronType):
    """A range of addresses on a network."""

    name = dependencies.SUBNET
    family = Family.SUBNET
    headlines = ("{cidr}",)
    object_kind = neutron.SUBNET
    quota = neutron.SUBNETS
    properties = {
        "name": fields.NAME,
        "network": name_of(neutron.NETWORK, needed=True, sent_as="network_id"),
        "network_id": fields.old_spelling("network", neutron.NETWORK),
        "cidr": text("Its range.", "net_cidr"),
        "subnetpool": name_of(neutron.SUBNET_POOL, "A pool to take its range from.", sent_as="subnetpool_id"),
        "prefixlen": fields.integer("How long a prefix to take from the pool.", 0),
        "ip_version": Field("integer", "4 or 6.", default=4, constraints=[AllowedValues([4, 6])]),
        "gateway_ip": text(
            "By default the first address. Empty or null for none.", updatable=True, left_out=LeftOut.KEPT
        ),
        "enable_dhcp": fields.flag("Whether it has DHCP.", default=True, updatable=True),
        "dns_nameservers": fields.texts(
            "The name servers to announce.", default=[], updatable=True, ordered=True
        ),
        "allocation_pools": records(
            "The addresses to hand out.",
            {"start": _ADDRESS, "end": _ADDRESS},
            updatable=True,
            reset=[],
            left_out=LeftOut.KEPT,
        ),
        "host_routes": records(
            "The routes to announce.",
            {"destination": text("", "net_cidr", required=True), "nexthop": _ADDRESS},
            updatable=True,
            reset=[],
        ),
        "ipv6_ra_mode": choice("How routers advertise it.", *_MODES),
        "ipv6_address_mode": choice("How ports get their addresses.", *_MODES),
        "segment": text("The id of its network's segment.", updatable=True, sent_as="segment_id"),
        "tags": TAGS,
        "value_specs": VALUE_SPECS,
        "tenant_id": fields.OWNER,
    }
    attributes = {
        "name": "Its name.",
        "network_id": "Its network.",
        "tenant_id": "The project that owns it.",
        "allocation_pools": "The addresses that it hands out.",
        "gateway_ip": "Its gateway.",
        "host_routes": "The routes that it announces.",
        "ip_version": "4 or 6.",
        "cidr": "Its range.",
        "dns_nameservers": "The name servers that it announces.",
        "enable_dhcp": "Whether it has DHCP.",
    }
    clues = {"allocation pool": "allocation_pools", "allocation_pools": "allocation_pools"}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        yield from fields.at_least_one(values, "cidr", "subnetpool")
        yield from fields.at_most_one(values, "cidr", "subnetpool")
        if values["prefixlen"]:
            yield from fields.at_most_one(values, "cidr", "prefixlen")
        modes = {name: values[name] for name in ("ipv6_ra_mode", "ipv6_address_mode") if given(values[name])}
        for name in list(modes)[-1:]:
            if values["ip_version"] == 4:
                yield codes.CONSTRAINT("{name} needs ip_version 6.", name=name, at=("properties", name))
            elif len(set(modes.values())) > 1:
                yield codes.CONSTRAINT("{names} must be equal.", names=list(modes), at=("properties", name))
        gateway = values["gateway_ip"]
        if given(gateway) and gateway not in _SYMBOLIC and not FORMATS["ip_addr"][1](gateway):
            yield codes.CONSTRAINT("gateway_ip must be an IP address.", at=("properties", "gateway_ip"))

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step)
        if step["gateway_ip"] == _AUTOMATIC:
            del request["gateway_ip"]
        elif step["gateway_ip"] in _NO_GATEWAY:
            request["gateway_ip"] = None
        optional = ("prefixlen", "allocation_pools")
        return {key: value for key, value in request.items() if value or key not in optional}

    def changes(self, step: StepContext) -> dict[str, Any]:
        changes = super().changes(step)
        if "gateway_ip" in step.pending and step["gateway_ip"] == _AUTOMATIC:
            changes["gateway_ip"] = ranges.default_gateway(ip_network(self.read(step)["cidr"]))
        if changes.get("allocation_pools") == []:  # Neutron would be left with no address to hand out.
            after = self.read(step) | changes
            changes["allocation_pools"] = ranges.default_pools(ip_network(after["cidr"]), after["gateway_ip"])
        return changes

    def expected(self, step: StepContext) -> dict[str, Value]:
        expected = super().expected(step)
        for name in ("gateway_ip", "allocation_pools"):
            if expected.get(name) in (_AUTOMATIC, []):
                del expected[name]
        return expected | ({"gateway_ip": None} if step["gateway_ip"] in _NO_GATEWAY else {})
