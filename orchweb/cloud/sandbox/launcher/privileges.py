"""Giving up power: root's identity, and the freedom to use the host's resources."""

import os
import resource

from .plan import GUEST_ID, LaunchPlan


def become_guest() -> None:
    """Stop being root. Even with no capabilities, root owns /proc/sys and has no process limit."""
    for stream in (1, 2):
        os.fchown(stream, GUEST_ID, GUEST_ID)  # Or the script could not open /dev/stderr.
    os.setgroups([])
    os.setgid(GUEST_ID)
    os.setuid(GUEST_ID)


def resource_limits(plan: LaunchPlan) -> dict[int, tuple[int, int]]:
    """Return the kernel's limits for a script, none of them above our own.

    Processes are counted by user namespace, so that limit must be set from inside the script's own.
    An unconfined script has none, and would be charged for all its user's processes.
    """
    requested = {
        resource.RLIMIT_AS: plan["memory_bytes"],
        resource.RLIMIT_FSIZE: plan["file_bytes"],
        resource.RLIMIT_CORE: 0,
    }
    if plan["tool"] != "unconfined":
        requested[resource.RLIMIT_NPROC] = plan["processes"] + 1  # One is the sandbox's init.
    limits = {}
    for rlimit, value in requested.items():
        _, ceiling = resource.getrlimit(rlimit)
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        limits[rlimit] = (allowed, allowed)
    return limits
