"""What this process's tasks share: how many are at work, and whether the process is about to end."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Activity:
    def __init__(self) -> None:
        self.ending = threading.Event()
        self.busy = 0
        self._changed = threading.Condition()

    @contextmanager
    def working(self) -> Iterator[None]:
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._changed:
            self.busy += change
            self._changed.notify_all()

    def wait_until_idle(self, seconds: float) -> bool:
        """Return whether every task has ended."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.busy, seconds)


activity = Activity()
