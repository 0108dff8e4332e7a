"""What orchweb tells the launcher. A plan travels on a command line, so it holds nothing of the script's."""

import sys
from pathlib import Path
from typing import Literal, TypedDict

Tool = Literal["bubblewrap", "unshare", "unconfined"]

# When orchweb is root, scripts run as this user and group, which distributions leave unassigned.
GUEST_ID = 65533

# The parts of a disk: the server's /, its /usr/local, and one run's script and outputs.
ROOT, LOCAL, JOB = "root", "local", "job"
JOB_MOUNT = "/heat-config"

SHELL = ("/bin/sh", "-s")
SHM_BYTES = 64 * 1024 * 1024


class LaunchPlan(TypedDict):
    tool: Tool
    program: str
    disk: str
    hostname: str
    system: list[str]
    hidden: list[str]
    seconds: int
    memory_bytes: int
    processes: int
    file_bytes: int
    disk_bytes: int


def stage_command(module: str, *arguments: str) -> list[str]:
    """Return the command for one of this package's programs, to be run from the package's parent."""
    return [sys.executable, "-E", "-S", "-m", f"launcher.{module}", *arguments]


def writable_mounts(disk: str) -> dict[str, str]:
    """Map paths in the sandbox, other than its root, to the parts of the disk that go there."""
    mounts = {JOB_MOUNT: f"{disk}/{JOB}"}
    if Path("/usr/local").is_dir() and not Path("/usr/local").is_symlink():
        mounts["/usr/local"] = f"{disk}/{LOCAL}"
    return mounts


def exit_status(code: int) -> int:
    """Report death by a signal as a shell does."""
    return code if code >= 0 else 128 - code
