"""Subnets' address ranges, and handing addresses out of them."""

from collections.abc import Iterator
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from orchweb.cloud.local import kinds
from orchweb.cloud.local.catalogue import PRIVATE_SUBNET
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.local.services.manager import assumed
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError

_OVERFLOW = [{"start": f"10.0.{block}.2", "end": f"10.0.{block}.254"} for block in range(1, 256)]
"""Where `private-subnet` goes on once it is full, so that a large group needs no network of its own."""


def parse(text: str) -> IPv4Address | IPv6Address:
    try:
        return ip_address(text)
    except ValueError:
        raise CloudError(f"'{text}' is not a valid IP address.") from None


def range_of(cidr: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(cidr, strict=False)
    except ValueError:
        raise CloudError(f"'{cidr}' is not a valid cidr.") from None


def holds(subnet: CloudObject, address: str) -> bool:
    return parse(address) in range_of(subnet["cidr"])


def is_made_up(records: Records, subnet: CloudObject) -> bool:
    """Whether its range says nothing of the subnet that a rehearsed template means."""
    return assumed(subnet) or records.stands_in(kinds.SUBNET, subnet)


def lay_out(subnet: CloudObject) -> None:
    """Give a subnet the gateway and pools that it lacks, and check those that it has."""
    whole = range_of(subnet["cidr"])
    if whole.version != subnet["ip_version"]:
        raise CloudError(f"The cidr {whole} does not match ip_version {subnet['ip_version']}.")
    if whole.num_addresses < 4:
        raise CloudError(f"The cidr {whole} is too small to hold any host.")
    subnet["cidr"] = str(whole)
    first, last, address = int(whole[1]), int(whole[-2 if whole.version == 4 else -1]), type(whole[0])
    gateway = subnet.setdefault("gateway_ip", str(whole[1]))
    taken = int(parse(gateway)) if gateway else -1
    if not subnet.get("allocation_pools"):
        spans = [(first, min(taken - 1, last)), (max(taken + 1, first), last)]
        subnet["allocation_pools"] = [
            {"start": str(address(start)), "end": str(address(end))} for start, end in spans if start <= end
        ]
    for pool in subnet["allocation_pools"]:
        start, end = int(parse(pool["start"])), int(parse(pool["end"]))
        span = f"{pool['start']}-{pool['end']}"
        if not first <= start <= end <= last:
            raise CloudError(f"One of the allocation_pools, {span}, does not lie within {whole}.")
        if start <= taken <= end:
            raise ConflictError(f"The gateway_ip {gateway} lies in the allocation pool {span}.")


def claim(records: Records, subnet: CloudObject, address: str, owner: str) -> str:
    address = str(parse(address))
    if not is_made_up(records, subnet) and not holds(subnet, address):
        raise CloudError(f"The IP address {address} is not a valid IP for the subnet {subnet['cidr']}.")
    if address in records.addresses(subnet["id"]):
        raise ConflictError(f"The IP address {address} is already allocated in the subnet {subnet['id']}.")
    records.take_address(subnet["id"], address, owner)
    return address


def allocate(records: Records, subnets: list[CloudObject], owner: str) -> dict[str, str]:
    """Give `owner` the lowest free address of the first subnet that has one."""
    for subnet in subnets:
        taken = records.addresses(subnet["id"])
        if address := next((free for free in _pooled(subnet) if free not in taken), None):
            records.take_address(subnet["id"], address, owner)
            return {"subnet_id": subnet["id"], "ip_address": address}
    raise ConflictError(f"No more IP addresses available on network {subnets[0]['network_id']}.")


def _pooled(subnet: CloudObject) -> Iterator[str]:
    for pool in (*subnet["allocation_pools"], *(_OVERFLOW if subnet["id"] == PRIVATE_SUBNET else ())):
        start = parse(pool["start"])
        yield from (str(start + step) for step in range(int(parse(pool["end"])) - int(start) + 1))
