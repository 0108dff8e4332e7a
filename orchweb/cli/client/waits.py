"""What is known of the deployments that an operation is waiting for."""

import time
from typing import Any

from msgspec import Struct, field

from orchweb.cli.client.api import StackClient

ASK_SECONDS = 2
BOOT_SECONDS = 120
"""A server may need this long to ask for its deployments, so until then its silence is no news."""


class WaitNotes(Struct):
    stack: StackClient
    _asked_at: float = field(default_factory=time.monotonic)
    _first_seen: dict[str, float] = field(default_factory=dict)

    def due(self) -> dict[str, str] | None:
        """The notes that are worth showing, by address. None if it is too soon to ask again."""
        if (now := time.monotonic()) < self._asked_at + ASK_SECONDS:
            return None
        waits: list[dict[str, Any]] = [wait for wait in self.stack.waits() if wait["note"]]
        self._asked_at = time.monotonic()
        self._first_seen = {wait["address"]: self._first_seen.get(wait["address"], now) for wait in waits}
        return {
            wait["address"]: wait["note"]
            for wait in waits
            if wait["hopeless"] or now >= self._first_seen[wait["address"]] + BOOT_SECONDS
        }
