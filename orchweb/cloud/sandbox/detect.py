"""Finds a sandbox that works. A sandbox can be installed and yet forbidden, so each is tried for real."""

import functools
import shutil
import tempfile
from pathlib import Path

from orchweb.cloud.sandbox.disk import Disk
from orchweb.cloud.sandbox.launcher.plan import Tool
from orchweb.cloud.sandbox.limits import ScriptLimits
from orchweb.cloud.sandbox.process import StartError
from orchweb.cloud.sandbox.runner import Runner
from orchweb.cloud.sandbox.script import Script

_PROGRAMS: dict[Tool, str] = {"bubblewrap": "bwrap", "unshare": "unshare"}


class NoSandboxError(Exception):
    """No sandbox starts on this host. The text says what is wrong with each."""


def find_sandbox() -> Runner:
    problems = []
    for tool, name in _PROGRAMS.items():
        if (program := shutil.which(name)) is None:
            problems.append(f"{name} is not on PATH")
        elif (problem := _try_out(runner := Runner(tool, str(Path(program).resolve())))) is None:
            return runner
        else:
            problems.append(f"{name} does not start: {problem}")
    raise NoSandboxError("; ".join(problems))


@functools.cache
def _try_out(runner: Runner) -> str | None:
    with tempfile.TemporaryDirectory(prefix="orchweb-") as scratch:
        try:
            result = runner.run(Script("exit 0"), Disk(Path(scratch, "disk")), ScriptLimits(seconds=30))
        except (StartError, OSError) as error:
            return str(error)
    return None if result.status == 0 else f"exit status {result.status}"
