"""The addresses that ports, servers, floating IPs, routers and load balancers hold and ask for."""

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address

from orchweb.cloud.protocol import Cloud
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Value, reveal
from orchweb.resources import neutron
from orchweb.resources.cloud_types.refusals import is_about_a_taken_address
from orchweb.resources.holdings import Asset, Holding, Need


def held(address: Value, *networks: Value) -> Iterator[Holding]:
    if spelt := _shortest(address):
        yield Holding(Asset.ADDRESS, spelt, [reveal(network) for network in networks])


def needed(address: Value, at: Path, network: Value = None, subnet: Value = None) -> Iterator[Need]:
    """A network that is yet to be made has an unknown id, and no address that is taken."""

    def collides(cloud: Cloud, holding: Holding) -> bool:
        if isinstance(network, str):
            return cloud.resolve(neutron.NETWORK, network) in holding.networks
        found = cloud.get(neutron.SUBNET, cloud.resolve(neutron.SUBNET, subnet)) or {}
        return found.get("network_id") in holding.networks

    if (spelt := _shortest(address)) and isinstance(network or subnet, str):
        yield Need(Asset.ADDRESS, spelt, ("properties", *at), collides, is_about_a_taken_address)


def _shortest(address: Value) -> str | None:
    with suppress(ValueError):
        return str(ip_address(text)) if isinstance(text := reveal(address), str) else None
    return None
