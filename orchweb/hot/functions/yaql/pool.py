"""The child processes that run yaql. Each serves one thread at a time."""

import atexit
import json
import os
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchweb.hot.limits import Limits

MAX_IDLE = 4


class _Worker:
    def __init__(self) -> None:
        import subprocess  # slow to import, and most templates have no query

        self.process = subprocess.Popen(
            [sys.executable, "-W", "ignore", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A fixed hash seed keeps the order of a set, and so a resource's properties, from run to run.
            env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONSAFEPATH": ""},
            start_new_session=True,  # Ctrl-C is for the parent, whose exit closes the pipe.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # The same, on Windows.
        )

    def exchange(self, request: bytes) -> bytes:
        """The worker's answer, which is empty if it has ended."""
        assert self.process.stdin
        assert self.process.stdout
        with suppress(OSError):  # Windows has an error of its own for a broken pipe.
            self.process.stdin.write(request + b"\n")
            self.process.stdin.flush()
        return self.process.stdout.readline()

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


_idle: deque[_Worker] = deque()


def ask(expression: str, data: str, limits: Limits) -> dict[str, Any]:
    """Put a query to a worker, with its `data` as JSON. `worker.py` describes requests and answers."""
    request = {"expression": expression, "seconds": limits.yaql_seconds, "bytes": limits.value_bytes}
    line = f"{json.dumps(request)}\n{data}".encode()
    worker, started, answer = _take(), time.monotonic(), b""
    try:
        answer = worker.exchange(line)
    finally:
        if answer.endswith(b"\n") and len(_idle) < MAX_IDLE:
            _idle.append(worker)
        else:
            worker.close()
    if answer.endswith(b"\n"):
        return dict(json.loads(answer))
    if time.monotonic() - started >= limits.yaql_seconds:
        return {"limit": "yaql_seconds"}
    return {"crash": f"its process ended with status {worker.process.returncode}"}


def start_early() -> None:
    if not _idle:
        _idle.append(_Worker())


def _take() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.close()
        return worker
    return _Worker()


@atexit.register
def _close_all() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
