"""The protocols that a rule of a security group can name."""

NUMBERS = {
    "ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "hopopt": 0, "icmp": 1, "icmpv6": 58, "igmp": 2,
    "ip": 0, "ipip": 4, "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "ipv6-nonxt": 59, "ipv6-opts": 60,
    "ipv6-route": 43, "ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136,
    "vrrp": 112,
}  # fmt: skip
ANY = "any"
WITH_PORTS = {NUMBERS[name] for name in ("tcp", "udp", "udplite", "sctp", "dccp")}
ICMP = {NUMBERS["icmp"], NUMBERS["ipv6-icmp"]}
ONLY_IPV6 = {number for name, number in NUMBERS.items() if name.startswith("ipv6-")}
_BY_TEXT = {str(number): number for number in range(256)} | NUMBERS


def number_of(protocol: str | int | None) -> int | None:
    """None for every protocol, and for one that Neutron does not know."""
    return _BY_TEXT.get(str(protocol).lower())


def is_protocol(protocol: str | int | None) -> bool:
    return protocol in (None, "") or str(protocol).lower() == ANY or number_of(protocol) is not None
