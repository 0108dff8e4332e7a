"""Starts a shell as planned, ends it at its limits, and sees that nothing outlives it or orchweb.

The lifeline is a socket from orchweb. It closes to end the script, and carries back the limit that did.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import bubblewrap, linux, usage
from .plan import SHELL, LaunchPlan, exit_status, stage_command
from .privileges import resource_limits

_LEAST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0
_PAUSE_FACTOR = 50
"""A measure is followed by a pause so many times as long, so that watching an idle script costs little."""


def main(plan: LaunchPlan, lifeline: int) -> int:
    if sys.platform == "linux":
        linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
        with suppress(OSError):  # Should the host run short between two measures, scripts go first.
            Path("/proc/self/oom_score_adj").write_bytes(b"1000")
    disk = os.open(plan["disk"], os.O_RDONLY)
    start = {"bubblewrap": bubblewrap.start, "unshare": _start_unshare, "unconfined": _start_unconfined}
    _, max_open = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # Measuring takes a descriptor for each level of directories.
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(max_open, 4096), max_open))
    if usage.fills_more_than(plan["disk_bytes"], disk, ()):
        os.write(lifeline, b"disk_bytes ")
        return 1
    try:
        process = start[plan["tool"]](plan)
        for limit, is_passed in _checks(plan, disk).items():
            threading.Thread(target=_enforce, args=(limit, is_passed, process, lifeline), daemon=True).start()
        threading.Thread(target=_kill_when_closed, args=(lifeline, process), daemon=True).start()
        status = process.wait()
        _kill_group(process)
    finally:
        _kill_orphans()
    if usage.fills_more_than(plan["disk_bytes"], disk, ()):
        os.write(lifeline, b"disk_bytes ")
    return exit_status(status)


def _start_unshare(plan: LaunchPlan) -> subprocess.Popen[bytes]:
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


def _start_unconfined(plan: LaunchPlan) -> subprocess.Popen[bytes]:
    def set_limits() -> None:
        for rlimit, limit in resource_limits(plan).items():
            with suppress(ValueError):  # macOS refuses a limit on memory.
                resource.setrlimit(rlimit, limit)

    return subprocess.Popen(SHELL, cwd="/", env={}, start_new_session=True, preexec_fn=set_limits)


def _checks(plan: LaunchPlan, disk: int) -> dict[str, Callable[[], bool]]:
    """Each check says whether the script has passed the limit of that name."""
    deadline = time.monotonic() + plan["seconds"]
    checks = {
        "seconds": lambda: time.monotonic() > deadline,
        "memory_bytes": lambda: usage.memory_bytes(usage.descendants()) > plan["memory_bytes"],
        "disk_bytes": lambda: usage.fills_more_than(plan["disk_bytes"], disk, usage.descendants()),
    }
    if plan["tool"] == "unconfined":  # In a sandbox the kernel counts them.
        checks["processes"] = lambda: len(usage.descendants()) > plan["processes"]
    return checks


def _enforce(
    limit: str, is_passed: Callable[[], bool], process: subprocess.Popen[bytes], lifeline: int
) -> None:
    """A measure that fails ends the script too: it must not run unwatched."""
    took = 0.0
    try:
        while True:
            time.sleep(min(max(_LEAST_PAUSE, _PAUSE_FACTOR * took), _LONGEST_PAUSE))
            began = time.thread_time()
            if is_passed():
                return
            took = time.thread_time() - began
    finally:
        with suppress(OSError):
            os.write(lifeline, f"{limit} ".encode())
        _kill_group(process)


def _kill_when_closed(lifeline: int, process: subprocess.Popen[bytes]) -> None:
    with suppress(ConnectionError):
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
                for pid in usage.children(os.getpid()):
                    os.kill(pid, signal.SIGKILL)
                time.sleep(0.001)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), int(sys.argv[2])))
