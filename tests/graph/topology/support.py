from pathlib import Path

from orchweb.engine.provenance import root_leads
from orchweb.engine.state import StackState
from orchweb.graph.planned import of_state
from orchweb.graph.topology.sketch import sketch
from orchweb.graph.topology.wiring import wire_up
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets
from tests.support import blueprint

_HERE = Path(__file__).parent
SITE_WIRES = {
    "router > public",
    "router > front_subnet by to_front",
    "router > back_v4 by to_back",
    "vip > public",
    "bastion_ip > public",
    "lb > front_subnet",
    "lb > vip",
    "lb > pool by http, monitor",
    "web.0.server > front_subnet by web.0.port",
    "web.0.server > pool by web.0.member",
    "db > back_v4",
    "db > private",
    "db > data by mount_data",
    "db > logs by mount_logs",
    "bastion > front_subnet by bastion_port",
    "bastion > back_v4",
    "bastion > private",
    "bastion > bastion_ip by bind",
}
"""Those that the templates tell. Once it is built, `db` turns out to be on `back_v6` too."""


def site(**parameters):
    files = {"web.yaml": (_HERE / "web.yaml").read_text()}
    return blueprint((_HERE / "site.yaml").read_text(), files, parameters=parameters)


def unbuilt(files):
    """The topology and the graph of a stack of which nothing has started."""
    state, secrets = StackState(name="stack", project_id=""), Secrets()
    leads = root_leads(files, state, Limits(), secrets)
    graph = of_state(state)
    sketch(leads)
    return wire_up(state, graph, secrets), graph


def name_of(part):
    return part.node.address or part.node.name


def spelt(wire):
    joints = ", ".join(map(name_of, wire.joints))
    return f"{name_of(wire.owner)} > {name_of(wire.target)}{joints and f' by {joints}'}"


def wires_of(topology):
    return set(map(spelt, topology.wires))
