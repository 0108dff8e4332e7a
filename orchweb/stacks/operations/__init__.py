"""Every way to change a stack. Pages, the API and the admin console all come through here.

Each operation either raises a `RefusedError` and changes nothing, or is committed for a worker to finish.
One that can destroy something has a `plan_` function, which says what it would do.
"""

from orchweb.stacks.operations.clouds import add_cloud, probe_cloud, remove_cloud, set_default_cloud
from orchweb.stacks.operations.deleting import abandon, delete, exported, plan_delete
from orchweb.stacks.operations.deploy import create, update
from orchweb.stacks.operations.errors import (
    BusyError,
    ForbiddenError,
    InvalidError,
    NameTakenError,
    ProtectedError,
    RefusedError,
    UnconfirmedError,
    UnsupportedError,
)
from orchweb.stacks.operations.planning import Options, plan_create, plan_update, validate
from orchweb.stacks.operations.protection import protect, unprotect
from orchweb.stacks.operations.recovery import cancel, plan_repair, plan_retry, plan_rollback, repair, retry
from orchweb.stacks.operations.signals import nudge, signal
from orchweb.stacks.operations.snapshots import delete_snapshot, plan_restore, restore, snapshot
from orchweb.stacks.operations.visits import check, mark_health, resume, suspend

__all__ = [
    "BusyError",
    "ForbiddenError",
    "InvalidError",
    "NameTakenError",
    "Options",
    "ProtectedError",
    "RefusedError",
    "UnconfirmedError",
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
    "plan_delete",
    "plan_repair",
    "plan_restore",
    "plan_retry",
    "plan_rollback",
    "plan_update",
    "probe_cloud",
    "protect",
    "remove_cloud",
    "repair",
    "restore",
    "resume",
    "retry",
    "set_default_cloud",
    "signal",
    "snapshot",
    "suspend",
    "unprotect",
    "update",
    "validate",
]
