"""Values that have the form which a name suggests. They lead nowhere, and a seed always gives the same."""

import re
from ipaddress import IPv4Network
from uuid import NAMESPACE_URL, uuid5

from orchweb.hot.values import Value

HOST = "stand-in.invalid"
_ADDRESSES = IPv4Network("100.64.0.0/10")
_TEXTS = {
    r"(url|href|ref|endpoint|api_address)s?$": "https://{host}/{id}",
    r"(ip|addr|address|addresse|instance_list)s?$": "{address}",
    r"(dns_name|domain_name|hostname|host)$": "{short}.{host}",
    r"export_locations$": "{address}:/{id}",
    r"(cidr|prefix)s?$": "{address}/32",
    r"(_at|_date|_time|expires)$": "2000-01-01T00:00:00",
    r"(_|^)port$|ip_version$": "4",
    r"segmentation_id$|serial$|position$": "1",
    r"status$": "ACTIVE",
    r"^data$": "{{}}",
    r"(_|^)(id|uuid)s?$|^(instances|subnets|segments|rules)$": "{id}",
}
"""By the first pattern that a name fits, once it is in snake case."""
_OF_TYPE: dict[str, Value] = {"integer": 1, "boolean": False}


def made_up(name: str, value_type: str, seed: str) -> Value:
    if value_type == "map":
        return {}
    if value_type == "list":
        return [made_up(name, "string", seed)]
    if value_type in _OF_TYPE:
        return _OF_TYPE[value_type]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\.", "_", name).lower()
    form = next((form for pattern, form in _TEXTS.items() if re.search(pattern, words)), "stand-in-{short}")
    unique = uuid5(NAMESPACE_URL, seed)
    address = _ADDRESSES[unique.int % (_ADDRESSES.num_addresses - 2) + 1]
    return form.format(host=HOST, id=unique, short=unique.hex[:8], address=address)
