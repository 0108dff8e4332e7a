"""An author's files as they were at a git revision. They come from the repository, and not by a checkout."""

import hashlib
import os
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct

from orchweb.authoring import git
from orchweb.authoring.disk import LocalFiles, path_of
from orchweb.hot.bundle import is_remote

MAX_LINKS = 40
LEAST_LIKENESS = 0.5
"""The share of its lines that a renamed file has kept, as for git."""
_LINK, _SUBMODULE = "120000", "160000"


class Commit(Struct, frozen=True, dict=True):
    top: Path
    """Of the working tree."""
    id: str

    @classmethod
    def named(cls, revision: str, folder: Path) -> Self:
        """Of the repository that holds `folder`. Raises `GitError`."""
        if not (top := git.top_of(folder) or git.top_of(folder.resolve())):
            raise git.GitError(f"{folder} is in no git repository.")
        git.run(top, "rev-parse", "--git-dir")
        try:
            found = git.run(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except (git.GitError, ValueError):
            message = f"The repository has no commit {revision}. In a shallow clone, fetch it first."
            raise git.GitError(message) from None
        return cls(top.resolve(), found.decode().strip())

    @cached_property
    def entries(self) -> dict[Path, tuple[str, str]]:
        """The mode and object id of each file, link and submodule."""
        rows = (row.partition("\t") for row in git.ask(self.top, "ls-tree", "-rz", "--full-tree", self.id))
        return {self.top / name: (facts.split()[0], facts.split()[2]) for facts, _, name in rows}

    @cached_property
    def ignored(self) -> set[Path]:
        return git.ignored_in(self.top)

    def blob(self, path: Path, *options: str) -> bytes:
        return git.run(self.top, "cat-file", *options, self.entries[path][1])


class RevisionFiles(LocalFiles):
    """What git does not keep is taken as it is now: URLs, files outside the repository, and ignored files."""

    def __init__(self, commit: Commit, present: LocalFiles) -> None:
        super().__init__(present.limits)
        self.commit, self._present = commit, present
        self.unkept: dict[Path, None] = {}
        """The files that were taken from the disk for that reason."""
        self._submodules: dict[Path, Commit] = {}

    def find(self, name: str, folder: Path) -> bytes | None:
        """Raises `GitError`."""
        if is_remote(name):
            return self._present.find(name, folder)
        if (path := path_of(name, folder)) not in self._contents:
            self._contents[path] = self._as_it_was(path)
        return self._contents[path]

    def former_path(self, path: Path) -> Path | None:
        """Where a file was: in the same place, or else under the name of the likest file that is gone."""
        if self.find(str(path), path) is not None:
            return path
        lines = (self._present.find(str(path), path) or b"").splitlines()

        def likeness(other: Path) -> tuple[float, float]:
            content = SequenceMatcher(None, (self.find(str(other), other) or b"").splitlines(), lines)
            return content.quick_ratio(), SequenceMatcher(None, str(other), str(path)).ratio()

        gone = (old for old in self.commit.entries if old.suffix == path.suffix and not os.path.lexists(old))
        best = max(gone, key=likeness, default=None)
        return best if best and likeness(best)[0] >= LEAST_LIKENESS else None

    def _as_it_was(self, path: Path) -> bytes | None:
        commit, real = self._resolved(path)
        if real is None:
            return None
        now = self._present.find(str(real), real)
        if commit and real in commit.entries:
            if now is not None and _has_id(now, commit.entries[real][1]):
                return now
            # The filters give the line endings that a checkout would have.
            content = commit.blob(real, "--filters", f"--path={real.relative_to(commit.top).as_posix()}")
            return content[: self.limits.bundle_bytes + 1]
        if now is None or (commit and commit.ignored.isdisjoint((real, *real.parents))):
            return None
        self.unkept[path] = None
        return now

    def _resolved(self, path: Path) -> tuple[Commit | None, Path | None]:
        """Follow links as they were. The commit is None outside the repository, and the path in a circle."""
        commit, here, rest, links = None, Path(path.anchor), list(reversed(path.parts[1:])), 0
        while True:
            commit = self.commit if here == self.commit.top else commit
            if not rest:
                return commit, here
            here /= rest.pop()
            mode, target = (commit.entries.get(here, ("", ""))[0] if commit else ""), None
            if commit and mode == _SUBMODULE:
                commit = self._submodule(here, commit.entries[here][1]) if rest else None
            elif commit and mode == _LINK:
                target = os.fsdecode(commit.blob(here, "blob"))
            elif not commit or here in commit.ignored:
                with suppress(OSError, ValueError):
                    target = str(here.resolve()) if here.resolve() != here else None
            if target is not None:
                if (links := links + 1) > MAX_LINKS:
                    return None, None
                target_path = path_of(target, here.parent)
                commit, here, rest = None, Path(target_path.anchor), [*rest, *reversed(target_path.parts[1:])]

    def _submodule(self, folder: Path, commit_id: str) -> Commit:
        if folder not in self._submodules:
            if not os.path.lexists(folder / ".git"):
                raise git.GitError(f"The submodule {folder} is not checked out, so its files are unknown.")
            self._submodules[folder] = Commit.named(commit_id, folder)
        return self._submodules[folder]


def _has_id(content: bytes, object_id: str) -> bool:
    """This spares a call of git for each file that has not changed."""
    algorithm = "sha1" if len(object_id) == 40 else "sha256"
    blob = b"blob %d\0%s" % (len(content), content)
    return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest() == object_id
