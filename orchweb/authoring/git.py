"""Asks git about a working tree. Nothing here writes to the tree or to its repository."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE")
"""With these, git would take whichever folder it is run in for the top of the tree."""


class GitError(Exception):
    """The text says what git refused, or that it cannot be run."""


def run(folder: Path, *words: str) -> bytes:
    variables = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    line = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(line, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}.") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git says: {complaint}")
    return done.stdout


def ask(folder: Path, *words: str) -> list[str]:
    """What git prints, split at the NUL characters that `-z` asks for."""
    return [os.fsdecode(part) for part in run(folder, *words).split(b"\0") if part]


def top_of(folder: Path) -> Path | None:
    """The top of the working tree that holds `folder`."""
    return next((above for above in (folder, *folder.parents) if os.path.lexists(above / ".git")), None)


def ignored_in(folder: Path) -> set[Path]:
    """A folder stands for all that it holds."""
    words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {folder / name for name in ask(folder, *words)}


def staged_deletions(top: Path) -> list[Path]:
    words = ("diff", "-z", "--cached", "--name-only", "--no-renames", "--no-relative", "--diff-filter=D")
    return [top / name for name in ask(top, *words)]


def is_ignored(folder: Path) -> bool:
    with suppress(GitError):
        return bool(run(folder, "check-ignore", "."))
    return False
