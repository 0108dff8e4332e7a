"""The attributes that tell a server's addresses.

Other resources are built from these, so an address must keep its place in its list. As in Heat, a floating
address stands before its fixed one if it was bound when the server was built. One that comes later follows.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from orchweb.cloud.protocol import GENERATED_ID, NAME_UNKNOWN, CloudObject, ObjectKind
from orchweb.hot.values import Value, reveal
from orchweb.resources import neutron
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.resource import Resource

BOUND_AT_BIRTH = "bound_at_birth"
"""In `data`: the fixed address behind each floating one that the server was built with.

A server that an earlier release made lacks this key. Its attributes keep that release's form, since any
change to them could replace the resources that read them.
"""
_TYPE, _MAC = "OS-EXT-IPS:type", "OS-EXT-IPS-MAC:mac_addr"
Item = dict[str, Any]


def note_birth(step: StepContext, has_bound_floating: bool) -> None:
    """Unless the server itself has bound a floating IP, only a port that it was given can have one."""
    if has_bound_floating:
        port_ids = [port["id"] for port in step.cloud.objects(neutron.PORT, device_id=step.id)]
    else:
        port_ids = [entry["port"] for entry in step.data["networks"] if entry["port"]]
    step.data[BOUND_AT_BIRTH] = [
        {key: floating[key] for key in ("floating_ip_address", "fixed_ip_address", "port_id")}
        for port_id in port_ids
        for floating in step.cloud.objects(neutron.FLOATING_IP, port_id=port_id)
    ]


def attributes(step: StepContext, found: CloudObject) -> dict[str, Value]:
    ports = step.cloud.objects(neutron.PORT, device_id=found["id"]) if found["addresses"] else []
    by_mac, is_recent = {port["mac_address"]: port for port in ports}, BOUND_AT_BIRTH in step.data
    addresses: dict[str, list[Item]] = {}
    networks: dict[str, list[str]] = {}
    details, early = _Details(step), _still_bound(step)
    for name, items in found["addresses"].items():
        for item in items:
            if item.get(_TYPE) == "floating" and item["addr"] in early:
                continue
            port = by_mac.get(item.get(_MAC), {})
            leading = [
                item | {"addr": address, _TYPE: "floating", "port": None}
                for address, fixed in early.items()
                if fixed == (port.get("id"), item["addr"])
            ]
            own = item | {"port": port.get("id")} | (details.of(port) if is_recent and port else {})
            for key in dict.fromkeys((name, port.get("network_id", name))):
                addresses.setdefault(key, []).extend([*leading, own])
                networks.setdefault(key, []).extend(entry["addr"] for entry in (own, *leading))
    names = sorted(found["addresses"], reverse=True) if is_recent else found["addresses"]
    first = next((networks[name][0] for name in names if name in networks), "")
    return {"addresses": addresses, "networks": networks, "first_address": first}


def _still_bound(step: StepContext) -> dict[str, tuple[str, str]]:
    """Neutron is asked, because Nova hears of a floating IP only some time after it is bound."""
    early = step.data.get(BOUND_AT_BIRTH, ())
    return {
        floating["floating_ip_address"]: (port_id, floating["fixed_ip_address"])
        for port_id in dict.fromkeys(bound["port_id"] for bound in early)
        for floating in step.cloud.objects(neutron.FLOATING_IP, port_id=port_id)
        if any(bound.items() <= floating.items() for bound in early)
    }


class _Details:
    """A port's network and subnets, as they were when the server first had an address there."""

    def __init__(self, step: StepContext) -> None:
        self._step = step
        self._known = {part["id"]: part for part in _parts_of(step.resource)}

    def of(self, port: CloudObject) -> Item:
        subnets = (self._get(neutron.SUBNET, address["subnet_id"]) for address in port["fixed_ips"])
        return {
            "subnets": list(filter(None, subnets)),
            "network": self._get(neutron.NETWORK, port["network_id"]),
        }

    def _get(self, kind: ObjectKind, object_id: str) -> CloudObject | None:
        """The servers of a stack share one reading. A tenant may be on a network that it cannot read."""
        ask = partial(self._step.cloud.get, kind, object_id)
        return self._known.get(object_id) or self._step.context.memo.answer(("shown", kind, object_id), ask)


def _parts_of(server: Resource) -> Iterator[CloudObject]:
    for items in (reveal(server.attributes.get("addresses")) or {}).values():
        for item in items:
            yield from filter(None, (item.get("network"), *item.get("subnets", ())))


def as_assumed(server: Resource, by_network: Mapping[str, Value], steps: Sequence[Value]) -> Value:
    """What a path asks of a network that a rehearsal assumed.

    The rehearsal knows it by its name or its id, and a template may use the other. It may also have IPv6,
    and so give the server a second address.
    """
    if not steps or not isinstance(key := steps[0], str):
        return by_network
    assumed = [part for part in _parts_of(server) if NAME_UNKNOWN in part and part["id"] in by_network]
    fitting = [
        network["id"]
        for network in assumed
        if network["id"] == key
        or (
            key not in by_network
            and (network[NAME_UNKNOWN] or any(map(GENERATED_ID.fullmatch, (key, network["id"]))))
        )
    ]
    if not fitting:
        return by_network
    found = by_network[fitting[0]]
    wants_second = list(steps[1:2]) == [1] and isinstance(found, list) and len(found) == 1
    return {**by_network, key: found * 2 if wants_second else found}
