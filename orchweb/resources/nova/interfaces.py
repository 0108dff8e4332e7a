"""A server's `networks`: the ports that it is given, those that Nova makes, and those that we make."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from orchweb.cloud.protocol import CloudAction, CloudObject, NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.resources import fields, neutron, nova
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.neutron import bindings
from orchweb.resources.neutron.port import EXTRAS

Entry = dict[str, Any]
OWN_PORTS = "internal_ports"
"""The key of the ports that we made, in `data` and in the form that Heat exports them."""
_EXACT = ("port", "fixed_ip", "subnet")
"""The keys that tie an entry to a port, the most exact first."""


def mistakes(values: Mapping[str, Any]) -> Iterator[Problem]:
    entries = values["networks"] if isinstance(values["networks"], list) else []
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            continue
        at = ("properties", "networks", index)
        yield from fields.at_least_one(entry, "network", "port", "subnet", "allocate_network", at=at)
        yield from fields.at_most_one(entry, "port", "fixed_ip", at=at)
        is_alone = len(entries) == 1 and sum(map(fields.given, entry.values())) == 1
        if fields.given(entry["allocate_network"]) and not is_alone:
            message = "allocate_network must be the only thing in networks."
            yield codes.CONSTRAINT(message, at=(*at, "allocate_network"))
        if fields.given(entry["port"]) and fields.given(values["security_groups"]):
            message = "A server that is given a port cannot have security_groups."
            hint = "Set them on the port."
            yield codes.CONSTRAINT(message, at=("properties", "security_groups"), hint=hint)
        if fields.given(entry["port"]) and fields.given(entry["port_extra_properties"]):
            message = "port_extra_properties have no effect on a port that exists."
            yield codes.CONSTRAINT(message, at=(*at, "port_extra_properties")).as_warning()


def ports_made(values: Mapping[str, Any]) -> int | None:
    """How many ports the server needs besides those that it is given."""
    entries = values["networks"] or [{"port": None, "allocate_network": "auto"}]
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        return None
    return sum(fields.absent(entry["port"]) and entry["allocate_network"] != "none" for entry in entries)


def at_boot(step: StepContext) -> str | list[dict[str, str]]:
    """Nova's `networks`."""
    if not (entries := entries_of(step)):
        return str(step["networks"][0]["allocate_network"]) if step["networks"] else "auto"
    return [_nic(step, index, entry) for index, entry in enumerate(entries)]


def rewire(step: StepContext) -> Step:
    """Unplug what the template no longer has, and plug in what it has gained. The rest is not touched."""
    entries, ports = entries_of(step), ports_of(step)
    if step.recall("leaving") is None:
        before = step.data.get("networks", [])
        returned = {entry["port"] for entry in before} - {entry["port"] for entry in entries}
        kept = match(entries, [port for port in ports if port["id"] not in returned])
        spare = [port for port in ports if port not in kept]
        dropped = list(before)
        for entry in entries:
            with suppress(ValueError):
                dropped.remove(entry)
        leaving = match(dropped, spare) if before else spare if step["networks"] else []
        step.note("leaving", [*(port["id"] for port in leaving if port), *step.repairs.get("networks", ())])
    if still_there := [port["id"] for port in ports if port["id"] in step.recall("leaving")]:
        for port_id in still_there:
            with suppress(NotFoundError):
                step.cloud.act(nova.SERVER, step.id, CloudAction.DETACH_INTERFACE, {"port_id": port_id})
        return step.wait("its old interfaces to be unplugged")
    _delete_own(step, [own for own in own_ports(step.data) if own in step.recall("leaving")])
    for index, (entry, port) in enumerate(zip(entries, match(entries, ports), strict=True)):
        if port is None:
            nic = _nic(step, index, entry)
            step.cloud.act(nova.SERVER, step.id, CloudAction.ATTACH_INTERFACE, attachment(nic))
        elif "networks" in step.repairs or entry not in step.data.get("networks", ()):
            extras = {} if entry["port"] else _extras(entry, is_repair="networks" in step.repairs)
            if changes := {key: value for key, value in extras.items() if port.get(key) != value}:
                step.cloud.update(neutron.PORT, port["id"], changes)
    if not (entries or ports) and at_boot(step) == "auto" and not step.resource.is_handed_back:
        step.cloud.act(nova.SERVER, step.id, CloudAction.ATTACH_INTERFACE, {})
    return None


