"""However a template connects things, each is drawn, and nothing is drawn over anything else."""

import random
from itertools import combinations, pairwise

import pytest

from orchweb.graph.model import Node
from orchweb.graph.styles import NodeStyle
from orchweb.graph.topology.kinds import PartKind
from orchweb.graph.topology.layout import TAG_HEIGHT, TopologyLayout
from orchweb.graph.topology.model import Part, Wire
from orchweb.graph.topology.painting import Highlights, paint
from orchweb.graph.topology.piles import pile_up
from tests.graph.topology.support import site, unbuilt
from tests.support import blueprint, hot, resource

KINDS = {
    "net": ("Neutron::Net", {}),
    "subnet": ("Neutron::Subnet", {"network": "net"}),
    "router": ("Neutron::Router", {}),
    "gateway": ("Neutron::RouterGateway", {"router_id": "router", "network": "net"}),
    "interface": ("Neutron::RouterInterface", {"router": "router", "subnet": "subnet"}),
    "leg": ("Neutron::RouterInterface", {"router": "router", "port": "port"}),
    "port": ("Neutron::Port", {"network": "net"}),
    "server": ("Nova::Server", {}),
    "ip": ("Neutron::FloatingIP", {"floating_network": "net", "port_id": "port"}),
    "forward": ("Neutron::FloatingIPPortForward", {"floating_ip": "ip", "internal_port": "port"}),
    "volume": ("Cinder::Volume", {}),
    "mount": ("Cinder::VolumeAttachment", {"instance_uuid": "server", "volume_id": "volume"}),
    "lb": ("Octavia::LoadBalancer", {"vip_subnet": "subnet"}),
    "listener": ("Octavia::Listener", {"loadbalancer": "lb"}),
    "pool": ("Octavia::Pool", {"listener": "listener"}),
    "member": ("Octavia::PoolMember", {"pool": "pool", "address": "server"}),
}


def tangle(seed):
    chance = random.Random(seed)
    names = {kind: [f"{kind}{number}" for number in range(chance.randrange(4))] for kind in KINDS}

    def some(kind):
        own = [{"get_resource": name} for name in names[kind]]
        return chance.choice([*own, *own, f"other-{kind}", None])

    resources = {}
    for kind, (type_name, references) in KINDS.items():
        for name in names[kind]:
            resources[name] = resource(
                f"OS::{type_name}", **{key: some(to) for key, to in references.items()}
            )
    for name in names["server"]:
        plugs = chance.choices(
            [("port", "port"), ("network", "net"), ("subnet", "subnet")], k=chance.randrange(4)
        )
        resources[name]["properties"]["networks"] = [{key: some(to)} for key, to in plugs]
    return blueprint(hot(resources)), set(resources)


def fail_a_deployment(topology, servers):
    """On several servers, it stands for a pile."""
    name = f"configure_the_server_{len(topology.parts)}"
    script = Part(PartKind.SCRIPT, Node(name, name, "resource", NodeStyle.CAUSE), names=(name,))
    topology.parts.append(script)
    topology.wires += (Wire(server, script) for server in servers)


def servers_in(topology):
    return [part for part in topology.parts if part.kind is PartKind.SERVER]


def overlap(first, second):
    return all(first[axis] < second[axis + 2] and second[axis] < first[axis + 2] for axis in (0, 1))


def faults_of(layout):
    cards = [(x, y, x + width, y + height) for (x, y), (width, height) in layout.cards.values()]
    half = TAG_HEIGHT / 2
    tags = [(x, y - half, x + tag.width, y + half) for route in layout.routes for tag, (x, y) in route.tags]
    faults = [pair for pair in combinations([*cards, *tags], 2) if overlap(*pair)]
    for route in layout.routes:
        for (x0, y0), (x1, y1) in pairwise(route.points):
            stretch = min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
            faults += [(route, card) for card in cards if overlap(stretch, card) or (x0 != x1 and y0 != y1)]
    return faults + [card for card in (*cards, *tags) if card[2] > layout.size[0] or card[3] > layout.size[1]]


@pytest.mark.parametrize("first_seed", [0, 20])
def test_any_tangle_is_drawn_whole_and_clear(first_seed):
    for seed in range(first_seed, first_seed + 20):
        files, names = tangle(seed)
        topology, graph = unbuilt(files)
        assert faults_of(TopologyLayout(topology)) == [], seed
        selectable = {face.get("data-node") for face in paint(topology, "", Highlights(graph.root)).iter()}
        assert names <= selectable, seed
        for servers in (slice(-1, None), slice(1), slice(None)):
            fail_a_deployment(topology, servers_in(topology)[servers])
            assert faults_of(TopologyLayout(topology)) == [], seed


def test_a_failed_deployment_takes_the_room_of_the_tags_rather_than_widen_the_picture():
    topology, _ = unbuilt(site())
    width = TopologyLayout(topology).size[0]
    fail_a_deployment(topology, [part for part in servers_in(topology) if part.node.name == "db"])
    assert TopologyLayout(topology).size[0] == width


def test_a_group_makes_the_picture_no_larger_however_many_members_it_has():
    def size(count):
        topology, graph = unbuilt(site(count=count))
        return TopologyLayout(pile_up(topology, {}, graph.root, ())).size

    assert size(20) == size(60)
