"""Writing to people. Text from a template, a script or a server goes through `plain` first."""

import io
import os
import re
import sys
from collections.abc import Iterable

import click

_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""What moves the cursor, starts a control sequence, reorders a line, or cannot be encoded."""
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def plain(text: object) -> str:
    """One line that shows what `text` holds, and does nothing to a terminal."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def plain_lines(text: str) -> list[str]:
    """The same for a program's output, which loses its colours."""
    return [plain(line.expandtabs()) for line in re.split(r"\r*\n|\r", _COLOUR.sub("", text).rstrip())]


def show(lines: Iterable[str], *, err: bool = False) -> None:
    """In one write, since each is flushed."""
    if shown := list(map(_as_no_command, lines)):
        click.echo("\n".join(shown), err=err, color=False if os.environ.get("NO_COLOR") else None)


def _as_no_command(line: str) -> str:
    """GitHub would take a line that starts with two colons for a workflow command."""
    return f"\\{line.lstrip()}" if click.unstyle(line).lstrip().startswith("::") else line


def write_utf8() -> None:
    """For a report that goes to a service, which reads UTF-8 whatever the locale or code page is here."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def tell(*lines: str) -> None:
    """Say something on standard error, which leaves standard output to the report."""
    show(lines, err=True)


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
