"""A difference as a patch for the repository that the stack's files came from."""

import posixpath
import re
from base64 import b64decode
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from orchweb.hot.collect import as_payload
from orchweb.web.editing.differences import CONTEXT, Difference, Hunk

_FILE_URL = "file://"
_EMPTY_BLOB = "e69de29"
_NO_NEWLINE = "\n\\ No newline at end of file\n"


class PatchError(Exception):
    """The text is for the person who asked."""


class Patch:
    """What `git apply` cannot do, such as setting a parameter, is described in a comment at the top."""

    def __init__(self, difference: Difference) -> None:
        self._difference = Difference(difference.old, difference.new)
        self.by_hand = [name for name in difference.names if not self._is_original(name)]
        self.names = [name for name in difference.names if name not in self.by_hand]
        self.is_empty = not self._difference

    def _is_original(self, name: str) -> bool:
        old, new = self._difference.old, self._difference.new
        if old.is_flattened(name) or new.is_flattened(name):
            return False
        if any(_is_encoded(version.files.get(name, "")) for version in (old, new)):
            return False
        if new.blueprint.relative:
            return "://" not in name and not name.startswith("/")
        # Heat's clients rewrite every template and environment, and send other files as they are.
        if any(name in version.files and version.is_parsed(name) for version in (old, new)):
            return False
        return name.startswith(f"{_FILE_URL}/") or not ("://" in name or name.startswith("/"))

    @cached_property
    def _clients_folder(self) -> str:
        """The folder that holds all the files which Heat's client named by URL."""
        names = self._difference.old.files | self._difference.new.files
        paths = [_from_url(name) for name in names if name.startswith(f"{_FILE_URL}/")]
        return posixpath.commonpath(map(posixpath.dirname, paths)) if paths else ""

    @property
    def leaves_folder(self) -> bool:
        """git refuses a path that leads out of the folder in which it is run."""
        return any(name.startswith("../") for name in self.names)

    @cached_property
    def removed_empty_files(self) -> list[str]:
        """Only a `diff --git` line removes one, and git takes its path from the top of the repository."""
        old, new = self._difference.old.files, self._difference.new.files
        return [name for name in self.names if name not in new and not old[name]]

    @property
    def needs_folder(self) -> bool:
        return self.leaves_folder or bool(self.removed_empty_files)

    @cached_property
    def _hunks(self) -> dict[str, tuple[list[Hunk], bool]]:
        """The hunks of each file, and whether they hold a secret. Less context may keep one out."""
        found = {}
        for name in self.names:
            for context in range(CONTEXT, 0, -1):
                true = self._difference.hunks_of(name, revealed=True, context=context)
                secret = true != self._difference.hunks_of(name, revealed=False, context=context)
                found[name] = true, secret
                if not secret:
                    break
        return found

    @property
    def holds_secrets(self) -> bool:
        return any(secret for _, secret in self._hunks.values())

    def write(self, title: str, folder: str = "") -> str:
        """`folder` is that of the root template, from the top of the repository."""
        folder = folder.strip().replace("\\", "/")
        folder = folder and (folder.strip("/") or ".")
        if self.removed_empty_files and not folder:
            raise PatchError(
                f"{self.removed_empty_files[0]} is empty, and git removes that only by its whole path. "
                "Give the root template's folder, from the top of the repository, or a dot for the top."
            )
        notes = "".join(self._notes(title, folder))
        text = [f"# {line}".rstrip() + "\n" for line in notes.splitlines()]
        for name in sorted(self.names, key=self.removed_empty_files.__contains__):
            text += self._file(name, self._path(name, folder))
        return "".join(text)

    def _path(self, name: str, folder: str) -> str:
        if name.startswith(_FILE_URL):
            name = posixpath.relpath(_from_url(name), self._clients_folder)
        if (path := posixpath.normpath(posixpath.join(folder, name))).startswith("../"):
            raise PatchError(
                f"{path} would lie outside the repository. "
                "Give the whole path of the root template's folder, from the top of the repository."
            )
        return path

    def _notes(self, title: str, folder: str) -> Iterator[str]:
        where = self._clients_folder or "the root template's folder"
        yield f"{title}\nRun `git apply` in {'the top folder of the repository' if folder else where}.\n"
        for change in (*self._difference.settings, *self._difference.parameters):
            yield f"\nNot in any file: {change.name} is now {change.new or 'not set'}\n"
        for name in self.by_hand:
            yield f"\nThe stack does not have the original of {name}. Make this change by hand:\n"
            for hunk in self._difference.hunks_of(name, revealed=False):
                yield from _hunk(hunk)

    def _file(self, name: str, path: str) -> Iterator[str]:
        was, remains = name in self._difference.old.files, name in self._difference.new.files
        before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
        if not (found := self._hunks[name][0]) and not remains:
            yield f"diff --git {before} {after}\ndeleted file mode 100644\nindex {_EMPTY_BLOB}..0000000\n"
            return
        # With no `diff --git` line, git takes paths from where it is run. With one, it takes them from the
        # top of the repository, and passes over those outside the folder without a word.
        yield f"--- {before if was else '/dev/null'}\n+++ {after if remains else '/dev/null'}\n"
        if not found:  # A hunk needs a line, so an empty file is made with one, and then emptied.
            yield f"@@ -0,0 +1 @@\n+empty\n--- {before}\n+++ {after}\n@@ -1 +0,0 @@\n-empty\n"
        for hunk in found:
            yield from _hunk(hunk)


def _is_encoded(text: str) -> bool:
    """Whether a text is the Base64 of a binary file. A word can be Base64 too, but hardly of a NUL."""
    try:
        content = b64decode(text, validate=True)
    except ValueError:
        return False
    return b"\0" in content and as_payload(content) == text


def _from_url(name: str) -> str:
    return unquote(name.removeprefix(_FILE_URL))


def _hunk(hunk: Hunk) -> Iterator[str]:
    old, new = (sum(line.sign != absent_sign for line in hunk) for absent_sign in "+-")
    yield f"@@ -{hunk[0].old + bool(old)},{old} +{hunk[0].new + bool(new)},{new} @@\n"
    for line in hunk:
        yield line.sign + line.text + ("" if line.text.endswith("\n") else _NO_NEWLINE)


def _quoted(path: str) -> str:
    if re.fullmatch(r"[\w./+-]+", path, re.ASCII):
        return path
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], path.encode())
    return f'"{escaped.decode()}"'
