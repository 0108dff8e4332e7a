from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from orchweb.cloud.protocol import CloudObject, ConflictError, NotFoundError
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, reveal
from orchweb.resources import fields, neutron
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import Drift, DriftKind
from orchweb.resources.families import Family
from orchweb.resources.fields import LeftOut, choice, flag, name_of, old_spelling, records, text
from orchweb.resources.holdings import Asset, Holding, Need, numbered
from orchweb.resources.neutron import addresses, bindings, dependencies
from orchweb.resources.neutron.base import QOS_POLICY, TAGS, VALUE_SPECS, NeutronType
from orchweb.resources.resource import CHECKPOINT, Claim, Resource
from orchweb.resources.siblings import ImplicitDependencies, Sibling

T = TypeVar("T")
_VNIC_TYPES = ("normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic")
_SET_BY_NOVA: dict[str, Any] = {"updatable": True, "reset": "", "left_out": LeftOut.OPEN}

SECURITY_GROUP = name_of(neutron.SECURITY_GROUP, early=False)
EXTRAS = {
    "admin_state_up": fields.ENABLED,
    "mac_address": text("Its MAC address.", "mac_addr"),
    "allowed_address_pairs": records(
        "Other addresses that it may send from.",
        {"mac_address": text("", "mac_addr"), "ip_address": text("", "ip_or_cidr", required=True)},
        updatable=True,
        reset=[],
    ),
    "binding:vnic_type": choice("The kind of interface.", *_VNIC_TYPES, default="normal", updatable=True),
    "port_security_enabled": flag(
        "Whether security groups apply to it.", updatable=True, left_out=LeftOut.KEPT
    ),
    "qos_policy": QOS_POLICY,
    "propagate_uplink_status": flag("Whether it follows its uplink's status.", updatable=True),
    "no_fixed_ips": flag("Give it no address.", default=False, updatable=True, sent_as=None),
    "value_specs": VALUE_SPECS,
}
"""The properties that a server can also give to the ports that it makes."""


