"""Which subnets and networks a tree makes, and where on them each port, server or balancer is plugged in."""

from collections.abc import Hashable, Iterator

from msgspec import Struct

from orchweb.hot.diagnostics.source import Path
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.values import Unknown, Value, reveal
from orchweb.resources.holdings import numbered
from orchweb.resources.neutron.dependencies import PORT, ROUTER, SUBNET
from orchweb.resources.resource import Resource
from orchweb.resources.survey import Survey

NET, SERVER, BALANCER = "OS::Neutron::Net", "OS::Nova::Server", "OS::Octavia::LoadBalancer"
FLOATING_IP = "OS::Neutron::FloatingIP"


def first_of(values: Value, *spellings: str) -> Value:
    """A key of a map under any of its spellings, with its marks. None if it is absent or empty."""
    found = (values.get(name) for name in spellings) if isinstance(values, dict) else ()
    return next((value for value in found if reveal(value) not in (None, "")), None)


def value_at(resource: Resource, path: Path) -> Value:
    return Selector(path).select(resource.properties)


def identity(survey: Survey, value: Value) -> Hashable | None:
    """Equal for two values that name one object. None if it cannot be told which that is."""
    if found := survey.find(value):
        return found.address
    return name if isinstance(name := reveal(value), str) else None


class Plug(Struct, frozen=True):
    """One address that a resource gets. Any of the values may be None or unknown."""

    network: Value
    subnet: Value
    address_at: Path
    """The property that may ask for a certain address."""


def plugs(resource: Resource) -> Iterator[Plug]:
    values, kind = resource.properties, resource.resource_type.name
    if kind == PORT and reveal(values.get("no_fixed_ips")) is False:
        network, wanted = first_of(values, "network", "network_id"), values.get("fixed_ips")
        for index, entry in numbered(wanted):
            yield Plug(network, first_of(entry, "subnet", "subnet_id"), ("fixed_ips", index, "ip_address"))
        if isinstance(wanted, Unknown) or not wanted:
            yield Plug(network, wanted or None, ("fixed_ips", 0, "ip_address"))
    elif kind == SERVER:
        for index, entry in numbered(values.get("networks")):
            has_none = reveal(first_of(entry.get("port_extra_properties"), "no_fixed_ips"))
            if first_of(entry, "port") is None and not has_none:
                network, subnet = first_of(entry, "network", "uuid"), first_of(entry, "subnet")
                yield Plug(network, subnet, ("networks", index, "fixed_ip"))
    elif kind == BALANCER:
        yield Plug(first_of(values, "vip_network"), first_of(values, "vip_subnet"), ("vip_address",))
    elif kind == FLOATING_IP:
        network = first_of(values, "floating_network", "floating_network_id")
        yield Plug(network, first_of(values, "floating_subnet"), ("floating_ip_address",))
    elif kind == ROUTER and isinstance(gateway := values.get("external_gateway_info"), dict):
        for index, entry in numbered(gateway.get("external_fixed_ips")):
            at = ("external_gateway_info", "external_fixed_ips", index, "ip_address")
            yield Plug(first_of(gateway, "network"), first_of(entry, "subnet"), at)


class OwnSubnets:
    """The subnets that the tree makes."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._by_network: dict[Hashable, list[Resource]] = {}
        for subnet in survey.every(SUBNET):
            self._by_network.setdefault(self.network_of(subnet), []).append(subnet)

    def network_of(self, subnet: Resource) -> Hashable | None:
        return identity(self._survey, first_of(subnet.properties, "network", "network_id"))

    def on(self, network: Value) -> list[Resource]:
        """Those of a network that the tree makes too. Any other network may have more."""
        found = self._survey.find(network)
        is_own = found and found.resource_type.name == NET and not found.external
        return self._by_network.get(found.address, []) if found and is_own else []

    @property
    def unplaced(self) -> list[Resource]:
        """Those that may be on any network."""
        return self._by_network.get(None, [])
