"""What this process's tasks share: how many are at work, and whether the process is about to end."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Activity:
    def __init__(self) -> None:
        self.ending = threading.Event()
        self.busy = 0
        """How many of the worker's threads are taken."""
        self._under_way = 0
        self._changed = threading.Condition()

    @contextmanager
    def working(self, *, on_own_thread: bool = False) -> Iterator[None]:
        """Work that a worker waits for before it stops."""
        self._count(+1, on_own_thread)
        try:
            yield
        finally:
            self._count(-1, on_own_thread)

    def _count(self, change: int, on_own_thread: bool) -> None:
        with self._changed:
            self._under_way += change
            self.busy += 0 if on_own_thread else change
            self._changed.notify_all()

    def wait_until_idle(self, seconds: float) -> bool:
        """Return whether all work has ended."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._under_way, seconds)


activity = Activity()
