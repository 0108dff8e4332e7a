"""Removing a directory tree that a script has had its hands on."""

import os
from pathlib import Path

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def remove_tree(path: Path) -> None:
    """Remove a directory, whatever the modes and the depth of its contents, following no link.

    `shutil.rmtree` gives up on unreadable directories and on deep ones. This holds one descriptor
    and climbs by `..`, so nothing else may be changing the tree.
    """
    if not path.is_dir():
        return
    here = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    levels = [[path.name]]  # The directories left at each depth. We are inside the last of each.
    try:
        while levels[0]:
            if pending := levels[-1]:
                os.chmod(pending[-1], 0o700, dir_fd=here)
                here = _move(here, pending[-1])
                levels.append(_remove_files(here))
            else:
                levels.pop()
                here = _move(here, "..")
                os.rmdir(levels[-1].pop(), dir_fd=here)
    finally:
        os.close(here)


def _move(here: int, name: str) -> int:
    there = os.open(name, _DIRECTORY, dir_fd=here)
    os.close(here)
    return there


def _remove_files(directory: int) -> list[str]:
    """Unlink everything in a directory but its subdirectories, and return their names."""
    subdirectories = []
    for entry in list(os.scandir(directory)):
        if entry.is_dir(follow_symlinks=False):
            subdirectories.append(entry.name)
        else:
            os.unlink(entry.name, dir_fd=directory)
    return subdirectories
