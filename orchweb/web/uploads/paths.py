"""The paths of attached files, which start with the name of the folder that was attached."""

import posixpath
import unicodedata
from collections.abc import Container
from itertools import count

LONGEST = 1_024


def normalised(path: str) -> str:
    """A path is only ever a key, but one that is not normal could never be referred to.

    macOS writes an accent apart from its letter.
    """
    return posixpath.normpath(f"/{unicodedata.normalize('NFC', path)}").lstrip("/")[:LONGEST] or "unnamed"


def name_from(root: str, path: str) -> str:
    """The name by which the template at `root` refers to the attached file at `path`."""
    return posixpath.relpath(f"/{path}", f"/{posixpath.dirname(root)}")


def path_from(root: str, name: str) -> str:
    """The reverse of `name_from`. No upload tells what lies above it, so `..` stops at the top."""
    if name.startswith("/"):
        return name
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(root), name)).lstrip("/")


def top_of(path: str) -> str:
    """The folder, with its slash, or the loose file that a path starts with."""
    return "".join(path.partition("/")[:2])


def is_within(path: str, place: str) -> bool:
    """A `place` is a file's path, or a folder's with its slash."""
    return path.startswith(place) if place.endswith("/") else path == place


def free_place(name: str, paths: Container[str]) -> str:
    """`name`, or else that with a number. `paths` holds the loose files and the folders at the top."""
    stem, ending = (name[:-1], "/") if name.endswith("/") else posixpath.splitext(name)
    names = (name if number == 1 else f"{stem}-{number}{ending}" for number in count(1))
    return next(name for name in names if name not in paths)
