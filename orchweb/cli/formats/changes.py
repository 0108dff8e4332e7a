"""What a deploy would do, as text. A change is the JSON of an `engine.preview.PlannedChange`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from click import style

from orchweb.cli.formats.text import literal
from orchweb.cli.terminal import plain

Change = dict[str, Any]

VALUE_CHARACTERS = 100
_SIGNS = {"add": ("+", "green"), "update": ("~", "yellow"), "replace": ("!", "red"), "delete": ("-", "red")}


def destructive(changes: Iterable[Change]) -> list[Change]:
    return [change for change in changes if change["change"] in ("replace", "delete")]


def plan(changes: list[Change]) -> Iterator[str]:
    for change in changes:
        if change["change"] in _SIGNS:
            yield from described(change)
    found = Counter(change["change"] for change in changes)
    tally = ", ".join(f"{found[verdict]} to {verdict}" for verdict in (*_SIGNS, "keep") if found[verdict])
    yield style(f"Dry run: {tally or 'no resources'}. Nothing was changed.", bold=True)


def described(change: Change) -> Iterator[str]:
    verdict = change["change"]
    sign, colour = _SIGNS[verdict]
    remarks = [
        change["because"],
        None if change["certain"] else "perhaps, as it depends on what is known after apply",
        None if change["contents_known"] else "its contents are known after apply",
    ]
    remark = "; ".join(filter(None, remarks))
    label = style(f"{sign} {verdict:7}", fg=colour, bold=True)
    yield f"{label} {plain(change['resource'])}   {plain(change['type'])}" + (
        remark and f"   ({plain(remark)})"
    )
    for one in change["properties"]:
        old = "" if verdict == "add" else f"{_value(one['old'])} -> "
        new = plain(one["new"]) if isinstance(one["new"], str) and not one["known"] else _value(one["new"])
        yield f"{'':12}{plain(one['name'])}: {old}{new}"


def _value(value: object) -> str:
    text = literal(value)
    return text if len(text) <= VALUE_CHARACTERS else f"{text[:VALUE_CHARACTERS]}..."
