"""Random changes to a design. Each leaves it sound, and says what it did, or None if it cannot apply."""

from collections import Counter
from random import Random

from tests.system.safety.design import FIRST_AUTOMATIC, LANS, Design, Disk, Floating, Group, Host
from tests.system.safety.parts import parts_of

FIRST_WITH_MOVES = 1000


class Dice(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self._counts, self.moves = Counter(), seed >= FIRST_WITH_MOVES

    def fresh(self, purpose):
        """A number that this story has not yet used for that."""
        self._counts[purpose] += 1
        return self._counts[purpose]

    def chance(self, probability=0.5):
        return self.random() < probability

    def one_of(self, items):
        items = list(items)
        return self.choice(items) if items else None

    def address(self):
        return 2 + self.fresh("address") % (FIRST_AUTOMATIC - 2)


def first_design(dice):
    blocks = {lan: dice.fresh("block") for lan in LANS}
    design = Design(blocks, dice.chance(), dice.chance(), f"key{dice.fresh('key')}")
    add_host(design, dice, exposed=True)
    for add in (add_host, add_disk, add_disk, add_floating, add_member, add_group):
        add(design, dice)
    return design


def change(design, dice):
    while not (told := dice.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](design, dice)):
        pass
    return told


# Additions and drops


def add_host(design, dice, exposed=False):
    if len(design.hosts) >= 3:
        return None
    label = f"host{dice.fresh('host')}"
    design.hosts[label] = Host(*_nic(dice, exposed), keyed=dice.chance())
    return f"add {label}"


def _nic(dice, exposed=False):
    lan = "front" if exposed or dice.chance(0.6) else "back"
    port = f"port{dice.fresh('port')}" if exposed or dice.chance() else None
    return lan, port, lan == "back" or dice.chance(), dice.address() if dice.chance() else None


def add_disk(design, dice):
    label = f"disk{dice.fresh('disk')}"
    design.disks[label] = Disk(dice.one_of([*design.hosts, None]))
    return f"add {label}"


def add_floating(design, dice):
    if len(design.floating) >= 2:
        return None
    label = f"floating{dice.fresh('floating')}"
    design.floating[label] = dice.one_of(_bindings(design)) or Floating(None, "server")
    return f"add {label}"


def _bindings(design):
    """Every way to bind a floating IP to a host that has none."""
    taken = {floating.host for floating in design.floating.values()}
    for label, host in design.hosts.items():
        if host.lan == "front" and label not in taken:
            forms = ("port_id", "association", "server") if host.port else ("server",)
            yield from (Floating(label, form) for form in forms)


def add_member(design, dice):
    fit = (label for label, host in design.hosts.items() if host.lan == "front" and host.port)
    if host := dice.one_of(fit):
        design.members[number := 8000 + dice.fresh("member")] = host
        return f"add member{number}"
    return None


def add_group(design, dice):
    if len(design.groups) >= 2:
        return None
    label, kind = f"group{dice.fresh('group')}", dice.choice(["plain", "plain", "rolling", "scaling"])
    design.groups[label] = Group(
        kind, dice.chance(0.4), dice.randint(2, 3), dice.choice(["append", "update"])
    )
    return f"add {label} ({kind})"


def drop(design, dice):
    things = dice.choice([design.hosts, design.disks, design.floating, design.members, design.groups])
    if not things:
        return None
    del things[label := dice.one_of(things)]
    _mend_links(design)
    return f"drop member{label}" if isinstance(label, int) else f"drop {label}"


def _mend_links(design):
    """Give up the links that their hosts can no longer have."""
    front = {label: host for label, host in design.hosts.items() if host.lan == "front"}
    design.members = {key: host for key, host in design.members.items() if host in front and front[host].port}
    for disk in design.disks.values():
        if disk.host not in design.hosts:
            disk.host = None
    for floating in design.floating.values():
        if floating.host not in front:
            floating.host = None
        elif not front[floating.host].port:
            floating.form = "server"


# Changes in place


def _changeable(design):
    ports = [host.port for host in design.hosts.values() if host.port]
    members = [f"member{number}" for number in design.members]
    return [*design.hosts, *ports, *design.disks, *members, *design.groups]


def annotate(design, dice):
    design.notes[label := dice.one_of([*_changeable(design), "router"])] = dice.fresh("note")
    return f"change {label} in place"


