"""A router's static routes, of which each resource has some."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from ipaddress import ip_address, ip_interface, ip_network
from threading import Lock
from typing import Any

from orchweb.cloud.protocol import CloudAction, CloudError, NotFoundError, PassingError
from orchweb.hot import codes
from orchweb.hot.problems import Problem, ProblemError
from orchweb.resources import neutron
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types.links import ObjectlessType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import GONE, Drift, DriftKind
from orchweb.resources.families import Family
from orchweb.resources.fields import name_of, records, text
from orchweb.resources.neutron import dependencies
from orchweb.resources.resource import Claim, Resource
from orchweb.resources.siblings import ImplicitDependencies, Sibling, entries, may_match

StaticRoute = tuple[str, str]
"""A destination and a next hop, each as Neutron spells it."""
_OWNED = "routes"
"""In `data`: the routes that the resource may have added. They are stored before they are sent."""


def _route(entry: Mapping[str, Any]) -> StaticRoute:
    destination, nexthop = str(entry.get("destination")), str(entry.get("nexthop"))
    with suppress(ValueError):
        return str(ip_interface(destination)) if "/" in destination else destination, str(ip_address(nexthop))
    return destination, nexthop


def _claim(router_id: Any, route: StaticRoute) -> Claim:
    return "route", str(router_id), *route


def _owned(resource: Resource) -> set[StaticRoute]:
    return {(destination, nexthop) for destination, nexthop in resource.data.get(_OWNED, ())}


def _present(step: StepContext, router_id: str) -> set[StaticRoute]:
    return set(map(_route, (step.cloud.get(neutron.ROUTER, router_id) or {}).get("routes", ())))


def _turn_at(step: StepContext, router_id: str) -> AbstractContextManager[object]:
    """A stack's resources change one router in turn, so that none acts on what it saw before another did."""
    return step.context.memo.answer((_OWNED, router_id), Lock)


def _send(step: StepContext, router_id: str, action: CloudAction, routes: Collection[StaticRoute]) -> None:
    def body(chosen: Iterable[StaticRoute]) -> dict[str, Any]:
        return {"routes": [{"destination": to, "nexthop": through} for to, through in sorted(chosen)]}

    try:
        if routes:
            step.cloud.act(neutron.ROUTER, router_id, action, {"router": body(routes)})
    except NotFoundError:  # Without the extension extraroute-atomic, the list can only be written whole.
        present = _present(step, router_id)
        after = present.union(routes) if action is CloudAction.ADD_ROUTES else present.difference(routes)
        step.cloud.update(neutron.ROUTER, router_id, body(after))


def _lost(step: StepContext) -> Problem:
    return codes.CLOUD_ERROR("The router has lost a route of {name}.", name=step.resource.name)


def release_routes(step: StepContext, router_id: str, subnet_id: str) -> None:
    """Remove the stack's routes through an interface that has to go. Each is added again if it stays."""
    with _turn_at(step, router_id):
        present = _present(step, router_id)
        if present and (subnet := step.cloud.get(neutron.SUBNET, subnet_id)):
            through = [route for route in present if ip_address(route[1]) in ip_network(subnet["cidr"])]
            ours = [route for route in through if step.unsettle(_claim(router_id, route))]
            _send(step, router_id, CloudAction.REMOVE_ROUTES, ours)


