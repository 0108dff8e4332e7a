"""Asks git about a working tree. Nothing here writes to the tree or to its repository."""

import os
import subprocess
from pathlib import Path

_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE")
"""With these, git would take whichever folder it is run in for the top of the tree."""


class GitError(Exception):
    """The text says what git refused, or that it cannot be run."""


def start(folder: Path, *words: str) -> "subprocess.Popen[bytes]":
    variables = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    line = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(line, cwd=folder, env=variables, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise GitError(f"Cannot run git: {error.strerror}.") from error


def ask(folder: Path, *words: str) -> list[str]:
    """What git prints, split at the NUL characters that `-z` asks for."""
    with start(folder, *words) as process:
        answer, complaint = process.communicate()
    if process.returncode:
        raise GitError(complaint.decode(errors="replace").partition("\n")[0].removeprefix("fatal: "))
    return [os.fsdecode(part) for part in answer.split(b"\0") if part]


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
    with start(folder, "check-ignore", "--quiet", ".") as process:
        process.communicate()
    return process.returncode == 0