def grow_disk(design, dice):
    if label := dice.one_of(design.disks):
        design.disks[label].size = 1 + dice.fresh("size")
    return label and f"grow {label}"


def resize_host(design, dice):
    if label := dice.one_of(design.hosts):
        host = design.hosts[label]
        host.flavor = "m1.small" if host.flavor == "m1.tiny" else "m1.medium"
    return label and f"resize {label} to {host.flavor}"


def readdress_port(design, dice):
    host = dice.one_of(
        host for host in design.hosts.values() if host.lan == "back" and host.port and host.address
    )
    if host:
        host.address = dice.address()
    return host and f"give {host.port} another address"


def scale(design, dice):
    if label := dice.one_of(design.groups):
        group = design.groups[label]
        group.count = dice.choice([count for count in (1, 2, 3) if count != group.count])
    return label and f"scale {label} to {group.count}"


def remove_member(design, dice, modes):
    """A removal counts only if it names a member that exists, so it comes before any other change."""
    fit = (
        key for key, group in design.groups.items() if group.kind != "scaling" and group.removal_mode in modes
    )
    if label := dice.one_of(fit):
        group = design.groups[label]
        group.removed.append(dice.choice(group.indexes))
    return label and f"remove member {group.removed[-1]} of {label}"


# Replacements and renames


def replace(design, dice, label=None):
    label = label or dice.one_of([*_changeable(design), *design.floating, design.key, "word"])
    design.editions[label] = dice.fresh("edition")
    return f"replace {label}"


def name_key_anew(design, dice):
    design.key = f"key{dice.fresh('key')}"
    return f"call the key pair {design.key}"


def renumber_back(design, dice):
    design.blocks["back"] = dice.fresh("block")
    return "replace back_subnet"


def rename(design, dice):
    """The old object stays until the end, so the new one is not given its fixed address or its range."""
    label = dice.one_of(part.label for part in parts_of(design, ""))
    design.renames[label] = dice.fresh("rename")
    for name, host in design.hosts.items():
        if host.address and label == (host.port or name):
            host.address = dice.address()
    for lan in LANS:
        if label in ("router", f"{lan}_net", f"{lan}_subnet"):
            design.blocks[lan] = dice.fresh("block")
    if label in ("router", "front_subnet"):  # Ports that name no subnet would stay on the old one.
        design.renames["front_net"] = dice.fresh("rename")
    return f"rename {label}"


def rehouse(design, dice):
    design.housing = dice.fresh("housing") * 1000 + dice.randrange(1000)
    return "move everything"


# Links


def move_floating(design, dice):
    if not (label := dice.one_of(design.floating)):
        return None
    old = design.floating.pop(label)
    new = design.floating[label] = dice.choice([*_bindings(design), Floating(None, "server")])
    if (new.host, new.host and new.form) == (old.host, old.host and old.form):
        return None
    return f"bind {label} to {new.host} by {new.form}" if new.host else f"unbind {label}"


def move_disk(design, dice):
    label = dice.one_of(design.disks)
    if not (label and design.hosts):
        return None
    disk = design.disks[label]
    disk.host = dice.one_of(host for host in (*design.hosts, None) if host != disk.host)
    return f"attach {label} to {disk.host}" if disk.host else f"detach {label}"


def move_gateway(design, dice):
    design.inline_gateway = not design.inline_gateway
    return f"move the gateway {'into' if design.inline_gateway else 'out of'} the router"


def route_back(design, dice):
    design.back_is_routed = not design.back_is_routed
    return f"{'add' if design.back_is_routed else 'drop'} back_interface"


def rewire(design, dice):
    if label := dice.one_of(design.hosts):
        host = design.hosts[label]
        host.lan, host.port, host.names_subnet, host.address = _nic(dice)
        _mend_links(design)
    return label and f"plug {label} into {host.port or 'a port of its own'} on the {host.lan}"


WEIGHTS = {
    **dict.fromkeys((add_host, add_disk, add_floating, add_member, add_group), 1),
    **dict.fromkeys((grow_disk, resize_host, readdress_port, name_key_anew, route_back), 1),
    **dict.fromkeys((annotate, renumber_back, move_disk, move_gateway, rewire), 2),
    **dict.fromkeys((drop, scale, move_floating), 3),
    rename: 7,
    replace: 9,
}
