"""Starts a shell as planned, and sees that nothing outlives it or the lifeline from orchweb."""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from . import bubblewrap, linux
from .plan import SHELL, Plan, exit_status, stage_command
from .privileges import resource_limits


def main(plan: Plan, lifeline: int) -> int:
    if sys.platform == "linux":
        linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
    start = {"bubblewrap": bubblewrap.start, "unshare": _start_unshare, "unconfined": _start_unconfined}
    try:
        process = start[plan["tool"]](plan)
        threading.Thread(target=_kill_when_closed, args=(lifeline, process), daemon=True).start()
        status = process.wait()
        _kill_group(process)
        return exit_status(status)
    finally:
        _kill_orphans()


def _start_unshare(plan: Plan) -> subprocess.Popen[bytes]:
    namespaces = ["--mount", "--net", "--pid", "--uts", "--ipc", "--cgroup"]
    if os.geteuid() != 0:
        namespaces += ["--user", "--map-root-user"]
    init = stage_command("init", json.dumps(plan), str(os.geteuid()))
    return subprocess.Popen(
        [plan["program"], *namespaces, "--fork", "--kill-child", *init],
        env={},
        start_new_session=True,
        preexec_fn=lambda: linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL),
    )


def _start_unconfined(plan: Plan) -> subprocess.Popen[bytes]:
    def set_limits() -> None:
        for kind, limit in resource_limits(plan).items():
            with suppress(ValueError):  # macOS refuses a limit on memory.
                resource.setrlimit(kind, limit)

    return subprocess.Popen(SHELL, cwd="/", env={}, start_new_session=True, preexec_fn=set_limits)


def _kill_when_closed(lifeline: int, process: subprocess.Popen[bytes]) -> None:
    os.read(lifeline, 1)
    _kill_group(process)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _kill_orphans() -> None:
    """Kill and reap until no child is left. On Linux, every orphaned descendant becomes our child."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG) == (0, 0):
                for pid in _children():
                    os.kill(pid, signal.SIGKILL)
                os.wait()


def _children() -> list[int]:
    children = []
    for entry in Path("/proc").iterdir():
        if entry.name.isdecimal():
            with suppress(OSError):
                _state, parent, *_ = (entry / "stat").read_bytes().rpartition(b")")[2].split()
                if int(parent) == os.getpid():
                    children.append(int(entry.name))
    return children


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), int(sys.argv[2])))
