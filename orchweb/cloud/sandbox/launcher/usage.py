"""What a whole script uses. With no cgroup to ask, this adds it up from /proc and from the disk."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

LEAST_FILE_BYTES = 4096
"""What an empty file counts for, so that the number of files is bounded too."""

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MEMORY = (b"RssAnon:", b"RssShmem:", b"VmSwap:", b"VmPTE:")


def children(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):  # The process has ended.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                found += map(int, (thread / "children").read_bytes().split())
    return found


def descendants() -> list[int]:
    found = children(os.getpid())
    for pid in found:
        found += children(pid)
    return found


def memory_bytes(pids: Iterable[int]) -> int:
    """Pages that processes share since a fork count for each of them."""
    kibibytes = 0
    for pid in pids:
        with suppress(OSError):
            lines = Path(f"/proc/{pid}/status").read_bytes().split(b"\n")
            kibibytes += sum(int(line.split()[1]) for line in lines if line.startswith(_MEMORY))
    return kibibytes * 1024


def fills_more_than(most: int, disk: int, pids: Iterable[int]) -> bool:
    """Whether the directory `disk` does, with the files that these processes hold open under no name."""
    total, seen = 0, set()
    try:
        for files in (_nameless(pids), _files_under(disk)):
            for file in files:
                is_new = (key := (file.st_dev, file.st_ino)) not in seen
                seen.add(key)
                if (total := total + max(file.st_blocks * 512 * is_new, LEAST_FILE_BYTES)) > most:
                    return True
    except OSError as error:
        if error.errno != errno.EMFILE:
            raise
        return True  # A tree that is too deep to measure could hide anything.
    return False


def _nameless(pids: Iterable[int]) -> Iterator[os.stat_result]:
    for pid in pids:
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    if (file := descriptor.stat()).st_nlink == 0 and stat.S_ISREG(file.st_mode):
                        yield file


def _files_under(top: int) -> Iterator[os.stat_result]:
    """The script is changing the tree meanwhile, so this goes by descriptors and follows no link."""
    levels = [(os.dup(top), ["."])]  # A directory, and those in it that are yet to be read.
    try:
        while levels:
            parent, pending = levels[-1]
            if not pending:
                os.close(levels.pop()[0])
                continue
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                levels.append((directory := _enter(parent, pending.pop()), below := []))
                with os.scandir(directory) as entries:
                    for entry in entries:
                        with suppress(FileNotFoundError):
                            yield (file := entry.stat(follow_symlinks=False))
                            if stat.S_ISDIR(file.st_mode):
                                below.append(entry.name)
    finally:
        for directory, _ in levels:
            os.close(directory)


def _enter(parent: int, name: str) -> int:
    """A script cannot hide files in a directory that it has closed to its owner: this opens it again."""
    try:
        directory = os.open(name, _DIRECTORY, dir_fd=parent)
    except PermissionError:
        handle = os.open(name, os.O_PATH | _DIRECTORY, dir_fd=parent)
        try:
            Path(f"/proc/self/fd/{handle}").chmod(os.fstat(handle).st_mode | stat.S_IRWXU)
        finally:
            os.close(handle)
        return os.open(name, _DIRECTORY, dir_fd=parent)
    if not (mode := os.fstat(directory).st_mode) & stat.S_IXUSR:
        os.fchmod(directory, mode | stat.S_IRWXU)
    return directory
