"""Plain causes, and next steps, for the refusals that clouds give most often."""

import re

_QUOTA = (
    "The project has used up a quota. Delete what it no longer needs, ask for less, or have the cloud's "
    "operator raise the quota: `openstack quota show --usage` lists them. A replacement needs room beside "
    "the old resource, which is deleted last."
)
_POLICY = (
    "The cloud's policy does not let these credentials do this. Leave out what needs more rights, or ask "
    "the cloud's operator for a role that has them."
)
_TAKEN = r"IP address \S+ (?:is )?already (?:allocated|in use)|IP address (?:\S+ )?is (?:already )?in use"
_FORBIDDEN = (
    r"Policy (?:doesn't|does not) allow|disallowed by policy|not authorized to perform the requested action"
    r"|not allowed to create an interface on external network"
)
_HINTS = {
    r"Quota exceeded|Quota has been met|exceeds allowed [\w -]+ quota|is over a limit for"
    r"|Maximum number of [\w ]+ allowed \(-?\d+\) exceeded"
    r"|Maximum number of (?:ports|floating IPs|security groups or rules) exceeded": _QUOTA,
    r"No valid host was found": (
        "No host of the cloud has room for this server, or meets all of its conditions. Try a smaller "
        "flavor, another availability zone or a softer server group policy. Only the cloud's operator can "
        "see which condition ruled the hosts out."
    ),
    r"No valid backend was found": (
        "No storage of the cloud has room for this volume, or offers its type. Try a smaller size, another "
        "volume type or another availability zone."
    ),
    r"Unable to find any IP address on external network|Zero floating IPs available": (
        "The external network has no free address. Release the floating IPs that the project no longer "
        "needs, or ask the cloud's operator for more."
    ),
    r"No more IP addresses available|No fixed IP addresses available": (
        "The network has no free address. Delete the ports or floating IPs that are no longer needed, widen "
        "the subnet's allocation_pools, or use another network."
    ),
    r"Failed to allocate the network": (
        "The cloud could not give the server its ports. See that its networks have free addresses, and that "
        "no other port has its fixed_ip. Otherwise, only the cloud's operator can see why."
    ),
    _TAKEN: (
        "Something else has that address. Choose another, or leave it out to be given a free one. "
        "`openstack port list --fixed-ip ip-address=ADDRESS` shows what has it."
    ),
    _FORBIDDEN: _POLICY,
}
"""By the words of Nova, Neutron, Cinder, Octavia, Keystone and the local cloud. The first match counts."""


def is_about_a_taken_address(words: str) -> bool:
    return bool(re.search(_TAKEN, words, re.IGNORECASE))


def is_about_policy(words: str) -> bool:
    return bool(re.search(_FORBIDDEN, words, re.IGNORECASE))


def hint_for(words: str) -> str | None:
    """`words` are a cloud's own, or a status reason of Heat's that quotes them."""
    text = " ".join(words.split())
    return next((hint for pattern, hint in _HINTS.items() if re.search(pattern, text, re.IGNORECASE)), None)
