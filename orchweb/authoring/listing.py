"""Finds the files below a folder that git does not ignore."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from pathspec import GitIgnoreSpec

from orchweb.authoring import git
from orchweb.hot.collect import as_text


class IgnoreRules(Struct, frozen=True):
    """Patterns as in a `.gitignore` that lies in `folder`."""

    folder: Path
    spec: GitIgnoreSpec

    @classmethod
    def of(cls, folder: Path, lines: Iterable[str]) -> "IgnoreRules":
        """As in git, a pattern that is malformed matches nothing."""
        return cls(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))

    def verdict(self, path: Path, *, is_folder: bool = False) -> bool | None:
        """Whether `path` is left out. None if no pattern speaks of it."""
        if not path.is_relative_to(self.folder):
            return None
        return self.spec.check_file(path.relative_to(self.folder).as_posix() + "/" * is_folder).include


def _is_pattern(line: str) -> bool:
    with suppress(ValueError):
        return bool(GitIgnoreSpec.from_lines([line]))
    return False


def files_below(folder: Path, enter: Callable[[Path], None] = lambda folder: None) -> Iterator[Path]:
    """In the order of their names. It enters neither links to folders nor virtual environments."""
    return _walk(folder, _ignored_by_git(folder) if git.top_of(folder) else None, (), enter)


def _ignored_by_git(folder: Path) -> set[Path] | None:
    with suppress(git.GitError):
        return git.ignored_in(folder)
    return None


def _walk(
    folder: Path, ignored: set[Path] | None, rules: Sequence[IgnoreRules], enter: Callable[[Path], None]
) -> Iterator[Path]:
    """Where git does not tell what is `ignored`, as in an unpacked archive, the `.gitignore` files do."""
    enter(folder)
    entries: list[os.DirEntry[str]] = []
    with suppress(OSError):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        if ignored is None and (own := folder / ".gitignore").is_file():
            lines = as_text(own.read_bytes()).removeprefix("\ufeff").splitlines()
            rules = [IgnoreRules.of(folder, lines), *rules]
    for entry in entries:
        path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
        verdicts = (rule.verdict(path, is_folder=is_folder) for rule in rules)
        is_left_out = next((verdict for verdict in verdicts if verdict is not None), False)
        if entry.name == ".git" or is_left_out or path in (ignored or ()):
            continue
        if not is_folder:
            yield path
        elif os.path.lexists(path / ".git"):
            yield from files_below(path, enter)
        elif not os.path.lexists(path / "pyvenv.cfg"):
            yield from _walk(path, ignored, rules, enter)
