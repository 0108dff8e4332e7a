"""What a type says of itself for a picture: its family, and the fact that a person looks for."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import cache

from orchweb.hot.values import Secret, Unknown, Value, opened


class Family(StrEnum):
    """The types of one family share an icon."""

    SERVER = "server"
    NETWORK = "network"
    SUBNET = "subnet"
    PORT = "port"
    ROUTER = "router"
    ADDRESS = "address"
    FIREWALL = "firewall"
    BALANCER = "balancer"
    LINK = "link"
    DNS = "dns"
    VOLUME = "volume"
    STORAGE = "storage"
    DATABASE = "database"
    IMAGE = "image"
    KEY = "key"
    IDENTITY = "identity"
    CONFIG = "config"
    DEPLOYMENT = "deployment"
    WAIT = "wait"
    ALARM = "alarm"
    MESSAGE = "message"
    POLICY = "policy"
    VALUE = "value"
    STACK = "stack"
    GROUP = "group"
    OTHER = "other"


_TELLTALES = {
    Family.LINK: "(Association|Attachment|Connection)$",
    Family.ALARM: "Alarm|Monasca|Vitrage|Metering",
    Family.FIREWALL: "Firewall|SecurityGroup",
    Family.POLICY: "Quota|Policy$|Flavor|Profile|Type$|QoS|AvailabilityZone|Blazar",
    Family.KEY: "Barbican|Key$",
    Family.IDENTITY: "Keystone|IAM",
    Family.BALANCER: "LoadBalanc|LBaaS|Octavia|::Pool|HealthMonitor",
    Family.DATABASE: "Trove|RDS",
    Family.DNS: "Designate",
    Family.MESSAGE: "Zaqar|Receiver",
    Family.DEPLOYMENT: "Mistral|Job",
    Family.WAIT: "WaitCondition",
    Family.CONFIG: "Template$|Configuration$|Model$",
    Family.IMAGE: "Image",
    Family.GROUP: "(Cluster|Bay|ScalingGroup|InstanceGroup|Aggregate)$",
    Family.ADDRESS: "FloatingIP|EIP",
    Family.PORT: "Port|Interface",
    Family.SUBNET: "Subnet|Segment|AddressScope",
    Family.ROUTER: "Route|Gateway|VPN",
    Family.VOLUME: "Volume|Share$",
    Family.STORAGE: "S3|Swift|Manila|DataSource",
    Family.NETWORK: "Neutron|VPC|Network",
    Family.SERVER: "(Server|Instance|Node)$|Zun",
    Family.STACK: "Stack$",
}
"""The first pattern that a name holds decides."""
_FIELD = re.compile(r"\{([^{}]+)\}")
_LONGEST = 200


@cache
def family_by_name(type_name: str) -> Family:
    """For a type that declares no family, such as a stand-in."""
    found = (family for family, pattern in _TELLTALES.items() if re.search(pattern, type_name))
    return next(found, Family.OTHER)


def headline(forms: Iterable[str], *sources: Value) -> list[Value]:
    """The pieces of the first form whose fields all have values. Secrets keep their marks.

    A field, such as `{fixed_ips.0.ip_address}`, is taken from the first of the `sources` that has it.
    """
    for form in forms:
        pieces: list[Value] = list(_FIELD.split(form))
        for position in range(1, len(pieces), 2):
            found = [_scalar_at(source, str(pieces[position]).split(".")) for source in sources]
            found.sort(key=lambda value: not isinstance(value, Secret))  # A cloud's echo of it has no mark.
            pieces[position] = next((value for value in found if value is not None), None)
        if None not in pieces:
            return pieces
    return []


def _scalar_at(value: Value, steps: list[str]) -> Value:
    for step in steps:
        value = opened(value)
        if step.isdecimal() and isinstance(value, list):
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    if isinstance(value, Secret):
        return value
    is_scalar = not isinstance(value, dict | list | Unknown) and 0 < len(str(value)) <= _LONGEST
    return value if is_scalar else None
