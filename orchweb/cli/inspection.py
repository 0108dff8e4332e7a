"""Reads a stack from another Heat with the user's own credentials, which never leave this machine."""

import time
from collections.abc import Sequence
from pathlib import Path

from orchweb.cli.client.api import ApiClient
from orchweb.cli.client.events import EventLog, ProgressEvent
from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats import html
from orchweb.cli.heat import calling, checkout, checkout_fields, connect, server_beside
from orchweb.cli.sources import LocalTree, Sources
from orchweb.cli.terminal import counted, plain, tell
from orchweb.engine.blueprint.model import Blueprint
from orchweb.graph import planned, svg
from orchweb.graph.folding import fold
from orchweb.heat.client import HeatError
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.inspection.result import Inspection, inspect

PAUSE = 2.0
MAX_FAILURES = 5


class InspectionRequest:
    def __init__(self, cloud: str | None, timeout: float, template: str | None, environments: Sequence[str]):
        self._sources = Sources()
        self._tree = LocalTree(self._sources, template, environments) if template else None
        self._server: ApiClient | None = None
        self._saved: dict[str, str] = {}
        self._unsaved: set[str] = set()
        with calling():
            self.heat = connect(cloud, timeout)

    @property
    def is_unsaved(self) -> bool:
        return bool(self._unsaved)

    def run(self, name: str, *, follow: bool) -> Inspection:
        tell(plain(f"Reading {name} from {self.heat.endpoint}"))
        with calling():
            reading = fetch.read(self.heat, name, lambda done: tell(plain(f"  {done}")))
        tell(f"Read in {counted(self.heat.requests, 'request')}.")
        inspection = self.inspect_and_save(reading)
        if follow and reading.in_progress:
            inspection = self._follow(reading, inspection)
        if not self._tree and any(diagnostic.reconstructed for diagnostic in inspection.occurrences):
            tell("For the lines of your own files, add -t and -e as when the stack was deployed.")
        tell("")
        return inspection

    def save_copies(self) -> None:
        self._server = server_beside(self.heat.endpoint)

    def inspect_and_save(self, reading: Reading) -> Inspection:
        tree = self._tree
        blueprint = checkout(self._sources, tree, tree.blueprint(), reading) if tree else None
        if self._server:
            self._save(self._server, reading, blueprint)
        return self.inspect(reading, blueprint)

    def inspect(self, reading: Reading, blueprint: Blueprint | None = None) -> Inspection:
        return inspect(reading, blueprint, self._sources.limits)

    def _save(self, server: ApiClient, reading: Reading, blueprint: Blueprint | None) -> None:
        """If saving fails, what was read is still shown."""
        body = {"reading": reading.to_json(), "open": self.heat.is_open}
        if blueprint:
            body["checkout"] = checkout_fields(blueprint)
        try:
            saved = server.call("POST", "/inspections", body)["stack"]
        except CannotRunError as error:
            tell(plain(f"The copy was not saved. {error.message}"))
            self._unsaved.add(reading.id)
            return
        if saved != self._saved:
            tell(plain(f"Saved as {saved['stack_name']}: {saved['page']}"))
        self._saved = saved
        self._unsaved.discard(reading.id)

    def _follow(self, reading: Reading, inspection: Inspection) -> Inspection:
        """Until the stack is at rest, Heat stops answering, or the user interrupts."""
        log, heat, failures, pause = EventLog(reading.root.name), self.heat, 0, PAUSE
        seen = {event.record.body.get("id") for event in inspection.events}
        tell("It is in progress. Following it; Ctrl-C shows the report so far.")
        try:
            while reading.in_progress and failures < MAX_FAILURES:
                time.sleep(pause)
                start = time.monotonic()
                try:
                    if fetch.has_changed(heat, reading.root.name, reading.id, reading.mark):
                        reading = fetch.read(heat, f"{reading.root.name}/{reading.id}")
                        inspection = self.inspect_and_save(reading)
                    failures = 0
                except HeatError as error:
                    failures += MAX_FAILURES if error.status else 1
                    tell(plain(error))
                log.events(_new_events(inspection, seen))
                pause = max(PAUSE * 2**failures, 2 * (time.monotonic() - start))
        except KeyboardInterrupt:
            tell("")
        if reading.in_progress:
            tell("Stopped following. This is the stack as it was last read.")
        return inspection

    def write_page(self, path: Path, inspection: Inspection) -> None:
        def draw() -> str:
            graph = planned.of_state(inspection.root, inspection.causes, inspection.secrets.mask)
            return svg.still(fold(graph))

        facts = {"Heat": self.heat.endpoint, "Stack id": inspection.root.heat_id}
        html.write(path, inspection.root.name, inspection.report, draw, facts)


def _new_events(inspection: Inspection, seen: set[object]) -> list[ProgressEvent]:
    """A nested stack's own events repeat those of the resource that holds it."""
    fresh = [event for event in inspection.events if event.record.body.get("id") not in seen]
    seen.update(event.record.body.get("id") for event in fresh)
    return [
        ProgressEvent(
            f"{event.time:%Y-%m-%dT%H:%M:%SZ}",
            event.address,
            event.record.name,
            f"{event.record.action}_{event.record.status}",
            inspection.secrets.mask(event.record.reason).removeprefix("state changed"),
        )
        for event in fresh
        if not (event.is_of_stack and event.stack.owner)
    ]