def connect(step: StepContext) -> bool:
    """Lead the floating IPs to their interfaces. Return whether any were involved."""
    entries, before = entries_of(step), step.data.get("networks", [])
    wanted = [entry["floating_ip"] for entry in entries if entry["floating_ip"]]
    involved = any(entry["floating_ip"] for entry in entries + before)
    if involved:
        ports = ports_of(step)
        _disconnect(step, [entry for entry in before if entry["floating_ip"] not in wanted], ports)
        for entry, port in zip(entries, match(entries, ports), strict=True):
            if entry["floating_ip"] and port:
                bindings.bind(step, entry["floating_ip"], bindings.binding(port["id"], entry["fixed_ip"]))
    remember(step)
    return involved


def remember(step: StepContext) -> None:
    step.data["networks"] = entries_of(step)


def recognise_own(step: StepContext) -> None:
    """With no export to list them, the ports that we or Heat made for a server are told by their names."""
    if OWN_PORTS in step.data or not any(map(_needs_own_port, entries_of(step))):
        return
    entries, ports = entries_of(step), ports_of(step)
    pairs = zip(entries, match(entries, ports), strict=True)
    made = (port for entry, port in pairs if port and _needs_own_port(entry))
    _keep_own(step, [port["id"] for port in made if re.search(r"-port-\d+$", port["name"])])


def disconnect(step: StepContext) -> None:
    if any(entry["floating_ip"] for entry in step.data.get("networks", ())):
        _disconnect(step, step.data["networks"], ports_of(step))


def clear_up(step: StepContext) -> None:
    """Once the server is gone."""
    lost = (
        step.cloud.find(neutron.PORT, _token(step, index, entry))
        for index, entry in enumerate(entries_of(step))
        if _needs_own_port(entry)
    )
    _delete_own(step, [*own_ports(step.data), *(port["id"] for port in lost if port)])


def entries_of(step: StepContext) -> list[Entry]:
    return [entry for entry in step["networks"] or () if not entry["allocate_network"]]


def ports_of(step: StepContext) -> list[CloudObject]:
    """Of ports that fit an entry alike, the likeliest is first. Nova gives its own no name."""
    own = own_ports(step.data)
    return sorted(
        step.cloud.objects(neutron.PORT, device_id=step.id),
        key=lambda port: (port["id"] not in own, bool(port.get("name")), port.get("created_at") or ""),
    )


def _needs_own_port(entry: Entry) -> bool:
    return not entry["port"] and bool(entry["subnet"] or entry["port_extra_properties"])


def _nic(step: StepContext, index: int, entry: Entry) -> dict[str, str]:
    port = _own_port(step, index, entry) if _needs_own_port(entry) else entry["port"]
    nic = {"port": port} if port else {"uuid": entry["network"], "fixed_ip": entry["fixed_ip"]}
    return fields.non_empty(nic | {"tag": entry["tag"]})


def attachment(nic: Mapping[str, str]) -> dict[str, Any]:
    fixed = [{"ip_address": nic["fixed_ip"]}] if "fixed_ip" in nic else None
    target = {"port_id": nic.get("port"), "net_id": nic.get("uuid")}
    return fields.non_empty(target | {"fixed_ips": fixed, "tag": nic.get("tag")})


def _token(step: StepContext, index: int, entry: Entry) -> str:
    return f"{step.resource.token}/{index}/{entry['network']}/{entry['subnet']}/{entry['fixed_ip']}"


