"""Counts the steps that some work takes, to tell how they grow with it. A time would vary with the load."""

import sys
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import orchweb

_SOURCE = str(Path(orchweb.__file__).parent)


@contextmanager
def counted_calls():
    """The calls of each function of ours, here and in the threads that start meanwhile."""
    calls, lock = Counter(), threading.Lock()

    def note(frame, event, argument):
        if frame.f_code.co_filename.startswith(_SOURCE):
            with lock:
                calls[frame.f_code.co_qualname] += 1

    before = sys.gettrace(), threading.gettrace()
    sys.settrace(note)
    threading.settrace(note)
    try:
        yield calls
    finally:
        sys.settrace(before[0])
        threading.settrace(before[1])


def outgrowing(work, size=8):
    """The functions that four times the `work` calls over eight times as often. With squares, it is 16."""
    counts = []
    for count in (size, 4 * size):
        with counted_calls() as calls:
            work(count)
        counts.append(calls)
    small, large = counts
    assert large.total() > 2 * small.total()
    return {
        name: (small[name], calls) for name, calls in large.items() if calls > 8 * max(small[name], 2 * size)
    }
