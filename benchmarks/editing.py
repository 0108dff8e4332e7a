"""How soon the language server answers a keystroke."""

import json
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import psutil

from benchmarks.client import heading, row, timed
from tests import CHECKOUT
from tests.cli.lsp.support import Client

KEYSTROKES = 7
_ORDINARY = CHECKOUT / "orchweb/examples/message-queue/main.yaml"
_QUIET_SECONDS, _IDLE_PERCENT = 0.5, 8
_SECTION = "\noutputs:"


def _copy(template: Path, environments: Sequence[Path], folder: Path) -> None:
    """The template's folder, with a project file that names it."""
    shutil.copytree(template.parent, folder, dirs_exist_ok=True)
    names = [
        str(path.relative_to(template.parent) if path.is_relative_to(template.parent) else path)
        for path in environments
    ]
    root = {"template": template.name, "environments": names}
    (folder / "orchweb.yaml").write_text(json.dumps({"roots": [root]}))


def _type_in(folder: Path, name: str, runs: int) -> None:
    """Each keystroke lengthens a misspelt section, and every other asks for completion at once."""
    uri, text = (folder / name).as_uri(), (folder / name).read_text()
    line = text[: text.index(_SECTION)].count("\n") + 1
    with Client(folder) as client:
        first = timed(lambda: client.diagnostics(uri, client.open(uri, text)))
        server, waits, completions, work = psutil.Process(client.process.pid), [], [], []

        def cpu_seconds() -> float:
            return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))

        def press(count: int) -> None:
            version = client.change(uri, text.replace(_SECTION, f"\n{'c' * count}: 1{_SECTION}", 1))
            if count % 2 == 0:
                completions.append(timed(partial(client.ask, "completion", uri, line, count)))
            if not client.diagnostics(uri, version):
                raise click.ClickException(f"The mistake in {name} was not found.")

        for count in range(1, KEYSTROKES * runs + 1):
            while server.cpu_percent(_QUIET_SECONDS) > _IDLE_PERCENT:
                pass
            before = cpu_seconds()
            waits.append(timed(partial(press, count)))
            work.append(cpu_seconds() - before)
    spreads = (
        f"{statistics.median(taken) * 1e3:.0f} ms ({max(taken) * 1e3:.0f})"
        for taken in (waits, work, completions)
    )
    row(name, f"{first:.2f} s", *spreads)


def report(template: Path | None, environments: Sequence[Path], children: Sequence[str], runs: int) -> None:
    heading("Edited file", "First pass", "Diagnostics (slowest)", "Their CPU time", "Completion (slowest)")
    trees = [
        (_ORDINARY, (), ["tiers/broker.yaml"]),
        *([(template, environments, children)] if template else []),
    ]
    for root, given, inner in trees:
        with tempfile.TemporaryDirectory() as folder:
            _copy(root, given, Path(folder))
            for name in (root.name, *inner):
                _type_in(Path(folder), name, runs)
