"""Locks that hold across threads and processes, and that a crash releases."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold a lock, and yield whether we got it. The file exists only while the lock is in use."""
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    while True:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                break
            if os.fstat(file.fileno()).st_nlink == 0:
                continue  # The last holder removed this file, so a newcomer would lock another.
            try:
                yield True
            finally:
                path.unlink(missing_ok=True)
            return
    yield False
