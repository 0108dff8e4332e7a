"""Starting a shell under bubblewrap, 0.8 or later."""

import json
import os
import resource
import subprocess
from contextlib import suppress
from pathlib import Path

from . import linux
from .plan import ROOT, SHELL, SHM_BYTES, LaunchPlan, writable_mounts
from .privileges import become_guest, resource_limits


def start(plan: LaunchPlan) -> subprocess.Popen[bytes]:
    disk = _leave_root(plan["disk"]) if os.geteuid() == 0 else plan["disk"]
    info_read, info_write = os.pipe()
    gate_read, gate_write = os.pipe()
    handshake = ["--info-fd", str(info_write), "--block-fd", str(gate_read)]
    process = subprocess.Popen(
        [plan["program"], *handshake, *_options(plan, disk), *SHELL],
        cwd="/",
        env={},
        pass_fds=[info_write, gate_read],
        start_new_session=True,
    )
    os.close(info_write)
    # Limits go on from outside, while the sandbox waits: an earlier script may have rigged the inside.
    # If bwrap has failed already, it has said why.
    with os.fdopen(info_read) as pipe, suppress(ProcessLookupError):
        if info := pipe.read():
            for rlimit, limit in resource_limits(plan).items():
                resource.prlimit(json.loads(info)["child-pid"], rlimit, limit)
            os.close(gate_write)
    return process


def _leave_root(disk: str) -> str:
    """Become the guest, and return a path to the disk that skips the directories only root may enter."""
    linux.unshare(linux.CLONE_NEWNS)
    linux.mount("", "/", flags=linux.MS_REC | linux.MS_PRIVATE)
    linux.mount(disk, "/tmp", flags=linux.MS_BIND)
    become_guest()
    return "/tmp"


def _options(plan: LaunchPlan, disk: str) -> list[str]:
    options = ["--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"]
    options += ["--uid", "0", "--gid", "0", "--cap-drop", "ALL", "--hostname", plan["hostname"]]
    options += ["--bind", f"{disk}/{ROOT}", "/"]
    for path in plan["system"]:
        options += ["--ro-bind", path, path]
    for path in plan["hidden"]:
        if os.access(path, os.F_OK) and Path(path).is_dir():  # What we cannot reach, the script cannot.
            options += ["--tmpfs", path, "--remount-ro", path]
    for target, source in writable_mounts(disk).items():
        options += ["--bind", source, target]
    options += ["--proc", "/proc", "--dev", "/dev"]
    options += ["--size", str(SHM_BYTES), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]
    return options
