"""Runs a script on a private disk, within limits, and cut off from the host where the host allows it."""

from orchweb.cloud.sandbox.detect import NoSandboxError, find_sandbox
from orchweb.cloud.sandbox.disk import Disk
from orchweb.cloud.sandbox.limits import ScriptLimits
from orchweb.cloud.sandbox.process import CancelledError, Result, StartError
from orchweb.cloud.sandbox.runner import UNCONFINED, Runner
from orchweb.cloud.sandbox.script import InputError, Script

__all__ = [
    "UNCONFINED",
    "CancelledError",
    "Disk",
    "InputError",
    "NoSandboxError",
    "Result",
    "Runner",
    "Script",
    "ScriptLimits",
    "StartError",
    "find_sandbox",
]
