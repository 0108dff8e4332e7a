"""What the cloud told the built resources of networks and subnets: their names, ids and which holds which."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from orchweb.engine.state import ResourceState
from orchweb.graph.topology.entries import first_of, items_of, ports_in
from orchweb.graph.topology.kinds import PartKind
from orchweb.graph.topology.model import Part
from orchweb.hot.values import Value, reveal

Spelling = tuple[PartKind, Value, Value]
"""A name, or else the id once more, and the id."""


def spellings_in(resources: Mapping[Part, ResourceState]) -> Iterator[tuple[PartKind, Value, str]]:
    """Each name keeps its secret mark."""
    for part, resource in resources.items():
        for kind, name, found_id in _spellings(part.kind, resource.properties, resource.attributes):
            texts = reveal(name), reveal(found_id)
            if all(text and isinstance(text, str) for text in texts) and texts[0] != texts[1]:
                yield kind, name, texts[1]


def sole_subnets(resources: Iterable[ResourceState]) -> dict[str, str]:
    """By a network's id: that of its subnet, if the servers on it all have the same one."""
    seen = defaultdict(set)
    for resource in resources:
        for port in ports_in(resource.attributes):
            for subnet in items_of(first_of(port, "subnets")):
                network_id, subnet_id = (str(reveal(first_of(subnet, key))) for key in ("network_id", "id"))
                seen[network_id].add(subnet_id)
    return {network_id: subnets.pop() for network_id, subnets in seen.items() if len(subnets) == 1}


def _spellings(kind: PartKind, given: Value, got: Value) -> Iterator[Spelling]:
    match kind:
        case PartKind.PORT | PartKind.SUBNET:
            yield PartKind.NETWORK, first_of(given, "network", "network_id"), first_of(got, "network_id")
            asked, held = (items_of(first_of(values, "fixed_ips")) for values in (given, got))
            if len(asked) == len(held) == 1:  # Neutron keeps no order among several.
                subnet = first_of(asked[0], "subnet", "subnet_id")
                yield PartKind.SUBNET, subnet, first_of(held[0], "subnet_id")
        case PartKind.FLOATING_IP:
            network = first_of(given, "floating_network", "floating_network_id")
            yield PartKind.NETWORK, network, first_of(got, "floating_network_id")
        case PartKind.ROUTER:
            gateway, made = (first_of(values, "external_gateway_info") for values in (given, got))
            yield PartKind.NETWORK, first_of(gateway, "network"), first_of(made, "network_id")
        case PartKind.BALANCER:
            yield PartKind.SUBNET, first_of(given, "vip_subnet"), first_of(got, "vip_subnet_id")
        case PartKind.SERVER:
            for port in ports_in(got):
                network = first_of(port, "network")
                yield PartKind.NETWORK, first_of(network, "name"), first_of(network, "id")
                for subnet in items_of(first_of(port, "subnets")):
                    yield PartKind.SUBNET, first_of(subnet, "name"), first_of(subnet, "id")
