"""Custom constraints: those that check a value's format, and the names of those that ask a cloud.

Libraries are imported by the checks that need them, so that other templates do not wait for them.
"""

import ipaddress
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime

from orchweb.hot.values import Value

FORMATS: dict[str, tuple[str, Callable[[Value], bool]]] = {
    # In Heat this constraint sleeps for that many seconds, to try time-outs.
    "test_constr": (
        "a number that is not negative",
        lambda value: isinstance(value, int | float) and value >= 0,
    ),
}
"""For each name: what a valid value is, as a phrase, and the test for one."""

_CLOUD_OBJECTS = {
    "barbican": "container secret",
    "blazar": "reservation",
    "cinder": "backup qos_specs snapshot volume vtype",
    "designate": "zone",
    "glance": "image",
    "ironic": "node portgroup",
    "keystone": "domain group project region role service user",
    "magnum": "cluster_template",
    "manila": "share_network share_snapshot share_type",
    "mistral": "workflow",
    "neutron": "address_scope flow_classifier network port port_pair port_pair_group qos_policy router "
    "security_group segment subnet subnetpool",
    "neutron.lbaas": "listener loadbalancer pool provider",
    "neutron.taas": "tap_flow tap_service",
    "nova": "flavor host keypair network server",
    "octavia": "availabilityzone availabilityzoneprofile flavor flavorprofile l7policy listener "
    "loadbalancer pool",
    "trove": "flavor",
    "zaqar": "queue",
}
CLOUD_CONSTRAINTS = frozenset(
    f"{service}.{noun}" for service, nouns in _CLOUD_OBJECTS.items() for noun in nouns.split()
)

_Check = Callable[[str], bool]


def _format(name: str, phrase: str, *, optional: bool = False) -> Callable[[_Check], _Check]:
    """Declare a format of text. Its check may raise ValueError. An `optional` one passes an empty value."""

    def declare(check: _Check) -> _Check:
        def accepts(value: Value) -> bool:
            try:
                return (optional and not value) or (isinstance(value, str) and check(value))
            except (ValueError, OverflowError, RecursionError):
                return False

        FORMATS[name] = phrase, accepts
        return check

    return declare


@_format("ip_addr", "an IP address")
def _address(text: str) -> bool:
    ipaddress.ip_address(text)
    return "%" not in text


@_format("net_cidr", "a network in CIDR form, such as 10.0.0.0/24")
def _network(text: str) -> bool:
    """Host bits may be set. IPv4 must be in its one usual spelling."""
    if ":" not in text:
        return str(ipaddress.IPv4Interface(text)) == text
    import netaddr

    try:
        return netaddr.IPNetwork(text).version == 6 and "/" in text and not re.search(r"\s", text)
    except netaddr.AddrFormatError:
        return False


@_format("ip_or_cidr", "an IP address, or a network in CIDR form")
def _address_or_network(text: str) -> bool:
    return _network(text) if "/" in text else _address(text)


@_format("mac_addr", "a MAC address")
def _mac_address(text: str) -> bool:
    import netaddr

    return bool(netaddr.valid_mac(text))


@_format("dns_name", "a DNS name in lower case", optional=True)
def _dns_name(text: str) -> bool:
    """Like Heat, it overlooks a line break at the end, such as a YAML block leaves."""
    name = text.removesuffix(".")
    labels = name.split(".")
    numeric_top_level = name != text and len(labels) > 1 and labels[-1].isdigit()
    well_formed = all(re.match(r"(?!-)[a-z0-9-]{1,63}\n?(?<!-)\Z", label) for label in labels)
    return len(name) <= 255 and well_formed and not numeric_top_level


@_format("dns_domain", "a DNS name in lower case that ends with a dot", optional=True)
def _dns_domain(text: str) -> bool:
    return text.endswith(".") and _dns_name(text)


@_format("rel_dns_name", "a DNS name in lower case that does not end with a dot", optional=True)
def _relative_dns_name(text: str) -> bool:
    return len(text) <= 252 and not text.endswith(".") and _dns_name(text)


@_format("timezone", "the name of a time zone, such as Europe/Paris", optional=True)
def _time_zone(text: str) -> bool:
    import zoneinfo

    try:
        zoneinfo.ZoneInfo(text)
    except (zoneinfo.ZoneInfoNotFoundError, OSError, TypeError):
        return False
    return True


@_format("cron_expression", "a cron expression", optional=True)
def _cron_expression(text: str) -> bool:
    from croniter import croniter

    return bool(croniter.is_valid(text))


def moment(text: str) -> datetime:
    import iso8601

    return iso8601.parse_date(text)


@_format("iso_8601", "a date or time in ISO 8601 form")
def _date(text: str) -> bool:
    return bool(moment(text))


@_format("expiration", "a future date or time in ISO 8601 form", optional=True)
def _future_date(text: str) -> bool:
    return moment(text.strip()) > datetime.now(UTC)


@_format("json_string", "JSON text", optional=True)
def _json(text: str) -> bool:
    json.loads(text)
    return True
