"""How a server's ports differ from its `networks` and its `security_groups`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from orchweb.cloud.protocol import CloudObject
from orchweb.resources import fields, neutron
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift, DriftKind
from orchweb.resources.drift.compare import as_written, differences, without_nulls
from orchweb.resources.neutron.port import EXTRAS
from orchweb.resources.nova.interfaces import Entry, entries_of, match, ports_of

_GROUPS = "security_groups"


def find(step: StepContext) -> Iterator[Drift]:
    entries, ports = entries_of(step), ports_of(step)
    matched = match(entries, ports)
    for index, (entry, port) in enumerate(zip(entries, matched, strict=True)):
        if port:
            yield from _of_interface(step, index, entry, port)
        else:
            yield Drift(("networks", index), without_nulls(entry), kind=DriftKind.MISSING)
    if not _is_automatic(step):
        yield from (_added(port) for port in ports if port not in matched)
    elif not ports:
        yield Drift(("networks",), {"allocate_network": "auto"}, kind=DriftKind.MISSING)
    found = (
        replace(drift, in_place=True)
        for port, groups in _guarded(step, ports)
        for drift in differences(step.schema, {_GROUPS: groups}, {_GROUPS: port[_GROUPS]})
    )
    yield from dict.fromkeys(found)


def secure(step: StepContext) -> None:
    """Nova gives a server's groups only to the ports that it makes at boot."""
    if not (any(step[_GROUPS]) or _GROUPS in step.repairs):
        return
    for port, groups in _guarded(step, ports_of(step)):
        is_secured = port.get("port_security_enabled", True)
        if set(port[_GROUPS]) != set(groups) and (is_secured or _GROUPS in step.repairs):
            switch = {} if is_secured else {"port_security_enabled": True}
            step.cloud.update(neutron.PORT, port["id"], {_GROUPS: groups, **switch})


def _is_automatic(step: StepContext) -> bool:
    return all(entry["allocate_network"] == "auto" for entry in step["networks"] or ())


def _added(port: CloudObject) -> Drift:
    addresses = [{"fixed_ip": ip["ip_address"]} for ip in port["fixed_ips"]] or [{}]
    shown = {"port": port["id"], "network": port["network_id"], **addresses[0]}
    return Drift(("networks",), found=shown, kind=DriftKind.ADDED, makers=(port["id"],), destroys=True)


def _of_interface(step: StepContext, index: int, entry: Entry, port: CloudObject) -> Iterator[Drift]:
    if floating_id := entry["floating_ip"]:
        floating = step.cloud.get(neutron.FLOATING_IP, floating_id)
        if floating and floating["port_id"] != port["id"]:
            yield Drift(("networks", index, "floating_ip"), floating_id, None)
    if (extras := entry["port_extra_properties"]) and not entry["port"]:
        expected = fields.expectations(EXTRAS, extras)
        compared = {name: expected[name] for name in expected if name not in extras["value_specs"]}
        at = ("networks", index, "port_extra_properties")
        yield from differences(EXTRAS, compared, as_written(EXTRAS, port), at)


def _guarded(step: StepContext, ports: list[CloudObject]) -> Iterator[tuple[CloudObject, list[str]]]:
    """Each port that was made for the server and should have security groups, with those."""
    if _is_automatic(step):
        own = ports if len(ports) == 1 else []  # Of several, none is known to be the first.
    else:
        pairs = zip(entries := entries_of(step), match(entries, ports), strict=True)
        own = [port for entry, port in pairs if port and not entry["port"] and not _says_otherwise(entry)]
    groups = list(dict.fromkeys(filter(None, step[_GROUPS] or ())))
    for port in (port for port in own if _GROUPS in port):
        if port.get("port_security_enabled", True) or _is_secured(step, port["network_id"]):
            default = partial(step.cloud.resolve, neutron.SECURITY_GROUP, "default")
            yield port, groups or [step.context.memo.answer("the default security group", default)]


def _says_otherwise(entry: Entry) -> bool:
    extras = entry["port_extra_properties"]
    if not extras:
        return False
    return extras["port_security_enabled"] is False or _GROUPS in extras["value_specs"]


def _is_secured(step: StepContext, network_id: str) -> bool:
    return bool((step.cloud.get(neutron.NETWORK, network_id) or {}).get("port_security_enabled"))
