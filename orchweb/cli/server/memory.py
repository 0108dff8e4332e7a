"""Frees what finished work leaves behind.

A stack's state is full of cycles. Python looks for those only as it allocates, so an idle server never would,
and a busy one would look at its oldest objects only after dozens of large stacks.
"""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

PAUSE_SECONDS = 1
IDLE_SECONDS = 0.03
"""A process that has used less of the processor in one pause is idle."""
WORK_SECONDS = 1
"""How much of the processor it has used since the last collection, for another to be worth while."""
GROWTH = 1.5
"""A busy process collects once it holds this many times what the last collection left."""
_M_ARENA_MAX = -8


def collect_when_idle() -> None:
    """Call this before any other thread starts."""
    with suppress(AttributeError):  # In glibc, each thread would keep a heap that no other can use or trim.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    gc.set_threshold(1_000_000)  # Python's own passes find little but work in hand, and so are a last resort.
    threading.Thread(target=collect_after_work, args=[_readings()], name="collector", daemon=True).start()


def collect_after_work(processor_times: Iterable[float]) -> None:
    worked, left = 0.0, sys.getallocatedblocks()
    for before, after in pairwise(processor_times):
        worked += after - before
        if after - before < IDLE_SECONDS and worked >= WORK_SECONDS:
            _give_back()
            worked, left = 0, sys.getallocatedblocks()
        elif sys.getallocatedblocks() > GROWTH * left:
            gc.collect()
            left = sys.getallocatedblocks()


def _give_back() -> None:
    gc.collect()
    # Python's cache of attributes holds on to names, each of which can pin a megabyte that is otherwise free.
    getattr(sys, "_clear_internal_caches" if sys.version_info >= (3, 13) else "_clear_type_cache")()
    with suppress(AttributeError):  # Only glibc has this. It would keep the gaps in its heap.
        ctypes.CDLL(None).malloc_trim(0)


def _readings() -> Iterator[float]:
    while True:
        yield time.process_time()
        time.sleep(PAUSE_SECONDS)
