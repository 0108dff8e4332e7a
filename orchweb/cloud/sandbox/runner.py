"""One run of a script, from laying out its files to reading its outputs."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath

from msgspec import Struct
from msgspec.structs import replace

from orchweb.cloud.sandbox.disk import Disk
from orchweb.cloud.sandbox.image import NAMELESS, system_directories
from orchweb.cloud.sandbox.launcher.plan import JOB_MOUNT, LaunchPlan, Tool
from orchweb.cloud.sandbox.limits import ScriptLimits
from orchweb.cloud.sandbox.process import Result, execute
from orchweb.cloud.sandbox.script import Script

# Where hosts keep things under /usr that are not programs.
_ALWAYS_HIDDEN = (Path("/usr/etc"), Path("/usr/home"), Path("/usr/src"))


class Runner(Struct, frozen=True):
    tool: Tool
    program: str = ""

    def run(
        self,
        script: Script,
        disk: Disk,
        limits: ScriptLimits,
        *,
        hostname: str = "",
        hidden: Iterable[Path] = (),
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Result:
        """Run a script to its end, or raise `StartError` or `CancelledError`.

        `hidden` names host directories that must not show even if they lie among its programs.
        """
        hostname = re.sub(r"[^a-z0-9]+", "-", hostname.lower())[:63].strip("-") or NAMELESS
        confined = self.tool != "unconfined"
        if confined:
            disk.prepare_root()
            loader = script.loader(PurePath(JOB_MOUNT), home=PurePath("/root"), tmp=PurePath("/tmp"))
        else:
            home = disk.prepare_home()
            loader = script.loader(disk.job_dir, home=home, tmp=home)
        plan = LaunchPlan(
            tool=self.tool,
            program=self.program,
            disk=str(disk.path),
            hostname=hostname,
            system=[str(path) for path in system_directories()],
            hidden=_directories_to_cover([*_ALWAYS_HIDDEN, disk.path.parent, *hidden]),
            seconds=limits.seconds,
            memory_bytes=limits.memory_bytes,
            processes=limits.processes,
            file_bytes=limits.file_bytes,
            disk_bytes=limits.disk_bytes,
        )
        with disk.job(script.text, confined=confined, hostname=hostname):
            result = execute(plan, loader, limits, cancelled)
            return _with_outputs(result, disk, script.outputs, limits)


UNCONFINED = Runner("unconfined")


def _directories_to_cover(hidden: Iterable[Path]) -> list[str]:
    """Return the outermost of the hidden directories that a sandbox would otherwise show."""
    system = set(system_directories())
    shown = {path for path in map(Path.resolve, hidden) if system.intersection(path.parents)}
    return sorted(
        str(path)
        for path in shown
        if not shown.intersection(path.parents) and not path.is_relative_to("/usr/local")
    )


def _with_outputs(result: Result, disk: Disk, names: Sequence[str], limits: ScriptLimits) -> Result:
    """Add the outputs that the script wrote. Too many bytes fail the run: half a value is a wrong one."""
    outputs: dict[str, bytes] = {}
    room = limits.output_bytes
    for name in dict.fromkeys(names):
        value = disk.read_output(name, at_most=room + 1)
        if value is None:
            continue
        if len(value) > room:
            reason = f"The script's outputs became too large at {name} ({limits.describe('output_bytes')})."
            result = replace(result, status=result.status or 1, stopped=result.stopped or reason)
        else:
            outputs[name] = value
            room -= len(value)
    return replace(result, outputs=outputs)
