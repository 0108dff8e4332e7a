"""What a deploy would do, as text. A change is the JSON of an `engine.plan.model.PlannedChange`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from click import style

from orchweb.cli.formats.text import literal
from orchweb.cli.terminal import plain

Change = dict[str, Any]

VALUE_CHARACTERS = 72
_SIGNS = {"add": ("+", "green"), "update": ("~", "yellow"), "replace": ("!", "red"), "delete": ("-", "red")}


def losses(planned: dict[str, Any]) -> Iterator[str]:
    for change in planned["changes"]:
        if change["destroys"] or change["retained"]:
            yield from described(change)
    yield from _snapshot_data(planned)


def _snapshot_data(planned: dict[str, Any]) -> Iterator[str]:
    label = style("- delete ", fg="red", bold=True)
    for copy in planned.get("snapshot_data", ()):
        yield f"{label} the {plain(copy['kind'])} {plain(copy['id'])}   (of one of the stack's snapshots)"


def plan(planned: dict[str, Any]) -> Iterator[str]:
    changes = planned["changes"]
    for change in changes:
        if change["change"] in _SIGNS:
            yield from described(change)
    yield from _snapshot_data(planned)
    counts = Counter(change["change"] for change in changes)
    tally = ", ".join(f"{counts[action]} to {action}" for action in (*_SIGNS, "keep") if counts[action])
    yield style(f"Dry run: {tally or 'no resources'}. Nothing was changed.", bold=True)


def described(change: Change) -> Iterator[str]:
    action = change["change"]
    sign, colour = _SIGNS[action]
    remarks = [
        change["because"],
        None if change["certain"] else "perhaps, as it depends on what is known after apply",
        None if change["contents_known"] else "its contents are known after apply",
        change["retained"] and ": ".join(filter(None, ("left in place", change["physical_id"]))),
        change["holds_data"] and change["destroys"] and "ITS DATA IS LOST",
        change["irreversible"] and "a rollback cannot take that back",
        change["runs_script"] and "runs its script" + (", and again in a rollback" * (action == "update")),
    ]
    remark = "; ".join(filter(None, remarks))
    label, note = style(f"{sign} {action:7}", fg=colour, bold=True), remark and f"   ({plain(remark)})"
    yield f"{label} {plain(change['resource'])}   {plain(change['type'])}{note}"
    for difference in change["properties"]:
        name, old, new = difference["name"], difference["old"], difference["new"]
        if action != "add":
            yield from (f"{'':12}{line}" for line in _differences(name, old, new))
        elif new not in ("", [], {}):
            yield f"{'':12}{plain(name)}: {_cut(literal(new))}"


def _differences(path: str, old: object, new: object) -> Iterator[str]:
    """Of a map or a long text, only the part that differs. Secrets that differ look alike."""
    if isinstance(old, dict) and isinstance(new, dict) and old != new:
        for key in old | new:
            if (key in old, old.get(key)) != (key in new, new.get(key)):
                yield from _differences(f"{path}.{key}", old.get(key), new.get(key))
        return
    before, after = literal(old), literal(new)
    is_long = max(len(before), len(after)) > VALUE_CHARACTERS
    first = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    start = max(first - VALUE_CHARACTERS // 3, 0) if is_long else 0
    yield f"{plain(path)}: {_cut(before, start)} -> {_cut(after, start)}"


def _cut(text: str, start: int = 0) -> str:
    end = start + VALUE_CHARACTERS
    return ("..." if start else "") + text[start:end] + ("..." if end < len(text) else "")
