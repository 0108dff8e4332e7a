"""Follows an operation to its end, and shows how it is going on standard error."""

import shlex
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from orchweb.cli.client.api import StackClient
from orchweb.cli.client.events import EventLog, ProgressEvent
from orchweb.cli.client.waits import WaitNotes
from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats.text import is_failure
from orchweb.cli.terminal import plain, tell
from orchweb.hot.diagnostics.report import Diagnostic, Report

INTERRUPTED = 130
FIRST_PAUSE, LONGEST_PAUSE = 0.02, 0.5
EVENTS_SECONDS = 0.25
"""Each request slows the server, so events are fetched no faster than anyone reads."""
WORKER_CHECK_SECONDS = 15


class Display(Protocol):
    def events(self, events: list[ProgressEvent]) -> None: ...

    def first_cause(self, cause: Diagnostic) -> None: ...

    def notes(self, notes: dict[str, str]) -> None:
        """All that now stand about the waiting deployments, by address."""


def follow(stack: StackClient, after: str | None = None) -> Report:
    """`after` is the id of the last event from before the operation."""
    explain = f"`orchweb explain {shlex.quote(stack.name)}`"
    try:
        with _display(stack.name) as display:
            report = _watch(stack, after, display)
        tell_who_cancelled(stack, report)
    except KeyboardInterrupt:
        tell("", plain(f"Stopped watching. The operation goes on; {explain} tells how it is going."))
        sys.exit(INTERRUPTED)
    except CannotRunError as error:
        raise CannotRunError(
            f"{error.message.rstrip('.')}. The operation goes on when the server can; see {explain}."
        ) from error
    return report


def tell_who_cancelled(stack: StackClient, report: Report) -> None:
    if is_failure(report.status) and (user := stack.cancelled_by()):
        tell(plain(f"Cancelled by {user}."))


def _display(name: str) -> AbstractContextManager[Display]:
    if not sys.stderr.isatty():
        return nullcontext(EventLog(name))
    from orchweb.cli.client.live_progress import live

    return live(name)


def _watch(stack: StackClient, marker: str | None, display: Display) -> Report:
    pause, is_cause_shown, waits = FIRST_PAUSE, False, WaitNotes(stack)
    checked = drawn = time.monotonic()
    report, is_cause_due = None, False
    while True:
        time.sleep(pause)
        pause = min(pause * 1.25, LONGEST_PAUSE)
        # A report costs as much as it has diagnostics, so one with any is asked for again only for news.
        if not (report and report.diagnostics) or is_cause_due or not stack.is_running():
            report = stack.report()  # before the events, so that none is missed at the end
        is_running = report.status.endswith("IN_PROGRESS")
        if is_running and time.monotonic() < drawn + EVENTS_SECONDS:
            continue
        drawn = time.monotonic()
        if events := stack.events(sort_dir="asc", marker=marker):
            marker = events[-1]["id"]
            shown = (event for event in events if not _of_nested_stack(event))
            display.events(list(map(ProgressEvent.from_json, shown)))
        if not is_running:
            return report
        causes = (diagnostic for diagnostic in report.diagnostics if diagnostic.is_error)
        if not is_cause_shown and (cause := next(causes, None)):
            display.first_cause(cause)
            is_cause_shown = True
        is_cause_due = not is_cause_shown and any(is_failure(event["resource_status"]) for event in events)
        if not events and (notes := waits.due()) is not None:
            display.notes(notes)
        if time.monotonic() > checked + WORKER_CHECK_SECONDS:
            checked = time.monotonic()
            if not stack.client.confirmed().has_worker:
                raise CannotRunError("No worker is alive any more.")


def _of_nested_stack(event: dict[str, Any]) -> bool:
    """The resource that owns the stack has an event that says the same."""
    stack = next(link["href"] for link in event["links"] if link["rel"] == "stack")
    return bool(event["address"]) and stack.rpartition("/")[2] == event["physical_resource_id"]
