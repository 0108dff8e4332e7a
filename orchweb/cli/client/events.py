"""A stack's events as the commands show them."""

from typing import Any, Self

from msgspec import Struct, field

from orchweb.cli.formats import text
from orchweb.cli.terminal import plain, tell
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import listed


class ProgressEvent(Struct, frozen=True):
    time: str
    address: str
    """Empty for the root stack."""
    name: str
    status: str
    reason: str

    @property
    def parent(self) -> str:
        """The address of the stack that holds the resource. The name itself may hold a dot."""
        return self.address.removesuffix(self.name).removesuffix(".")

    @classmethod
    def from_json(cls, event: dict[str, Any]) -> Self:
        status, reason = event["resource_status"], event["resource_status_reason"] or ""
        reason = "" if reason == "state changed" else reason
        return cls(event["event_time"], event["address"], event["resource_name"], status, reason)


class EventLog(Struct):
    """A line for each event, for a file or a CI job."""

    name: str
    _noted: dict[str, str] = field(default_factory=dict)

    def events(self, events: list[ProgressEvent]) -> None:
        tell(*map(self._line, events))

    def _line(self, event: ProgressEvent) -> str:
        subject, reason = plain(event.address or self.name), plain(event.reason)
        return f"{plain(event.time)}  {subject}  {text.status(event.status)}  {reason}".rstrip()

    def first_cause(self, cause: Diagnostic) -> None:
        tell("", *text.diagnostic(cause), "")

    def notes(self, notes: dict[str, str]) -> None:
        new = {address: note for address, note in notes.items() if self._noted.get(address) != note}
        self._noted = notes
        for line in note_lines(new):
            tell(line)


def note_lines(notes: dict[str, str]) -> list[str]:
    """The members of a group tend to have the same note, and then share a line."""
    addresses: dict[str, list[str]] = {}
    for address, note in notes.items():
        addresses.setdefault(note, []).append(address)
    return [plain(f"{listed(alike, 3)}  {note}") for note, alike in addresses.items()]
