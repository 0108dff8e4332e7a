"""Resources that need a subnet or a router interface, and that Heat may build before it.

Heat's implicit dependencies look inside one stack only, so nesting a server takes them away.
"""

from collections.abc import Hashable, Iterator
from itertools import chain

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import reveal
from orchweb.resources.holdings import numbered
from orchweb.resources.lints.networks import FLOATING_IP, SERVER, OwnSubnets, Plug, first_of, identity, plugs
from orchweb.resources.lints.order import BuildOrder
from orchweb.resources.neutron.dependencies import GATEWAY, INTERFACE, PORT, ROUTER
from orchweb.resources.resource import Resource
from orchweb.resources.survey import Findings, Survey

_PORT_PROPERTIES = {
    FLOATING_IP: "port_id",
    "OS::Neutron::FloatingIPAssociation": "port_id",
    "OS::Neutron::FloatingIPPortForward": "internal_port",
}
_NO_SUBNET = "{name} may be built before the subnet {needed}, when its network has no addresses."
_NO_ROUTE = "Heat may build {name} before the router interface {needed}, when no route leads to its port."


class _Want(Struct, frozen=True):
    resource: Resource
    message: str
    choices: list[Resource]
    """Any one of these will do."""
    unplaced: list[Resource]
    """These might do as well."""


def review(survey: Survey) -> Findings:
    order, subnets = BuildOrder(survey), OwnSubnets(survey)
    unmet: dict[Resource, dict[Resource, _Want]] = {}
    """By the resource to wait for, and then by the one of the same stack that has to wait."""
    for want in chain(_of_addresses(survey, subnets, order), _Routes(survey, subnets).wants()):
        if want.choices and not any(
            order.is_after(want.resource, met) for met in want.choices + want.unplaced
        ):
            waiter, needed = order.meeting(want.resource, want.choices[0])
            if waiter is not needed and not (survey.is_broken(waiter) or survey.is_broken(want.resource)):
                unmet.setdefault(needed, {}).setdefault(waiter, want)
    # One `depends_on` also holds back whatever waits for its resource, and stands for all that it waits for.
    needs: dict[Resource, dict[Resource, _Want]] = {}
    for needed, waiters in unmet.items():
        covered = order.after(waiter for waiter in waiters if not order.is_after(needed, waiter))
        for waiter in (waiter for waiter in waiters if waiter not in covered):
            needs.setdefault(waiter, {})[needed] = waiters[waiter]
    for waiter, lacking in needs.items():
        for needed, want in lacking.items():
            if lacking.keys().isdisjoint(order.after([needed]) - {needed}):
                yield waiter, _problem(want, waiter, needed, order, survey.file_of(waiter))


def _problem(want: _Want, waiter: Resource, needed: Resource, order: BuildOrder, file: str) -> Problem:
    hint = f"Add {needed.name} to the depends_on of {waiter.name}, in {file}."
    if order.is_after(needed, waiter):
        hint = (
            f"{needed.name} waits for {waiter.name}, so one of the two has to move to the other's template."
        )
    depth = len(waiter.address.names) - 1
    name, wanted = (".".join(part.address.names[depth:]) for part in (want.resource, want.choices[0]))
    return codes.RACE(want.message, name=name, needed=wanted, hint=hint)


def _of_addresses(survey: Survey, subnets: OwnSubnets, order: BuildOrder) -> Iterator[_Want]:
    """Unlike a server, a port can do without an address, and is meant to if the subnet waits for it."""
    for resource in survey.samples(SERVER, PORT):
        for plug in plugs(resource):
            choices = subnets.on(plug.network) if plug.subnet is None else []
            is_port = resource.resource_type.name == PORT
            if not (is_port and all(order.is_after(subnet, resource) for subnet in choices)):
                yield _Want(resource, _NO_SUBNET, choices, subnets.unplaced)


class _Routes:
    """The router interfaces through which a floating IP can reach a port."""

    def __init__(self, survey: Survey, subnets: OwnSubnets) -> None:
        self._survey, self._subnets = survey, subnets
        self._by_subnet: dict[Hashable, list[Resource]] = {}
        linked = {identity(survey, first_of(link.properties, "router_id")) for link in survey.every(GATEWAY)}
        for interface in survey.every(INTERFACE):
            router = survey.find(first_of(interface.properties, "router", "router_id"))
            if router and _lacks_gateway(router) and linked.isdisjoint((router.address, None)):
                continue
            if port := survey.find(first_of(interface.properties, "port", "port_id")):
                served = [subnet for plug in plugs(port) for subnet in self._subnets_of(plug)]
            else:
                served = [identity(survey, first_of(interface.properties, "subnet", "subnet_id"))]
            for subnet in served or [None]:
                self._by_subnet.setdefault(subnet, []).append(interface)

    def wants(self) -> Iterator[_Want]:
        for resource in self._survey.samples(*_PORT_PROPERTIES, SERVER) if self._by_subnet else ():
            for reached in self._reached_by(resource):
                subnets = (subnet for plug in reached for subnet in self._subnets_of(plug) if subnet)
                choices = [interface for subnet in subnets for interface in self._by_subnet.get(subnet, ())]
                yield _Want(resource, _NO_ROUTE, choices, self._by_subnet.get(None, []))

    def _reached_by(self, resource: Resource) -> Iterator[list[Plug]]:
        """For each floating IP that the resource binds: the plugs that it may lead to."""
        if name := _PORT_PROPERTIES.get(resource.resource_type.name):
            yield self._behind(resource, (name,)) if first_of(resource.properties, name) else []
            return
        own = {plug.address_at[1]: plug for plug in plugs(resource)}
        for index, entry in numbered(resource.properties["networks"]):
            if self._survey.find(entry["floating_ip"]) or isinstance(
                reveal(first_of(entry, "floating_ip")), str
            ):
                yield [own[index]] if index in own else self._behind(resource, ("networks", index, "port"))

    def _behind(self, resource: Resource, path: Path) -> list[Plug]:
        """A port's id may also be an attribute of the server or the load balancer that it belongs to."""
        owner = self._survey.origin(resource, path)
        if owner is None:
            return []
        entries = numbered(owner.properties.get("networks")) if owner.resource_type.name == SERVER else ()
        ports = filter(None, (self._survey.find(entry["port"]) for _, entry in entries))
        return [plug for holder in (owner, *ports) for plug in plugs(holder)]

    def _subnets_of(self, plug: Plug) -> list[Hashable | None]:
        if plug.subnet is not None:
            return [identity(self._survey, plug.subnet)]
        return [subnet.address for subnet in self._subnets.on(plug.network)]


def _lacks_gateway(router: Resource) -> bool:
    is_own = router.resource_type.name == ROUTER and not router.external
    return is_own and not reveal(router.properties["external_gateway_info"])
