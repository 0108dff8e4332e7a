"""A router's static routes."""

from collections.abc import Iterable
from ipaddress import ip_interface

from orchweb.cloud.local import kinds
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.manager import assumed
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields


def spelt(routes: Iterable[Fields]) -> list[dict[str, str]]:
    def spell(route: Fields) -> dict[str, str]:
        addresses.range_of(destination := route["destination"])
        if "/" not in destination:
            raise CloudError(f"'{destination}' is not a valid cidr.")
        return {
            "destination": str(ip_interface(destination)),
            "nexthop": str(addresses.parse(route["nexthop"])),
        }

    return list(map(spell, routes))


def check(records: Records, router: CloudObject, routes: Iterable[Fields]) -> None:
    """Each next hop has to be another's address on one of the router's subnets."""
    own = [ip for port in records.objects(kinds.PORT, device_id=router["id"]) for ip in port["fixed_ips"]]
    own += (router["external_gateway_info"] or {}).get("external_fixed_ips", ())
    subnets = [records.need(kinds.SUBNET, ip["subnet_id"]) for ip in own]
    if assumed(router):
        return
    real = [subnet for subnet in subnets if not addresses.is_made_up(records, subnet)]
    for nexthop in (route["nexthop"] for route in routes):
        holding = [subnet["id"] for subnet in real if addresses.holds(subnet, nexthop)]
        if not holding and real == subnets:
            raise CloudError(
                f"A route through {nexthop} is invalid: the nexthop is on no subnet of the router."
            )
        if any(ip["ip_address"] == nexthop and ip["subnet_id"] in holding for ip in own):
            raise CloudError(f"A route through {nexthop} is invalid: the nexthop is the router itself.")


def require_none_through(records: Records, router: CloudObject, interface: CloudObject) -> None:
    for subnet in (records.need(kinds.SUBNET, ip["subnet_id"]) for ip in interface["fixed_ips"]):
        is_used = any(addresses.holds(subnet, route["nexthop"]) for route in router.get("routes", ()))
        if is_used and not addresses.is_made_up(records, subnet):
            raise ConflictError(f"The router's interface on {subnet['id']} is in use by one or more routes.")
