"""Reads a stored stack's topology. Templates are evaluated only if some of it was never built."""

from django.conf import settings

from orchweb.engine.provenance import root_leads
from orchweb.graph.model import Graph
from orchweb.graph.topology.model import Topology
from orchweb.graph.topology.sketch import needs_sketch, sketch
from orchweb.graph.topology.wiring import wire_up
from orchweb.stacks.models import Stack
from orchweb.stacks.reports import secrets_of
from orchweb.stacks.storage import rows


def topology_of(root: Stack, graph: Graph) -> Topology:
    state, secrets, is_whole = rows.load_state(root.pk), secrets_of(root), True
    if root.revision and needs_sketch(state):
        leads = root_leads(root.revision.load(), state, settings.LIMITS, secrets)
        is_whole = leads is not None and sketch(leads)
    topology = wire_up(state, graph, secrets)
    topology.is_partial = not is_whole
    return topology
