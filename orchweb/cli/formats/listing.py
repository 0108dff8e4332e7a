"""Tables in plain text, such as the list of stacks."""

from collections.abc import Iterable, Iterator
from typing import Any

from click import style, unstyle

from orchweb.cli.formats.text import status
from orchweb.cli.terminal import plain


def stack_table(stacks: list[dict[str, Any]]) -> Iterator[str]:
    return _columns(("NAME", "STATUS", "CLOUD", "CHANGED", "TAGS"), map(_stack_row, stacks))


def cloud_table(clouds: list[dict[str, Any]]) -> Iterator[str]:
    return _columns(("NAME", "DEFAULT", "STACKS", "REGION", "KEYSTONE"), map(_cloud_row, clouds))


def finding_table(findings: list[dict[str, Any]]) -> Iterator[str]:
    results = {True: "ok", False: style("FAILED", fg="red")}
    rows = ([finding["service"], results[finding["ok"]], plain(finding["detail"])] for finding in findings)
    return _columns(("SERVICE", "RESULT", "DETAIL"), rows)


def _columns(headings: Iterable[str], body: Iterable[list[str]]) -> Iterator[str]:
    rows = [[style(heading, bold=True) for heading in headings], *body]
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - len(unstyle(cell))) for cell, width in zip(row, widths, strict=True))
        yield "   ".join(cells).rstrip()


def _stack_row(stack: dict[str, Any]) -> list[str]:
    cells = [stack["cloud"], stack["updated_time"] or stack["creation_time"], ", ".join(stack["tags"] or ())]
    return [plain(stack["stack_name"]), status(stack["stack_status"]), *map(plain, cells)]


def _cloud_row(cloud: dict[str, Any]) -> list[str]:
    default = "yes" if cloud["default"] else ""
    return list(map(plain, [cloud["name"], default, cloud["stacks"], cloud["region"], cloud["auth_url"]]))