def _own_port(step: StepContext, index: int, entry: Entry) -> str:
    token = _token(step, index, entry)
    port = None if step.resource.is_new else step.cloud.find(neutron.PORT, token)
    # A port that is plugged in was made for an entry that has since moved within the list.
    while port and step.id and port["device_id"] == step.id:
        port = step.cloud.find(neutron.PORT, token := token + "+")
    if port is None:
        address = fields.non_empty({"subnet_id": entry["subnet"], "ip_address": entry["fixed_ip"]})
        subnet = {} if entry["network"] else step.cloud.get(neutron.SUBNET, entry["subnet"]) or {}
        wanted = {
            "name": f"{step.resource.name[:240]}-port-{index}",
            "network_id": entry["network"] or subnet.get("network_id"),
            "fixed_ips": [address] if address else None,
            "security_groups": list(filter(None, step["security_groups"])),
        }
        port = step.cloud.create(neutron.PORT, fields.non_empty(wanted) | _extras(entry), token)
    _keep_own(step, [*own_ports(step.data), port["id"]])
    return str(port["id"])


def _extras(entry: Entry, *, is_repair: bool = False) -> dict[str, Any]:
    if not (extras := entry["port_extra_properties"]):
        return {}
    bare: dict[str, Any] = {"fixed_ips": []} if extras["no_fixed_ips"] else {}
    bare |= {"allowed_address_pairs": []} if is_repair and not extras["allowed_address_pairs"] else {}
    return fields.request(EXTRAS, extras) | bare | dict(extras["value_specs"])


def own_ports(data: Mapping[str, Any]) -> list[str]:
    try:
        return [str(port["id"]) for port in json.loads(data.get(OWN_PORTS, "[]"))]
    except (ValueError, LookupError, TypeError):  # The text may have come from an export.
        return []


def is_made_for(data: Mapping[str, Any], port: CloudObject) -> bool:
    """Whether one of a server's ports was made for it, by us or by Nova."""
    if port["id"] in own_ports(data) or not (entries := data.get("networks")):
        return True
    is_given = any(entry["port"] == port["id"] for entry in entries)
    return not is_given and any(_fits(entry, port) for entry in entries if not _needs_own_port(entry))


def _keep_own(step: StepContext, port_ids: list[str]) -> None:
    step.data[OWN_PORTS] = json.dumps([{"id": own} for own in dict.fromkeys(port_ids)])


def _delete_own(step: StepContext, port_ids: list[str]) -> None:
    for port_id in dict.fromkeys(port_ids):
        step.cloud.delete(neutron.PORT, port_id)
        _keep_own(step, [own for own in own_ports(step.data) if own != port_id])


def _disconnect(step: StepContext, entries: list[Entry], ports: list[CloudObject]) -> None:
    for floating_id in filter(None, (entry["floating_ip"] for entry in entries)):
        floating = step.cloud.get(neutron.FLOATING_IP, floating_id)
        is_bound = floating and any(port["id"] == floating["port_id"] for port in ports)
        if is_bound and not step.heirs(bindings.claim(floating_id)):
            bindings.unbind(step, floating_id)


def match(entries: list[Entry], ports: list[CloudObject]) -> list[CloudObject | None]:
    """The port that stands for each entry. The most exact entries choose first."""
    matched: dict[int, CloudObject] = {}
    for index, entry in sorted(enumerate(entries), key=lambda pair: [not pair[1][key] for key in _EXACT]):
        free = (port for port in ports if port not in matched.values())
        if port := next((port for port in free if _fits(entry, port)), None):
            matched[index] = port
    return [matched.get(index) for index in range(len(entries))]


def _fits(entry: Entry, port: CloudObject) -> bool:
    if entry["port"]:
        return bool(entry["port"] == port["id"])
    return entry["network"] in (None, port["network_id"]) and all(
        not entry[name] or any(ip[key] == entry[name] for ip in port["fixed_ips"])
        for name, key in (("subnet", "subnet_id"), ("fixed_ip", "ip_address"))
    )
