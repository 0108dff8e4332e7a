"""Follows an operation to its end, and shows how it is going on standard error."""

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, Self

from orchweb.cli.client.api import StackClient
from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats import text
from orchweb.cli.terminal import plain, tell
from orchweb.hot.diagnostics.report import Diagnostic, Report

INTERRUPTED = 130
FIRST_PAUSE, LONGEST_PAUSE = 0.03, 0.5
WORKER_CHECK_SECONDS = 15


@dataclass(frozen=True)
class ProgressEvent:
    time: str
    address: str
    """Empty for the root stack."""
    status: str
    reason: str

    @classmethod
    def from_json(cls, event: dict[str, Any]) -> Self:
        reason = event["resource_status_reason"] or ""
        return cls(
            event["event_time"],
            event["address"],
            event["resource_status"],
            "" if reason == "state changed" else reason,
        )


class Display(Protocol):
    def events(self, events: list[ProgressEvent]) -> None: ...

    def first_cause(self, cause: Diagnostic) -> None: ...


@dataclass
class Log:
    """A line for each event, for a file or a CI job."""

    name: str

    def events(self, events: list[ProgressEvent]) -> None:
        for event in events:
            subject, reason = plain(event.address or self.name), plain(event.reason)
            tell(f"{plain(event.time)}  {subject}  {text.status(event.status)}  {reason}".rstrip())

    def first_cause(self, cause: Diagnostic) -> None:
        tell("", *text.diagnostic(cause), "")


def follow(stack: StackClient, after: str | None = None) -> Report:
    """`after` is the id of the last event from before the operation."""
    explain = f"`orchweb explain {shlex.quote(stack.name)}`"
    try:
        with _display(stack.name) as display:
            return _watch(stack, after, display)
    except KeyboardInterrupt:
        tell("", plain(f"Stopped watching. The operation goes on; {explain} tells how it is going."))
        sys.exit(INTERRUPTED)
    except CannotRunError as error:
        raise CannotRunError(
            f"{error.message.rstrip('.')}. The operation goes on when the server can; see {explain}."
        ) from error


@contextmanager
def _display(name: str) -> Iterator[Display]:
    if sys.stderr.isatty():
        from orchweb.cli.client.live_progress import live

        with live(name) as board:
            yield board
    else:
        yield Log(name)


def _watch(stack: StackClient, marker: str | None, display: Display) -> Report:
    pause, told, checked = FIRST_PAUSE, False, time.monotonic()
    while True:
        report = stack.report()  # before the events, so that none is missed at the end
        if events := stack.events(sort_dir="asc", marker=marker):
            marker = events[-1]["id"]
            display.events(
                [ProgressEvent.from_json(event) for event in events if not _of_nested_stack(event)]
            )
        if not report.status.endswith("IN_PROGRESS"):
            return report
        if not told and (cause := next((one for one in report.diagnostics if one.is_error), None)):
            display.first_cause(cause)
            told = True
        if time.monotonic() > checked + WORKER_CHECK_SECONDS:
            checked = time.monotonic()
            if not stack.client.confirmed().has_worker:
                raise CannotRunError("No worker is alive any more.")
        time.sleep(pause)
        pause = min(pause * 1.3, LONGEST_PAUSE)


def _of_nested_stack(event: dict[str, Any]) -> bool:
    """The resource that owns the stack has an event that says the same."""
    stack = next(link["href"] for link in event["links"] if link["rel"] == "stack")
    return bool(event["address"]) and stack.rpartition("/")[2] == event["physical_resource_id"]
