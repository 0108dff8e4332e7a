"""What the cloud's records must say once a design is built, in the words of `records`."""

from collections import Counter

from tests.system.safety.design import LANS
from tests.system.safety.parts import public_key


def facts_of(design):
    facts = Counter()
    for describe in (_network, _hosts, _disks, _floating, _balancer, _groups):
        for label, kind, details in describe(design):
            facts.update((label, *detail) for detail in [("is a", kind), *details] if detail[1])
    return facts


def _note(design, label):
    return "is noted", f"note{design.notes[label]}"


def _network(design):
    for lan in LANS:
        yield f"{lan}_net", "network", []
        yield f"{lan}_subnet", "subnet", [("is on", f"{lan}_net"), ("has the range", design.cidr(lan))]
    routed = [("has a port in", f"{lan}_subnet") for lan in LANS if lan == "front" or design.back_is_routed]
    yield "router", "router", [("has", "a gateway"), _note(design, "router"), *routed]


def _hosts(design):
    yield design.key, "key pair", [("has the key", public_key(design.editions[design.key]))]
    for label, host in design.hosts.items():
        address = "has the address", host.address and design.address(host.lan, host.address)
        details = [
            ("has the flavor", host.flavor),
            ("lets in", host.keyed and design.key),
            _note(design, label),
        ]
        if host.port:
            place = [("is in", f"{host.lan}_subnet"), ("is plugged into", label), address]
            yield host.port, "port", [*place, _note(design, host.port)]
        else:
            details += [("has a port in", f"{host.lan}_subnet"), address]
        yield label, "server", details


def _disks(design):
    if design.disks:
        yield "word", "word", []
    for label, disk in design.disks.items():
        yield label, "volume", [("is attached to", disk.host), ("holds", "word"), _note(design, label)]


def _floating(design):
    for label, floating in design.floating.items():
        yield (
            label,
            "floating IP",
            [("leads to", floating.host and (design.hosts[floating.host].port or floating.host))],
        )


def _balancer(design):
    if design.members:
        yield "balancer", "load balancer", [("is in", "front_subnet")]
        yield "pool", "pool", [("is in", "balancer")]
    for number, host in design.members.items():
        label = f"member{number}"
        numbers = [("weighs", 1 + design.notes[label]), ("is checked on", 1 + design.editions[label])]
        yield label, "pool member", [("is in", "pool"), ("leads to", design.hosts[host].port), *numbers]


def _groups(design):
    for label, group in design.groups.items():
        note = _note(design, label)
        for index in group.indexes:
            port, host, disk = (f"{label}-{index}-{part}" for part in ("port", "host", "disk"))
            yield disk, "volume", [note, ("is attached to", group.of_nodes and host)]
            if group.of_nodes:
                yield host, "server", [note, ("has the flavor", "m1.tiny")]
                yield port, "port", [("is in", "back_subnet"), ("is plugged into", host)]
