"""`orchweb rehearse` and `orchweb test` as whole commands, from the start of Python to its exit."""

import resource
import statistics
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.client import heading, row, timed
from orchweb import examples
from tests.cli.support import ORCHWEB

TARGET_SECONDS = 0.5
"""For the rehearsal of an ordinary template."""


def _measure(words: Sequence[object]) -> tuple[float, float]:
    """The seconds on the clock, and those of CPU, which a busy machine changes less."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = timed(partial(subprocess.run, [ORCHWEB, *map(str, words)], check=True, capture_output=True))
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _rehearse(template: Path, environments: Sequence[Path]) -> list[object]:
    return ["rehearse", "-t", template, *(word for path in environments for word in ("-e", path))]


def report(template: Path | None, environments: Sequence[Path], runs: int) -> None:
    commands: dict[str, tuple[list[object], float | None]] = {}
    for name, example in examples.EXAMPLES.items():
        folder = examples.FOLDER / name
        words = _rehearse(folder / "main.yaml", [folder / file for file in example.environments])
        commands[f"rehearse {name}"] = words, TARGET_SECONDS
    commands["test message-queue"] = ["test", examples.FOLDER / "message-queue"], None
    if template:
        commands[f"rehearse {template.name}"] = _rehearse(template, environments), None
    heading("Command", "Time", "CPU", "Target")
    for name, (words, target) in commands.items():
        seconds, cpu = map(statistics.median, zip(*(_measure(words) for _ in range(runs)), strict=True))
        verdict = f"{target} s, {'met' if seconds < target else 'missed'}" if target else ""
        row(name, f"{seconds:.2f} s", f"{cpu:.2f} s", verdict)
