"""Takes the servers' names off disks that a crash, or an earlier release, has left them on."""

from pathlib import Path

from orchweb.cloud.local.locks import file_lock
from orchweb.cloud.sandbox import Disk


def forget_host_names(directory: Path) -> None:
    """A disk that is in use is skipped, since the end of its script sees to it."""
    for path in directory.glob("disks/*"):
        with file_lock(directory / "locks" / f"server-{path.name}", wait=False) as is_idle:
            if is_idle:
                Disk(path).forget_name()
