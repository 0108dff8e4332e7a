"""Addresses that do not fit their subnet."""

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from itertools import islice, pairwise

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, reveal
from orchweb.resources.holdings import numbered
from orchweb.resources.lints.networks import BALANCER, FLOATING_IP, SERVER, OwnSubnets, Plug, plugs, value_at
from orchweb.resources.neutron.dependencies import INTERFACE, PORT, ROUTER, SUBNET
from orchweb.resources.resource import Resource
from orchweb.resources.survey import Findings, Survey

Ip = IPv4Address | IPv6Address
Cidr = IPv4Network | IPv6Network


def review(survey: Survey) -> Findings:
    if not (made := survey.every(SUBNET)):
        return
    named = (link.properties.get(key) for link in survey.every(INTERFACE) for key in ("subnet", "subnet_id"))
    routed = {survey.find(subnet) for subnet in named if subnet}
    for subnet in made:  # A wrong range puts everything outside it, which is one mistake.
        yield from (
            (subnet, problem) for problem in islice(_in_subnet(subnet, is_routed=subnet in routed), 1)
        )
    subnets = OwnSubnets(survey)
    for resource in survey.every(PORT, SERVER, BALANCER, FLOATING_IP, ROUTER):
        for plug in plugs(resource):
            if (ip := _ip(value_at(resource, plug.address_at))) is None:
                continue
            candidates = _candidates(survey, subnets, plug)
            problem = _outside(resource, plug, ip, candidates)
            if problem and all(survey.stands_with(subnet, "cidr", resource) for subnet in candidates):
                yield resource, problem


def cidr_in(value: Value) -> Cidr | None:
    with suppress(ValueError):
        return ip_network(text, strict=False) if isinstance(text := reveal(value), str) else None
    return None


def _ip(value: Value) -> Ip | None:
    with suppress(ValueError):
        return ip_address(text) if isinstance(text := reveal(value), str) else None
    return None


def _is_usable(ip: Ip, cidr: Cidr) -> bool:
    """Neither the address of the network nor, in IPv4, that for broadcasts."""
    if cidr.version == 6 or cidr.prefixlen > 30:
        return ip in cidr
    return ip in cidr and ip not in (cidr.network_address, cidr.broadcast_address)


def _candidates(survey: Survey, subnets: OwnSubnets, plug: Plug) -> list[Resource]:
    if plug.subnet is None:
        return [] if subnets.unplaced else subnets.on(plug.network)
    named = survey.find(plug.subnet)
    return [named] if named and named.resource_type.name == SUBNET else []


def _outside(resource: Resource, plug: Plug, ip: Ip, candidates: list[Resource]) -> Problem | None:
    for subnet in candidates:
        if (cidr := cidr_in(subnet.properties.get("cidr"))) is None or _is_usable(ip, cidr):
            return None
    if not candidates:
        return None
    return _refused(
        "The address {value} is not one that the subnet {names} can give out, from {cidrs}.",
        resource,
        plug.address_at,
        names=[subnet.name for subnet in candidates],
        cidrs=[subnet.properties["cidr"] for subnet in candidates],
    )


def _refused(message: str, resource: Resource, path: Path, **details: Value) -> Problem:
    return codes.CLOUD_WILL_REFUSE(
        message, value=value_at(resource, path), at=("properties", *path), **details
    )


def _in_subnet(subnet: Resource, *, is_routed: bool) -> Iterator[Problem]:
    """Neutron accepts a gateway beyond the range, until a router is to have it."""
    written = subnet.properties.get("cidr")
    if (cidr := cidr_in(written)) is None:
        return
    if subnet["ip_version"] in (4, 6) and subnet["ip_version"] != cidr.version:
        message = "The range {value} is not of the subnet's ip_version, which is {version}."
        hint = "Set ip_version to the version of the range."
        yield _refused(message, subnet, ("cidr",), version=subnet.properties["ip_version"], hint=hint)
    gateway = _ip(subnet.properties["gateway_ip"])
    if (
        gateway
        and not _is_usable(gateway, cidr)
        and not gateway.is_link_local
        and (is_routed or gateway in cidr)
    ):
        message = "The gateway {value} is not a usable address of {cidr}, so no router can take it."
        yield _refused(message, subnet, ("gateway_ip",), cidr=written)
    if subnet.properties["gateway_ip"] is None and cidr.version == 4 and cidr.prefixlen <= 30:
        gateway = cidr[1]
    yield from _in_pools(subnet, cidr, gateway)


def _in_pools(subnet: Resource, cidr: Cidr, gateway: Ip | None) -> Iterator[Problem]:
    pools: list[tuple[int, int, Path]] = []
    for index, pool in numbered(subnet.properties["allocation_pools"]):
        at, start, end = ("allocation_pools", index), _ip(pool.get("start")), _ip(pool.get("end"))
        for key, ip in (("start", start), ("end", end)):
            if ip is not None and not _is_usable(ip, cidr):
                message = "The pool's {name}, {value}, is not a usable address of {cidr}."
                yield _refused(message, subnet, (*at, key), name=key, cidr=subnet.properties["cidr"])
        if start is None or end is None:
            continue
        if int(start) > int(end):
            yield _refused("The pool starts at {value}, which is after its end.", subnet, (*at, "start"))
        if gateway is not None and gateway in cidr and int(start) <= int(gateway) <= int(end):
            hint = "Leave the gateway out of it. With no gateway_ip, that is the subnet's first address."
            yield _refused("The pool from {value} holds the gateway.", subnet, (*at, "start"), hint=hint)
        pools.append((int(start), int(end), (*at, "start")))
    for (_, last, _), (first, _, path) in pairwise(sorted(pools)):
        if first <= last:
            yield _refused("The pool from {value} overlaps another.", subnet, path)
