"""A small scheduler for the coroutines of one run.

It is not asyncio, because a run has to know two things that asyncio does not tell: when nothing can
move, which is the moment to commit, and when nothing will move for a while, which is the moment to
give the worker back. Coroutines are then simply dropped. The next task starts them again from the top,
and they skip what the stored state shows to be done.
"""

import heapq
import time
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Generator, Hashable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from itertools import count
from queue import Empty, SimpleQueue
from types import coroutine
from typing import Any, TypeVar

from msgspec import Struct

from orchweb.resources.resource import now

T = TypeVar("T")
Job = Coroutine[Any, Any, bool]

GATHER_SECONDS = 0.02
"""How long a call that has returned waits for the others in flight, so that one commit serves many."""


class _Task(Struct, eq=False):
    job: Job
    ended: Callable[[bool], None]


@coroutine
def _suspend(register: Callable[[_Task], None]) -> Generator[Any, None, None]:
    yield register


class Scheduler:
    def __init__(self, max_calls: int) -> None:
        self._tasks: set[_Task] = set()
        self._ready: deque[_Task] = deque()
        self._asleep: dict[_Task, tuple[int, Hashable]] = {}
        self._listeners: dict[Hashable, set[_Task]] = {}
        self._timers: list[tuple[datetime, int, _Task]] = []
        self._tickets = count()
        self._unsent: list[tuple[_Task, Callable[[], object]]] = []
        self._in_flight = 0
        self._returned: SimpleQueue[_Task] = SimpleQueue()
        self._pool = ThreadPoolExecutor(max_calls, thread_name_prefix="cloud") if max_calls else None

    # For coroutines

    def spawn(self, job: Job, ended: Callable[[bool], None]) -> None:
        task = _Task(job, ended)
        self._tasks.add(task)
        self._ready.append(task)

    async def sleep(self, until: datetime, key: Hashable = None) -> None:
        """Returns at `until`, or sooner if `key` or everyone is woken."""

        def register(task: _Task) -> None:
            self._asleep[task] = (ticket := next(self._tickets)), key
            self._listeners.setdefault(key, set()).add(task)
            heapq.heappush(self._timers, (until, ticket, task))

        await _suspend(register)

    async def call(self, function: Callable[[], T]) -> T:
        """Run `function` in a thread, once all that has changed so far is committed."""
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(function())
            except Exception as error:
                outcome.set_exception(error)

        await _suspend(lambda task: self._unsent.append((task, work)))
        return outcome.result()

    async def walk(self, dependencies: Mapping[T, Iterable[T]], job: Callable[[T], Job]) -> bool:
        """Run `job` on each key of `dependencies`, once it has succeeded on those that the key needs."""
        unmet = {
            item: {other for other in others if other in dependencies}
            for item, others in dependencies.items()
        }
        followers = invert(unmet)
        running, succeeded = 0, 0
        walker: _Task

        def start(item: T) -> None:
            nonlocal running
            running += 1
            self.spawn(job(item), lambda ok: ended(item, ok))

        def ended(item: T, ok: bool) -> None:
            nonlocal running, succeeded
            running, succeeded = running - 1, succeeded + ok
            for follower in followers[item] if ok else ():
                unmet[follower].discard(item)
                if not unmet[follower]:
                    start(follower)
            if not running:
                self._ready.append(walker)

        def register(task: _Task) -> None:
            nonlocal walker
            walker = task

        for item in [item for item, others in unmet.items() if not others]:
            start(item)
        if running:
            await _suspend(register)
        return succeeded == len(dependencies)

    # For the driver

    def wake(self, key: Hashable) -> None:
        for task in list(self._listeners.get(key, ())):
            self._wake(task)

    def wake_all(self) -> None:
        for task in list(self._asleep):
            self._wake(task)

    def _wake(self, task: _Task) -> None:
        _, key = self._asleep.pop(task)
        self._listeners[key].discard(task)
        self._ready.append(task)

    def advance(self, seconds: float) -> None:
        """Run whatever can move, for about `seconds` at most."""
        end = time.monotonic() + seconds
        while (timer := self.next_timer) and timer <= now():
            self._wake(self._timers[0][2])
        while self._ready and time.monotonic() < end:
            task = self._ready.popleft()
            try:
                task.job.send(None)(task)
            except StopIteration as stop:
                self._tasks.remove(task)
                task.ended(stop.value)

    def send_calls(self) -> None:
        """With no threads the calls are made here, and only once nothing else can move."""
        if not self._pool and self._ready:
            return
        for task, work in self._unsent:
            if self._pool:
                self._pool.submit(self._run_call, task, work)
                self._in_flight += 1
            else:
                work()
                self._ready.append(task)
        self._unsent.clear()

    def _run_call(self, task: _Task, work: Callable[[], object]) -> None:
        try:
            work()
        finally:
            self._returned.put(task)

    def await_calls(self, seconds: float) -> None:
        """Block until calls return or `seconds` pass."""
        if not self._in_flight:
            time.sleep(seconds)
        end = time.monotonic() + seconds
        with suppress(Empty):
            while self._in_flight:
                self._ready.appendleft(self._returned.get(timeout=max(end - time.monotonic(), 0)))
                self._in_flight -= 1
                end = min(end, time.monotonic() + GATHER_SECONDS)

    @property
    def next_timer(self) -> datetime | None:
        while self._timers and self._asleep.get(self._timers[0][2], (None,))[0] != self._timers[0][1]:
            heapq.heappop(self._timers)
        return self._timers[0][0] if self._timers else None

    @property
    def is_ready(self) -> bool:
        return bool(self._ready)

    @property
    def is_calling(self) -> bool:
        return bool(self._in_flight)

    @property
    def is_listening(self) -> bool:
        return any(tasks for key, tasks in self._listeners.items() if key is not None)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        for task in self._tasks:
            task.job.close()


def invert(dependencies: Mapping[T, Collection[T]]) -> dict[T, list[T]]:
    """For each key, the keys that need it."""
    followers: dict[T, list[T]] = {item: [] for item in dependencies}
    for item, others in dependencies.items():
        for other in others:
            if other in followers:
                followers[other].append(item)
    return followers
