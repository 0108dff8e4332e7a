"""Moves ports and addresses from a server that is on its way out to one that wants them, and back.

The taker notes each *loan* in its `data`, so that a server which is wanted again finds what it has lost.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from orchweb.cloud.protocol import CloudAction, CloudObject, NotFoundError
from orchweb.hot.values import reveal
from orchweb.resources import neutron, nova
from orchweb.resources.base import Step
from orchweb.resources.cinder import usage
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.holdings import Asset, Holding, Need, held_object, numbered
from orchweb.resources.neutron import addresses, bindings
from orchweb.resources.nova import block_devices
from orchweb.resources.nova.interfaces import Entry, attachment, entries_of, match, own_ports
from orchweb.resources.resource import Claim, Resource

Loan = dict[str, Any]
"""The `server` that had a port, the `attachment` that would plug it in again, and its `fixed_ips`."""


def claims(server: Resource) -> Iterator[Claim]:
    yield _position_of(server)
    for entry in [*(values_of(server)["networks"] or ()), *server.data.get("networks", ())]:
        yield from _exact_claims(entry)
        if entry["floating_ip"]:
            yield bindings.claim(entry["floating_ip"])
    for network, held in reveal(server.attributes.get("networks") or {}).items():
        yield from (("server address", network, address) for address in held)


def holdings(server: Resource) -> Iterator[Holding]:
    """The addresses of a port that the server was given are the port's."""
    values = values_of(server)
    for _, volume_id in block_devices.given_volumes(values):
        yield from held_object(server, Asset.VOLUME, volume_id)
    if server.displaced:
        return
    given = [entry["port"] for entry in server.data.get("networks", ()) if entry["port"]]
    for port_id in given:
        yield from held_object(server, Asset.PORT, port_id)
    for network, items in (reveal(server.attributes.get("addresses")) or {}).items():
        for item in items:
            if item.get("OS-EXT-IPS:type") != "floating" and item.get("port") not in given:
                yield from addresses.held(item["addr"], network)


def needs(server: Resource) -> Iterator[Need]:
    values = values_of(server)
    for at, volume_id in block_devices.given_volumes(values):
        yield from usage.needed(volume_id, at)
    for index, entry in numbered(values["networks"]):
        at = ("networks", index, "fixed_ip")
        yield from addresses.needed(entry["fixed_ip"], at, entry["network"], entry["subnet"])
        if isinstance(entry["port"], str):
            yield Need(Asset.PORT, entry["port"], ("properties", "networks", index, "port"))


def _position_of(server: Resource) -> Claim:
    return "server", server.stack_path, server.name


def _exact_claims(entry: Entry) -> Iterator[Claim]:
    if entry["port"]:
        yield "server port", entry["port"]
    if entry["fixed_ip"]:
        yield "server address", entry["network"] or entry["subnet"], entry["fixed_ip"]


def make_way(step: StepContext) -> Step:
    """Free the ports and addresses that a server asks for or has lost, and plug the lost ones in again."""
    lost = _lost(step) if step.resource.displaced else []
    exact = [entry for entry in entries_of(step) if entry["port"] or entry["fixed_ip"]]
    exact += map(_as_entry, lost)
    if step.recall("borrowing") is None and exact:
        wanted = [claim for entry in exact for claim in _exact_claims(entry)]
        wanted += _claims_by_network(step)
        loans: dict[str, Loan] = {}
        for rival in step.displace(_position_of(step.resource), *wanted):
            ports = step.cloud.objects(neutron.PORT, device_id=rival.physical_id) if rival.physical_id else []
            for entry, port in zip(exact, match(exact, ports), strict=True):
                if port:
                    loans[port["id"]] = _borrow(step, rival, entry, port)
        step.note("borrowing", {port_id: loan["server"] for port_id, loan in loans.items()})
    if held := _still_held(step):
        for port_id, server_id in held:
            with suppress(NotFoundError):
                step.cloud.act(nova.SERVER, server_id, CloudAction.DETACH_INTERFACE, {"port_id": port_id})
        if _still_held(step):
            return step.wait("the server that it replaces to give up its ports")
    for loan in lost:
        _take_back(step, loan)
    return None


def _claims_by_network(step: StepContext) -> Iterator[Claim]:
    """An address that is asked for on a subnet may be held by a server that names only the network."""
    for entry in entries_of(step):
        if entry["fixed_ip"] and entry["subnet"] and not entry["network"]:
            subnet = step.cloud.get(neutron.SUBNET, entry["subnet"]) or {}
            yield "server address", subnet.get("network_id"), entry["fixed_ip"]


def _still_held(step: StepContext) -> list[tuple[str, str]]:
    return [
        (port_id, server_id)
        for port_id, server_id in (step.recall("borrowing") or {}).items()
        if (step.cloud.get(neutron.PORT, port_id) or {}).get("device_id") == server_id
    ]


def _borrow(step: StepContext, rival: Resource, entry: Entry, port: CloudObject) -> Loan:
    is_own = port["id"] in own_ports(rival.data)
    back = {"port_id": port["id"]}
    if not (is_own or entry["port"]):  # Nova made it, and deletes it.
        back = attachment({"uuid": port["network_id"], "fixed_ip": entry["fixed_ip"]})
    loan = {"server": rival.physical_id, "attachment": back, "fixed_ips": port["fixed_ips"]}
    step.data["borrowed"] = step.data.get("borrowed", {}) | {port["id"]: loan}
    if not entry["port"]:
        bindings.release(step, port["id"])
    if is_own:  # The port stays, and must give up its address.
        step.cloud.update(neutron.PORT, port["id"], {"fixed_ips": []})
    return loan


def _lost(step: StepContext) -> list[Loan]:
    """The addresses that were taken from a server. A port that it was given is named by its template."""
    takers = step.displace(*claims(step.resource))
    own = own_ports(step.data)
    loans = (loan for taker in takers for loan in taker.data.get("borrowed", {}).values())
    mine = [loan for loan in loans if loan["server"] == step.id and loan["fixed_ips"]]
    ours = [loan for loan in mine if loan["attachment"].get("port_id") in (None, *own)]
    wanted = [entry["fixed_ip"] for entry in entries_of(step) if not entry["port"]]
    by_address = {loan["fixed_ips"][0]["ip_address"]: loan for loan in ours}
    return [loan for address, loan in by_address.items() if address in wanted or None in wanted]


def _as_entry(loan: Loan) -> Entry:
    address = loan["fixed_ips"][0]
    return {"port": None, "network": None, "subnet": address["subnet_id"], "fixed_ip": address["ip_address"]}


def _take_back(step: StepContext, loan: Loan) -> None:
    ports, port_id = step.cloud.objects(neutron.PORT, device_id=step.id), loan["attachment"].get("port_id")
    if match([_as_entry(loan)], ports)[0]:
        return
    if port_id:
        step.cloud.update(neutron.PORT, port_id, {"fixed_ips": loan["fixed_ips"]})
    if all(port["id"] != port_id for port in ports):
        step.cloud.act(nova.SERVER, step.id, CloudAction.ATTACH_INTERFACE, loan["attachment"])
