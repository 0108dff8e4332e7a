"""Subnets' address ranges, and handing addresses out of them."""

from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from itertools import pairwise

from orchweb.cloud import ranges
from orchweb.cloud.local import kinds
from orchweb.cloud.local.catalogue import PRIVATE_SUBNET
from orchweb.cloud.local.ledger import IPAddress, Records
from orchweb.cloud.local.services.manager import assumed
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError

_OVERFLOW = [{"start": f"10.0.{block}.2", "end": f"10.0.{block}.254"} for block in range(1, 256)]
"""Where `private-subnet` goes on once it is full, so that a large group needs no network of its own."""
_AUTOMATIC = ("slaac", "dhcpv6-stateless")


def parse(text: str) -> IPAddress:
    try:
        return ip_address(text)
    except ValueError:
        raise CloudError(f"'{text}' is not a valid IP address.") from None


def range_of(cidr: str) -> ranges.Range:
    try:
        return ip_network(cidr, strict=False)
    except ValueError:
        raise CloudError(f"'{cidr}' is not a valid cidr.") from None


def holds(subnet: CloudObject, address: str) -> bool:
    return parse(address) in range_of(subnet["cidr"])


def is_reserved(subnet: CloudObject, address: str) -> bool:
    """Whether it is the network or broadcast address of an IPv4 range that is large enough to have them."""
    whole = range_of(subnet["cidr"])
    return whole.version == 4 and whole.num_addresses > 2 and parse(address) in (whole[0], whole[-1])


def is_automatic(subnet: CloudObject) -> bool:
    """Whether each port of its network works an address in it out from its own MAC address."""
    return not {subnet.get("ipv6_ra_mode"), subnet.get("ipv6_address_mode")}.isdisjoint(_AUTOMATIC)


def automatic(subnet: CloudObject, mac_address: str) -> str:
    """The address in the modified EUI-64 format."""
    digits = "".join(filter(str.isalnum, mac_address))
    return str(range_of(subnet["cidr"])[int(f"{digits[:6]}fffe{digits[6:]}", 16) ^ (1 << 57)])


def require_version(subnet: CloudObject, name: str, address: str) -> None:
    if range_of(address).version != subnet["ip_version"]:
        raise CloudError(f"The {name} {address} does not match ip_version {subnet['ip_version']}.")


def is_made_up(records: Records, subnet: CloudObject) -> bool:
    """Whether its range says nothing of the subnet that a rehearsed template means."""
    pool = records.get(kinds.SUBNET_POOL, subnet["subnetpool_id"]) if subnet.get("subnetpool_id") else None
    return assumed(subnet, pool or {}) or records.stands_in(kinds.SUBNET, subnet)


def lay_out(subnet: CloudObject) -> None:
    """Give a subnet the gateway and pools that it lacks, and check those that it has."""
    whole = range_of(subnet["cidr"])
    require_version(subnet, "cidr", str(whole))
    if not whole.prefixlen:
        raise CloudError(f"The cidr {whole} needs a prefix.")
    if subnet["enable_dhcp"] and whole.num_addresses < 4:
        raise CloudError(f"The cidr {whole} is too small to hold any host beside a DHCP server.")
    if subnet["enable_dhcp"] and (whole.is_multicast or whole.is_loopback or not int(whole[0])):
        raise CloudError(f"The cidr {whole} is a special range, in which DHCP cannot be enabled.")
    subnet["cidr"] = str(whole)
    gateway = subnet.setdefault("gateway_ip", ranges.default_gateway(whole))
    if gateway:
        require_version(subnet, "gateway_ip", gateway)
        if is_reserved(subnet, gateway):
            raise CloudError(f"The gateway_ip {gateway} is not the address of a host in {whole}.")
    (first, last), taken = ranges.usable(whole), int(parse(gateway)) if gateway else -1
    subnet.setdefault("allocation_pools", ranges.default_pools(whole, gateway))
    for pool in subnet["allocation_pools"]:
        start, end = int(parse(pool["start"])), int(parse(pool["end"]))
        span = f"{pool['start']}-{pool['end']}"
        if start > end:
            raise CloudError(f"One of the allocation_pools, {span}, ends before it starts.")
        if not first <= start <= end <= last:
            raise CloudError(f"One of the allocation_pools, {span}, does not lie within {whole}.")
        if start <= taken <= end:
            raise ConflictError(f"The gateway_ip {gateway} lies in the allocation pool {span}.")
    ends = sorted((int(parse(pool["start"])), int(parse(pool["end"]))) for pool in subnet["allocation_pools"])
    for (_, end), (start, _) in pairwise(ends):
        if start <= end:
            raise ConflictError(f"Two of the allocation_pools overlap at {type(whole[0])(start)}.")


def claim(records: Records, subnet: CloudObject, address: str, owner: str) -> str:
    address = str(parse(address))
    if not is_made_up(records, subnet) and (not holds(subnet, address) or is_reserved(subnet, address)):
        raise CloudError(f"The IP address {address} is not a valid IP for the subnet {subnet['cidr']}.")
    # An address that was handed out of a made-up range is in nobody's way, unlike one that was asked for.
    asked = f"{subnet['id']} (asked for)" if is_made_up(records, subnet) else subnet["id"]
    if records.is_taken(asked, address):
        raise ConflictError(f"The IP address {address} is already allocated in the subnet {subnet['id']}.")
    records.take_address(asked, address, owner)
    if asked != subnet["id"] and not records.is_taken(subnet["id"], address):
        records.take_address(subnet["id"], address, owner)
    return address


def allocate(records: Records, subnets: list[CloudObject], owner: str) -> dict[str, str]:
    """Give `owner` the lowest free address of the first subnet that has one."""
    for subnet in subnets:
        if address := records.take_lowest(subnet["id"], _pools(subnet), owner):
            return {"subnet_id": subnet["id"], "ip_address": address}
    raise ConflictError(f"No more IP addresses available on network {subnets[0]['network_id']}.")


def _pools(subnet: CloudObject) -> Iterator[tuple[IPAddress, IPAddress]]:
    for pool in (*subnet["allocation_pools"], *(_OVERFLOW if subnet["id"] == PRIVATE_SUBNET else ())):
        yield parse(pool["start"]), parse(pool["end"])
