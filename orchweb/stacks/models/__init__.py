from orchweb.stacks.models.catalogue import LocalFlavor, LocalImage, LocalKey, LocalQuota
from orchweb.stacks.models.clouds import LOCAL, CloudAccount
from orchweb.stacks.models.history import Cause, Event, Snapshot
from orchweb.stacks.models.keyring import Keyring
from orchweb.stacks.models.owners import HeatOwner
from orchweb.stacks.models.runs import Intent, Run, Signal, Worker
from orchweb.stacks.models.schedules import CheckSchedule, ScheduledCheck
from orchweb.stacks.models.software import SoftwareConfig, SoftwareDeployment
from orchweb.stacks.models.sources import Revision, SourceFile
from orchweb.stacks.models.stacks import Edge, Operation, Output, Resource, Stack

__all__ = [
    "LOCAL",
    "Cause",
    "CheckSchedule",
    "CloudAccount",
    "Edge",
    "Event",
    "HeatOwner",
    "Intent",
    "Keyring",
    "LocalFlavor",
    "LocalImage",
    "LocalKey",
    "LocalQuota",
    "Operation",
    "Output",
    "Resource",
    "Revision",
    "Run",
    "ScheduledCheck",
    "Signal",
    "Snapshot",
    "SoftwareConfig",
    "SoftwareDeployment",
    "SourceFile",
    "Stack",
    "Worker",
]
