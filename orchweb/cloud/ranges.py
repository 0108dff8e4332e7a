"""How Neutron lays a subnet's range out, where it is not told."""

from ipaddress import IPv4Network, IPv6Network, ip_address

Range = IPv4Network | IPv6Network


def usable(whole: Range) -> tuple[int, int]:
    """The first and the last address that a pool may hold."""
    first, last = int(whole[0]), int(whole[-1])
    if whole.version == 6:
        return min(first + 1, last), last
    return (first + 1, last - 1) if whole.num_addresses > 2 else (first, last)


def default_gateway(whole: Range) -> str:
    return str(whole[0] + (whole.version == 4))


def default_pools(whole: Range, gateway: str | None) -> list[dict[str, str]]:
    """Every usable address but the gateway."""
    (first, last), address = usable(whole), type(whole[0])
    taken = int(ip_address(gateway)) if gateway else -1
    spans = [(first, min(taken - 1, last)), (max(taken + 1, first), last)]
    return [{"start": str(address(start)), "end": str(address(end))} for start, end in spans if start <= end]