class Port(NeutronType):
    """A place on a network, with addresses, for a server or a router to plug into."""

    name = dependencies.PORT
    family = Family.PORT
    headlines = ("{fixed_ips.0.ip_address}",)
    object_kind = neutron.PORT
    quota = neutron.PORTS
    properties = {
        "name": fields.NAME,
        "network": name_of(neutron.NETWORK, needed=True, sent_as="network_id"),
        "network_id": old_spelling("network", neutron.NETWORK),
        "fixed_ips": records(
            "The subnets or addresses that it is to have.",
            {
                "subnet": name_of(neutron.SUBNET, sent_as="subnet_id"),
                "subnet_id": old_spelling("subnet", neutron.SUBNET),
                "ip_address": text("", "ip_addr"),
            },
            updatable=True,
        ),
        "security_groups": fields.texts(
            "Its security groups.", items=SECURITY_GROUP, updatable=True, left_out=LeftOut.KEPT
        ),
        "device_id": text("The device that it belongs to.", default="", **_SET_BY_NOVA),
        "device_owner": text("The kind of that device.", default="", **_SET_BY_NOVA),
        "dns_name": text("Its name in DNS.", "dns_name", **_SET_BY_NOVA),
        "replacement_policy": choice(
            "When to replace it.", "REPLACE_ALWAYS", "AUTO", default="AUTO", updatable=True, sent_as=None
        ),
        "tags": TAGS,
        **EXTRAS,
    }
    attributes = {
        "name": "Its name.",
        "status": "Its status.",
        "admin_state_up": "Whether it is switched on.",
        "device_id": "The device that it belongs to.",
        "device_owner": "The kind of that device.",
        "fixed_ips": "Its addresses, each with its subnet.",
        "mac_address": "Its MAC address.",
        "network_id": "Its network.",
        "security_groups": "The ids of its security groups.",
        "tenant_id": "The project that owns it.",
        "allowed_address_pairs": "Other addresses that it may send from.",
        "port_security_enabled": "Whether security groups apply to it.",
        "qos_policy_id": "Its QoS policy.",
        "dns_assignment": "Its names in DNS.",
        "propagate_uplink_status": "Whether it follows its uplink's status.",
        "subnets": "The subnet of each address, in full.",
        "network": "Its network, in full.",
    }
    hands_over = (Asset.ADDRESS,)
    fetched_attributes = ("subnets", "network")
    changing_attributes = ("status", "device_id", "device_owner", "dns_assignment", "show")
    passed_on = ("fixed_ips", "no_fixed_ips", "value_specs")
    fetched_from = (dependencies.SUBNET, "OS::Neutron::Net", "OS::Neutron::ProviderNet")
    follows = dict.fromkeys(("fixed_ips", "subnets"), passed_on) | {
        "dns_assignment": ("dns_name", *passed_on),
        "qos_policy_id": ("qos_policy",),
    }

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        return dependencies.subnets_of(me, dependencies.network_of(me))

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["no_fixed_ips"] is True:
            yield from fields.at_most_one(values, "fixed_ips", "no_fixed_ips")

    def is_always_replaced(self, properties: Mapping[str, Value]) -> bool:
        return bool(reveal(properties["replacement_policy"]) == "REPLACE_ALWAYS")

    def is_busy(self, found: CloudObject) -> bool:
        return False  # A port is BUILD while a server binds it, which is the server's to wait for.

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step)
        if fixed_ips := [ip for ip in request.pop("fixed_ips", ()) if ip]:
            request["fixed_ips"] = fixed_ips
        if "security_groups" in request:
            request["security_groups"] = list(filter(None, request["security_groups"]))
        return request | ({"fixed_ips": []} if step["no_fixed_ips"] else {})

    def changes(self, step: StepContext) -> dict[str, Any]:
        changes = super().changes(step)
        if "security_groups" in step.pending and step["security_groups"] is None:
            changes["security_groups"] = [step.cloud.resolve(neutron.SECURITY_GROUP, "default")]
        if "no_fixed_ips" in step.pending and step["no_fixed_ips"]:
            changes["fixed_ips"] = []
        return changes

    def expected(self, step: StepContext) -> dict[str, Value]:
        expected = super().expected(step)
        if not any(any(ip.values()) for ip in step["fixed_ips"] or ()):
            expected.pop("fixed_ips", None)
        return expected

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        """Neutron gives every port an address in each subnet whose addresses are automatic."""
        for drift in super().compare(step, found):
            is_extra = (drift.name, drift.kind) == ("fixed_ips", DriftKind.ADDED)
            if not (is_extra and _is_automatic(step, drift.found["subnet"])):
                yield drift
        for ip in found["fixed_ips"] if step["no_fixed_ips"] else ():
            if not _is_automatic(step, ip["subnet_id"]):
                yield Drift(("no_fixed_ips",), None, ip["ip_address"])

    def claims(self, resource: Resource) -> Iterable[Claim]:
        network, held = (reveal(resource.attributes.get(name)) for name in ("network_id", "fixed_ips"))
        return [("port address", network, ip["ip_address"]) for ip in held or ()]

    def holdings(self, resource: Resource) -> Iterator[Holding]:
        for ip in () if resource.displaced else reveal(resource.attributes.get("fixed_ips")) or ():
            yield from addresses.held(ip["ip_address"], resource.attributes.get("network_id"))

    def needs(self, resource: Resource) -> Iterator[Need]:
        values = values_of(resource)
        for index, ip in numbered(values["fixed_ips"]):
            yield from addresses.needed(
                ip["ip_address"], ("fixed_ips", index, "ip_address"), values["network"]
            )

    def make(self, step: StepContext) -> CloudObject:
        return _making_way(step, step["fixed_ips"], partial(super().make, step))

    def checkpoint(self, resource: Resource) -> dict[str, Value]:
        return {"fixed_ips": resource.attributes.get("fixed_ips")}

    def handle_update(self, step: StepContext) -> Step:
        if not step.recall("reclaimed") and (had := self._addresses_to_get_back(step)):
            update = partial(step.cloud.update, self.object_kind, step.id)
            try:
                _making_way(step, had, partial(update, {"fixed_ips": had}))
            except (
                ConflictError
            ):  # Another port has them for good, so this one gets what its template asks for.
                anywhere = [{"subnet_id": ip["subnet_id"]} for ip in had if "subnet_id" in ip]
                update({"fixed_ips": self.request(step).get("fixed_ips", anywhere)})
        step.note("reclaimed")
        return super().handle_update(step)

    def _addresses_to_get_back(self, step: StepContext) -> list[dict[str, str]] | None:
        """The addresses that the port had to give up, or had before a failed update gave it others."""
        port, is_changed = step.resource, "fixed_ips" in step.pending
        wanted = self.request(step).get("fixed_ips")
        earlier = reveal(port.data.get(CHECKPOINT, {}).get("fixed_ips"))
        had = reveal(port.attributes.get("fixed_ips"))
        if step["no_fixed_ips"] or (is_changed and wanted):
            return None
        if is_changed:
            return earlier if port.displaced or earlier != had else None
        return (had or wanted or earlier) if port.displaced else None

    def change(self, step: StepContext, found: CloudObject) -> Step:
        return _making_way(step, step["fixed_ips"], partial(super().change, step, found))

    def fetch(self, step: StepContext, found: CloudObject, name: str) -> Value:
        if name == "network":
            return step.cloud.get(neutron.NETWORK, found["network_id"])
        return [step.cloud.get(neutron.SUBNET, ip["subnet_id"]) for ip in found["fixed_ips"]]


def _is_automatic(step: StepContext, subnet_id: str) -> bool:
    subnet = step.cloud.get(neutron.SUBNET, subnet_id) or {}
    return any(subnet.get(f"ipv6_{part}_mode") in ("slaac", "dhcpv6-stateless") for part in ("ra", "address"))


def _making_way(step: StepContext, wanted: list[dict[str, str]] | None, call: Callable[[], T]) -> T:
    """If ports that are on their way out have the addresses that are wanted, take them and call again."""
    try:
        return call()
    except ConflictError:
        claims = [("port address", step["network"], ip.get("ip_address")) for ip in wanted or ()]
        if not (outgoing := step.displace(*claims)):
            raise
    for rival in outgoing:
        bindings.release(step, rival.physical_id)
        with suppress(NotFoundError):
            step.cloud.update(neutron.PORT, rival.physical_id, {"fixed_ips": []})
    return call()
