"""An author's files, and their names in a bundle. A name has forward slashes on every system."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.bundle import is_remote
from orchweb.hot.diagnostics.extras import Correction
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.limits import Limits


def path_of(name: str, folder: Path) -> Path:
    """`..` is settled without following links, as in the names of a bundle and by Heat's client."""
    if name.startswith("file:/"):
        from urllib.request import url2pathname  # slow to import

        name = url2pathname(urlsplit(name).path)
    return Path(os.path.normpath(folder / name))


def real_path_of(name: str, folder: Path) -> str:
    with suppress(OSError, ValueError):
        if not is_remote(name):
            return os.path.normcase(os.path.realpath(path_of(name, folder)))
    return name


def name_of(path: Path, folder: Path) -> str:
    """Relative to `folder`, unless it is on another drive."""
    with suppress(ValueError):
        path = Path(os.path.relpath(path, folder))
    return path.as_posix()


def rebased(name: str, old: Path, new: Path) -> str:
    """A name that is relative to the folder `old`, as seen from `new`."""
    return name if is_remote(name) else name_of(path_of(name, old), new)


class LocalFiles:
    """Reads each file once, until it is forgotten. The caller may change the `unsaved` texts at any time."""

    def __init__(self, limits: Limits, unsaved: dict[Path, str] | None = None) -> None:
        self.limits, self.unsaved = limits, {} if unsaved is None else unsaved
        self._contents: dict[Path | str, bytes | None] = {}

    def find(self, name: str, folder: Path) -> bytes | None:
        """A file that a template names. Only a regular file is read: a pipe or a device may never end."""
        if is_remote(name):
            from orchweb.engine.blueprint.remote_files import fetch

            if name not in self._contents:
                self._contents[name] = fetch(name, self.limits)
            return self._contents[name]
        with suppress(OSError, ValueError):
            if (path := path_of(name, folder)) in self.unsaved:
                return self.unsaved[path].encode(errors="surrogatepass")
            if path in self._contents or path.is_file():
                return self.read(path)
        return None

    def read(self, path: Path) -> bytes:
        if (content := self._contents.get(path)) is None:
            with path.open("rb") as file:
                content = self._contents[path] = file.read(self.limits.bundle_bytes + 1)
        return content

    def enter(self, folder: Path) -> None:
        """Called before a folder is searched for templates."""

    def forget(self, path: Path | None = None) -> None:
        """Of one file, or of all."""
        if path:
            self._contents.pop(path, None)
        else:
            self._contents.clear()


def with_disk_hint(diagnostic: Diagnostic, folder: Path) -> Diagnostic:
    """Add what only this disk can tell about a missing file. Names are relative to `folder`."""
    name = str(diagnostic.arguments.get("name"))
    if diagnostic.code != codes.MISSING_FILE.name or is_remote(name):
        return diagnostic
    with suppress(OSError, ValueError):
        path = path_of(name, folder)
        if path.exists() and not (path.is_file() and os.access(path, os.R_OK)):
            return replace(diagnostic, hint="It exists, but is not a regular file that you may read.")
        written = name_of(path, path_of(diagnostic.file or "", folder).parent)
        if written != name and path_of(written, folder).is_file():
            hint = f"There is {written}, but a path is relative to the file that it is written in."
            return replace(diagnostic, hint=hint)
        siblings = (sibling.name for sibling in path.parent.iterdir() if sibling != path)
        if near := nearest(path.name, siblings, cutoff=0.85):
            extras = replace(diagnostic.extras, correction=Correction(path.name, near))
            hint = f"Did you mean {name_of(path.parent / near, folder)}?"
            return replace(diagnostic, hint=hint, extras=extras)
    return diagnostic
