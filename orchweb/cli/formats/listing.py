"""Tables in plain text, such as the list of stacks."""

from collections.abc import Iterable, Iterator
from typing import Any

from click import style, unstyle

from orchweb.cli.formats.text import status
from orchweb.cli.terminal import plain

_HEADINGS = ("NAME", "STATUS", "CLOUD", "CHANGED", "TAGS")


def stack_table(stacks: list[dict[str, Any]]) -> Iterator[str]:
    return columns(_HEADINGS, map(_row, stacks))


def columns(headings: Iterable[str], body: Iterable[list[str]]) -> Iterator[str]:
    rows = [[style(heading, bold=True) for heading in headings], *body]
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - len(unstyle(cell))) for cell, width in zip(row, widths, strict=True))
        yield "   ".join(cells).rstrip()


def _row(stack: dict[str, Any]) -> list[str]:
    return [
        plain(stack["stack_name"]),
        status(stack["stack_status"]),
        plain(stack["cloud"]),
        plain(stack["updated_time"] or stack["creation_time"]),
        plain(", ".join(stack["tags"] or ())),
    ]