class RoutesType(ObjectlessType):
    """Adds and removes its own routes alone. A route passes from one resource to another in place."""

    family = Family.ROUTER
    router: str
    """The name of the property that names the router."""

    def entries(self, values: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
        raise NotImplementedError

    def implicit_dependencies(self, me: Sibling) -> ImplicitDependencies:
        for type_name, rule in ((dependencies.INTERFACE, "interface"), (dependencies.GATEWAY, "gateway")):
            for link in me.others(type_name):
                if may_match(link.get("router", "router_id"), me.get(self.router)):
                    yield link, f"{rule} of its router"

    def wanted(self, resource: Resource) -> set[StaticRoute]:
        return set(map(_route, self.entries(values_of(resource))))

    def claims(self, resource: Resource) -> Iterable[Claim]:
        router_id = values_of(resource)[self.router]
        return [_claim(router_id, route) for route in self.wanted(resource) | _owned(resource)]

    def handle_create(self, step: StepContext) -> Step:
        router_id, wanted, owned = step[self.router], self.wanted(step.resource), _owned(step.resource)
        with _turn_at(step, router_id):
            present = _present(step, router_id)
            for route in sorted(wanted - owned):
                rivals = step.context.holders.rivals(step.resource, _claim(router_id, route))
                if route in present and not any(route in _owned(rival) for rival in rivals):
                    message = "The router already has a route to {destination} through {nexthop}."
                    about = step.marked(dict(zip(("destination", "nexthop"), route, strict=True)))
                    raise ProblemError(step.blame(codes.CLOUD_ERROR(message, **about), " ".join(route), {}))
            if not wanted <= owned:
                step.data[_OWNED] = sorted(map(list, wanted | owned))
                return Wait("its intent to be stored", 0)
            self._add(step, wanted - present)
            self._remove(step, (owned - wanted) & present)
        step.data[_OWNED] = sorted(map(list, wanted))
        step.resource.physical_id = self.identify(step)
        return None

    handle_update = handle_create

    def handle_delete(self, step: StepContext) -> Step:
        if owned := _owned(step.resource):
            with _turn_at(step, router_id := step[self.router]), suppress(NotFoundError):
                self._remove(step, owned & _present(step, router_id))
            del step.data[_OWNED]
        return None

    def _add(self, step: StepContext, routes: set[StaticRoute]) -> None:
        """A route that the cloud has refused is not the resource's, should someone else add it later."""
        try:
            _send(step, step[self.router], CloudAction.ADD_ROUTES, routes)
        except CloudError as error:
            if not isinstance(error, PassingError):
                step.data[_OWNED] = sorted(map(list, _owned(step.resource) - routes))
            raise

    def _remove(self, step: StepContext, routes: Iterable[StaticRoute]) -> None:
        """A route stays if it has passed to another resource. Any other that wants it is told of the loss."""
        router_id, unwanted = step[self.router], []
        for route in routes:
            claim = _claim(router_id, route)
            if not any(route in _owned(heir) for heir in step.heirs(claim)):
                step.displace(claim)
                unwanted.append(route)
        _send(step, router_id, CloudAction.REMOVE_ROUTES, unwanted)

    def handle_check(self, step: StepContext) -> Step:
        step.resource.differences = list(self.handle_drift(step))
        if GONE in step.resource.differences:
            raise ProblemError(_lost(step))
        return None

    def handle_drift(self, step: StepContext) -> Iterable[Drift]:
        wanted, present = list(self.entries(step.values)), _present(step, step[self.router])
        lost = [
            Drift(("routes", index), entry, kind=DriftKind.MISSING)
            for index, entry in enumerate(wanted)
            if _route(entry) not in present
        ]
        return [GONE] if lost and len(lost) == len(wanted) else lost

    def make_own(self, step: StepContext) -> None:
        if self.handle_drift(step):
            raise ProblemError(_lost(step))
        step.data[_OWNED] = sorted(map(list, self.wanted(step.resource)))


class ExtraRoute(RoutesType):
    """One static route of a router."""

    name = "OS::Neutron::ExtraRoute"
    headlines = ("to {destination}",)
    router = "router_id"
    properties = {
        "router_id": name_of(neutron.ROUTER, required=True),
        "destination": text("Where it leads, in CIDR form.", required=True),
        "nexthop": text("An address on one of the router's subnets.", required=True),
    }
    clues = {"the nexthop is": "nexthop"}

    def entries(self, values: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
        return [values]

    def identify(self, step: StepContext) -> str:
        return ":".join(step[name] for name in self.properties)


class ExtraRouteSet(RoutesType):
    """Some of a router's static routes. It may have others too."""

    name = "OS::Neutron::ExtraRouteSet"
    router = "router"
    properties = {
        "router": name_of(neutron.ROUTER, required=True),
        "routes": records(
            "The routes.",
            {
                "destination": text("", "net_cidr", required=True),
                "nexthop": text("", "ip_addr", required=True),
            },
            default=[],
            updatable=True,
        ),
    }

    def entries(self, values: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
        return entries(values["routes"])

    def identify(self, step: StepContext) -> str:
        return str(step["router"])
