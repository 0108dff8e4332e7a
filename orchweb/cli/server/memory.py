"""Frees what finished work leaves behind.

A stack's state is full of cycles. Python looks for those only as it allocates, so an idle server never would.
"""

import ctypes
import gc
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

PAUSE_SECONDS = 3
IDLE_SECONDS = 0.1
"""A process that has used less of the processor in one pause is idle."""
WORK_SECONDS = 1
"""How much of the processor it has used since the last collection, for another to be worth while."""


def collect_when_idle() -> None:
    threading.Thread(target=collect_after_work, args=[_readings()], name="collector", daemon=True).start()


def collect_after_work(processor_times: Iterable[float]) -> None:
    worked = 0.0
    for before, after in pairwise(processor_times):
        worked += after - before
        if after - before < IDLE_SECONDS and worked >= WORK_SECONDS:
            gc.collect()
            with suppress(AttributeError):  # Only glibc has this. It would keep what each thread once needed.
                ctypes.CDLL(None).malloc_trim(0)
            worked = 0


def _readings() -> Iterator[float]:
    while True:
        yield time.process_time()
        time.sleep(PAUSE_SECONDS)
