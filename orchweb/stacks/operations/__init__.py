"""Every way to change a stack. Pages, the API and the admin console all come through here.

Each operation either raises a `RefusedError` and changes nothing, or is committed for a worker to finish.
"""

from orchweb.stacks.operations.clouds import add_cloud, probe_cloud, remove_cloud, set_default_cloud
from orchweb.stacks.operations.deploy import create, retry, update
from orchweb.stacks.operations.errors import (
    BusyError,
    ForbiddenError,
    InvalidError,
    NameTakenError,
    RefusedError,
    UnsupportedError,
)
from orchweb.stacks.operations.lifecycle import (
    abandon,
    cancel,
    check,
    delete,
    delete_snapshot,
    exported,
    mark_health,
    restore,
    resume,
    snapshot,
    suspend,
)
from orchweb.stacks.operations.planning import Options, plan_create, plan_update, validate
from orchweb.stacks.operations.signals import nudge, signal

__all__ = [
    "BusyError",
    "ForbiddenError",
    "InvalidError",
    "NameTakenError",
    "Options",
    "RefusedError",
    "UnsupportedError",
    "abandon",
    "add_cloud",
    "cancel",
    "check",
    "create",
    "delete",
    "delete_snapshot",
    "exported",
    "mark_health",
    "nudge",
    "plan_create",
    "plan_update",
    "probe_cloud",
    "remove_cloud",
    "restore",
    "resume",
    "retry",
    "set_default_cloud",
    "signal",
    "snapshot",
    "suspend",
    "update",
    "validate",
]
