"""Progress on a terminal: what is running now, redrawn in place, and gone when the report is printed."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from orchweb.cli.client.events import ProgressEvent, note_lines
from orchweb.cli.formats import text
from orchweb.cli.terminal import plain
from orchweb.hot.diagnostics.report import Diagnostic

MAX_SHOWN = 6


class Board:
    """Users' text is only ever put in a `Text`, which rich does not read as markup."""

    def __init__(self, name: str, screen: Live) -> None:
        self._name, self._screen = name, screen
        self._latest: dict[str, ProgressEvent] = {}
        self._cause: list[Text] = []
        self._notes: dict[str, str] = {}
        self._spinner = Spinner("line")
        self._draw()

    def events(self, events: list[ProgressEvent]) -> None:
        self._latest |= {event.address: event for event in events}
        self._draw()

    def first_cause(self, cause: Diagnostic) -> None:
        self._cause = [Text.from_ansi(line) for line in (*text.diagnostic(cause), "")]
        self._draw()

    def notes(self, notes: dict[str, str]) -> None:
        self._notes = notes
        self._draw()

    def _draw(self) -> None:
        resources = [event for event in self._latest.values() if event.address]
        running = [event for event in resources if event.status.endswith("IN_PROGRESS")]
        failed = sum(event.status.endswith("FAILED") for event in resources)
        counts = {"done": len(resources) - len(running) - failed, "running": len(running), "failed": failed}
        tally = ", ".join(f"{count} {state}" for state, count in counts.items() if count)
        status = text.status(self._latest[""].status) if "" in self._latest else ""
        self._spinner.update(text=Text.from_ansi(f"{plain(self._name)}  {status}  {tally}"))
        parents = {event.parent for event in running}
        leaves = [event for event in running if event.address not in parents]
        lines = [plain(f"  {event.address}  {event.reason}") for event in leaves[:MAX_SHOWN]]
        lines += [f"  and {len(leaves) - MAX_SHOWN} more"] if len(leaves) > MAX_SHOWN else []
        shown = (Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in lines)
        standing = {leaf.address: self._notes[leaf.address] for leaf in leaves if leaf.address in self._notes}
        notes = (Text(line, "yellow") for line in note_lines(standing)[:MAX_SHOWN])
        self._screen.update(Group(*self._cause, self._spinner, *shown, *notes))


@contextmanager
def live(name: str) -> Iterator[Board]:
    with Live(console=Console(stderr=True), transient=True, refresh_per_second=8) as screen:
        yield Board(name, screen)
