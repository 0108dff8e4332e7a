"""What a cloud's own lists say about the objects of one stack. Nothing here asks orchweb."""

from collections import Counter
from dataclasses import dataclass, field

from tests.cloud import kinds
from tests.system.safety.design import FIRST_AUTOMATIC

STRANGER = "made-behind-the-stack"
"""The name of a port or a snapshot that the test puts in the way of a delete."""
LOOSE_PORT = "a port that serves nothing"


@dataclass(frozen=True)
class Thing:
    kind: str
    """An `ObjectKind`, or `word` for a RandomString, which shows in the metadata of volumes."""
    id: str
    label: str
    public_key: str = ""
    """A key pair's id is its name, so only this tells it from its replacement."""


@dataclass
class Records:
    """The ports that are made for a server, a router or a load balancer count as parts of it."""

    things: set = field(default_factory=set)
    facts: list = field(default_factory=list)
    """Each is a thing, a relation, and another thing or a value."""
    sizes: dict = field(default_factory=dict)

    def by_label(self, without=frozenset()):
        return Counter(
            (thing.label, relation, value.label if isinstance(value, Thing) else value)
            for thing, relation, value in self.facts
            if thing not in without and value not in without
        )

    def linked_to(self, things, among):
        """These things, and those others that a chain of links joins to them."""
        links = [{start, end} for start, _, end in self.facts if {start, end} <= among]
        found = set(things)
        while more := {end for link in links if link & found for end in link} - found:
            found |= more
        return found

    def named(self, label):
        [thing] = (thing for thing in self.things if thing.label == label)
        return thing


def read(cloud, prefix):
    """Others may share the cloud, so only what is named with `prefix` counts, and what is on its networks."""
    return _Reader(cloud, prefix).records


class _Reader:
    def __init__(self, cloud, prefix):
        self.records, self._cloud, self._prefix = Records(), cloud, prefix
        self._by_id, self._by_address = {}, {}
        for step in (self._networks, self._servers, self._ports, self._volumes, self._floating, self._pools):
            step()

    def _ours(self, kind, key="name"):
        for found in self._cloud.objects(kind):
            if (found.get(key) or "").startswith(self._prefix):
                yield self._add(kind, found, found[key].removeprefix(self._prefix).split()[0]), found

    def _add(self, kind, found, label):
        thing = self._by_id[found["id"]] = Thing(str(kind), found["id"], label, found.get("public_key", ""))
        if thing not in self.records.things:
            self.records.things.add(thing)
            self._say(thing, "is a", thing.kind)
        return thing

    def _say(self, thing, relation, value):
        if value:
            self.records.facts.append((thing, relation, self._by_id.get(value, value)))

    def _networks(self):
        self._nets = {thing.id for thing, _ in self._ours(kinds.NETWORK)}
        for subnet, found in self._ours(kinds.SUBNET):
            self._say(subnet, "is on", found["network_id"])
            self._say(subnet, "has the range", found["cidr"])
        for router, found in self._ours(kinds.ROUTER):
            self._say(router, "has", found["external_gateway_info"] and "a gateway")
            self._say(router, "is noted", " ".join(found["tags"]))

    def _servers(self):
        for key, found in self._ours(kinds.KEY_PAIR):
            self._say(key, "has the key", found["public_key"].strip())
        for server, found in self._ours(kinds.SERVER):
            self._say(server, "has the flavor", found["flavor"]["original_name"])
            self._say(server, "lets in", (found["key_name"] or "").removeprefix(self._prefix))
            self._say(server, "is noted", found["metadata"].get("note"))
            self._say(server, "is in the state", found["status"] != "ACTIVE" and found["status"])

    def _ports(self):
        for found in self._cloud.objects(kinds.PORT):
            name, device = found["name"], self._by_id.get(found["device_id"])
            if found["network_id"] not in self._nets or name.startswith((STRANGER, "octavia-lb-")):
                continue
            if name.startswith(self._prefix) or not device:
                label = name.removeprefix(self._prefix) if name.startswith(self._prefix) else LOOSE_PORT
                owner, relation = self._add(kinds.PORT, found, label), "is in"
                self._say(owner, "is plugged into", found["device_id"])
                self._say(owner, "is noted", " ".join(found["tags"]))
            else:
                owner, relation = device, "has a port in"
            for address in found["fixed_ips"]:
                self._by_address[found["id"], address["ip_address"]] = owner
                self._say(owner, relation, address["subnet_id"])
                if 1 < int(address["ip_address"].rpartition(".")[2]) < FIRST_AUTOMATIC:
                    self._say(owner, "has the address", address["ip_address"])

    def _volumes(self):
        for volume, found in self._ours(kinds.VOLUME):
            self.records.sizes[volume] = found["size"]
            self._say(volume, "is noted", found["description"])
            for link in found["attachments"]:
                self._say(volume, "is attached to", link["server_id"])
            if word := found["metadata"].get("word"):
                self._say(volume, "holds", self._add("word", {"id": word}, "word"))

    def _floating(self):
        for floating, found in self._ours(kinds.FLOATING_IP, "description"):
            if found["port_id"]:
                target = self._by_address.get((found["port_id"], found["fixed_ip_address"]))
                self._say(floating, "leads to", target or "an address that its port does not have")

    def _pools(self):
        owners = {address: owner for (_, address), owner in self._by_address.items()}
        for balancer, found in self._ours(kinds.LOAD_BALANCER):
            self._say(balancer, "is in", found["vip_subnet_id"])
        for pool, found in self._ours(kinds.POOL):
            self._say(pool, "is in", found["loadbalancers"][0]["id"])
            for shown in self._cloud.objects(kinds.POOL_MEMBER, parent=pool.id):
                member = self._add(kinds.POOL_MEMBER, shown, f"member{shown['protocol_port']}")
                self._say(member, "is in", pool)
                self._say(member, "leads to", owners.get(shown["address"], shown["address"]))
                self._say(member, "weighs", shown["weight"])
                self._say(member, "is checked on", shown["monitor_port"])
