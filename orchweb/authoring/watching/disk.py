"""The files under an editor, and which of them have changed."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from orchweb.authoring.disk import LocalFiles, path_of, real_path_of
from orchweb.authoring.project import LocalProject
from orchweb.hot.bundle import is_remote
from orchweb.hot.collect import SUFFIXES
from orchweb.hot.limits import Limits

_Stamp = tuple[int, int, int] | None


class WatchedDisk(LocalFiles):
    """Fetches no URL, since a half-typed one may lead anywhere. It can tell what has changed."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._stamps: dict[Path, _Stamp] = {}
        self._listings: dict[Path, set[str]] = {}
        self.real_path = cache(real_path_of)

    def find(self, name: str, folder: Path) -> bytes | None:
        """Unsaved text counts under every name that links give to its file."""
        if is_remote(name):
            return None
        with suppress(ValueError):
            self.watch(path_of(name, folder), folder)
        real_path = self.real_path(name, folder)
        twins = (str(path) for path in self.unsaved if self.real_path(str(path), folder) == real_path)
        return super().find(next(twins, name), folder)

    def enter(self, folder: Path) -> None:
        self.watch(folder, folder)

    def watch(self, path: Path, top: Path) -> None:
        """With the folders that hold it."""
        while path not in self._stamps:
            self._stamps[path] = _stamp(path)
            if path.is_dir():
                self._listings[path] = listing_of(path)
            path = path.parent if path.parent.is_relative_to(top) else path

    def changes(self) -> list[Path]:
        """Each is told once. A folder has changed if it may have gained or lost a template."""
        now = {path: _stamp(path) for path in list(self._stamps)}
        touched = [path for path, stamp in now.items() if stamp != self._stamps[path]]
        self._stamps.update(now)
        listings = {path: listing_of(path) for path in touched if path in self._listings}
        changed = [path for path in touched if path not in listings or listings[path] != self._listings[path]]
        self._listings.update(listings)
        return changed


def _stamp(path: Path) -> _Stamp:
    with suppress(OSError, ValueError):
        found = path.stat()
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size
    return None


def listing_of(folder: Path) -> set[str]:
    """Without the files that editors make as they save."""
    with suppress(OSError):
        return {entry.name for entry in os.scandir(folder) if entry.name.endswith(SUFFIXES) or entry.is_dir()}
    return set()


class LoneFolder(LocalProject):
    """For a file that lies in a folder such as the home folder, all of which is too much to search."""

    def candidates(self) -> list[str]:
        beside = {*listing_of(self.folder), *map(self.name, self.disk.unsaved)}
        return sorted(name for name in beside if not self.path(name).is_dir())
