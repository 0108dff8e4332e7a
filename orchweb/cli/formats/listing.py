"""Tables in plain text, such as the list of stacks."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from click import style, unstyle

from orchweb.cli.formats.text import status
from orchweb.cli.terminal import plain
from orchweb.hot.diagnostics.spelling import interval, listed

_DRIFTED = style("drifted", fg="yellow", bold=True)


def stack_table(stacks: list[dict[str, Any]]) -> Iterator[str]:
    return columns(("NAME", "STATUS", "CLOUD", "CHANGED", "TAGS"), map(_stack_row, stacks))


def check_table(schedule: dict[str, Any]) -> Iterator[str]:
    if schedule["stacks"]:
        yield from (
            *columns(("NAME", "FOUND", "CHECKED", "PROBLEM"), map(_check_row, schedule["stacks"])),
            "",
        )
    minutes = schedule["minutes"]
    yield f"Each stack is checked every {interval(minutes)}." if minutes else "No checks are scheduled."


def cloud_table(clouds: list[dict[str, Any]]) -> Iterator[str]:
    yield from columns(
        ("NAME", "DEFAULT", "STACKS", "IN HEAT", "REGION", "KEYSTONE"), map(_cloud_row, clouds)
    )
    for cloud in clouds:
        if problem := (cloud.get("watch") or {}).get("problem"):
            yield plain(f"The Heat of {cloud['name']} cannot be read. {problem}")


def cause_list(causes: list[dict[str, Any]]) -> Iterator[str]:
    for cause in causes:
        yield style(f"{len(cause['stacks'])} stacks: ", bold=True) + plain(cause["message"])
        if cause["said"]:
            yield plain(f"  said: {cause['said']}")
        yield plain(f"  {listed([stack['stack_name'] for stack in cause['stacks']])}")


def finding_table(findings: list[dict[str, Any]]) -> Iterator[str]:
    results = {True: "ok", False: style("FAILED", fg="red")}
    rows = ([finding["service"], results[finding["ok"]], plain(finding["detail"])] for finding in findings)
    return columns(("SERVICE", "RESULT", "DETAIL"), rows)


def columns(headings: Iterable[str], body: Iterable[list[str]]) -> Iterator[str]:
    rows = [[style(heading, bold=True) for heading in headings], *body]
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - len(unstyle(cell))) for cell, width in zip(row, widths, strict=True))
        yield "   ".join(cells).rstrip()


def _stack_row(stack: dict[str, Any]) -> list[str]:
    where = f"Heat at {urlsplit(origin).netloc}" if (origin := stack.get("origin")) else stack["cloud"]
    cells = [where, stack["updated_time"] or stack["creation_time"], ", ".join(stack["tags"] or ())]
    state = status(stack["stack_status"]) + (f", {_DRIFTED}" if stack.get("drifted") else "")
    return [plain(stack["stack_name"]), state, *map(plain, cells)]


def _check_row(stack: dict[str, Any]) -> list[str]:
    is_clean = stack["checked_time"] and not (stack["drifted"] or stack["failure"])
    found = _DRIFTED if stack["drifted"] else "no drift" if is_clean else "not known"
    return [
        plain(stack["stack_name"]),
        found,
        stack["checked_time"] or "not yet",
        plain(stack["failure"] or ""),
    ]


def _cloud_row(cloud: dict[str, Any]) -> list[str]:
    default = "yes" if cloud["default"] else ""
    watch = cloud.get("watch") or {}
    in_heat = "unreadable" if watch.get("problem") else watch["stacks"] if watch.get("listed_at") else ""
    cells = [cloud["name"], default, cloud["stacks"], in_heat, cloud["region"], cloud["auth_url"]]
    return list(map(plain, cells))
