"""What a deploy would do, as text. A change is the JSON of an `engine.plan.model.PlannedChange`."""

import shlex
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from click import style

from orchweb.cli.formats.text import literal
from orchweb.cli.terminal import plain
from orchweb.hot.address import folded, in_ranges
from orchweb.hot.diagnostics.spelling import listed

Change = dict[str, Any]

VALUE_CHARACTERS = 72
MAX_TYPES = 5
_SIGNS = {
    "move": (">", "cyan"),
    "import": ("<", "cyan"),
    "add": ("+", "green"),
    "update": ("~", "yellow"),
    "replace": ("!", "red"),
    "delete": ("-", "red"),
}
_DRIFT = ("*", "magenta")
"""For a resource that is kept as it is, although its object has drifted."""


def losses(planned: dict[str, Any]) -> Iterator[str]:
    yield from described(change for change in planned["changes"] if change["destroys"] or change["retained"])
    yield from _snapshot_data(planned)
    yield from suggestions(planned)


def suggestions(planned: dict[str, Any]) -> Iterator[str]:
    if moves := [move for change in planned["changes"] if (move := change.get("suggested_move"))]:
        yield from (
            "",
            "This deletes what looks just like something that it adds. To keep that, deploy with:",
        )
        yield from (f"  --move {plain(shlex.quote(move))}" for move in moves)


def _snapshot_data(planned: dict[str, Any]) -> Iterator[str]:
    label = style("- delete ", fg="red", bold=True)
    for copy in planned.get("snapshot_data", ()):
        yield f"{label} the {plain(copy['kind'])} {plain(copy['id'])}   (of one of the stack's snapshots)"


def summary(planned: dict[str, Any]) -> Iterator[str]:
    """The counts by action and type, and what the plan takes of the project's quotas."""
    yield style(f"Plan: {_tally(planned['changes'])}.", bold=True)
    for action, (sign, colour) in _SIGNS.items():
        types = Counter(change["type"] for change in planned["changes"] if _action(change) == action)
        if counted := [f"{count:,} {name}" for name, count in types.most_common()]:
            yield f"  {style(f'{sign} {action:7}', fg=colour)} {plain(listed(counted, MAX_TYPES))}"
    if quotas := planned.get("quotas"):
        yield from ("", style(f"  {'Quota':22}{'Needs':>14}{'In use':>12}{'Limit':>12}", bold=True))
        yield from map(_quota, quotas)


def _quota(use: dict[str, Any]) -> str:
    needed = f"{use['needed']:,}" + ("" if use["complete"] else " or more")
    used = "not told" if use["used"] is None else f"{use['used']:,}"
    limit = ("not told" if use["used"] is None else "none") if use["limit"] is None else f"{use['limit']:,}"
    line = f"  {plain(use['name']):22}{needed:>14}{used:>12}{limit:>12}"
    return style(f"{line}   too small", fg="red") if use["exceeded"] else line


def _action(change: Change) -> str:
    return str(change.get("shown_as", change["change"]))


def _tally(changes: list[Change]) -> str:
    counts = Counter(map(_action, changes))
    tally = ", ".join(f"{counts[action]:,} to {action}" for action in (*_SIGNS, "keep") if counts[action])
    drifted = sum(bool(change.get("drift")) for change in changes)
    return (tally or "no resources") + (f"; {drifted:,} drifted" if drifted else "")


def plan(planned: dict[str, Any], where: str = "") -> Iterator[str]:
    yield from listed_in(planned)
    yield from _snapshot_data(planned)
    if advice := list(suggestions(planned)):
        yield from (*advice, "")
    aside = where and f" ({where})"
    yield style(f"Dry run: {_tally(planned['changes'])}{aside}. Nothing was changed.", bold=True)


def listed_in(planned: dict[str, Any]) -> Iterator[str]:
    return described(
        change for change in planned["changes"] if _action(change) in _SIGNS or change.get("drift")
    )


def described(changes: Iterable[Change]) -> Iterator[str]:
    for alike in folded(changes, _likeness):
        yield from _described(alike)


def _likeness(change: Change) -> Hashable | None:
    if not change.get("family"):
        return None
    names = tuple(difference["name"] for difference in change["properties"])
    drift = tuple(difference["difference"] for difference in change.get("drift", ()))
    return change["family"], change["change"], change["type"], _remark(change), names, drift, *_lines(change)


def _lines(change: Change) -> Iterator[str]:
    for place in change.get("lines", ()):
        yield (
            f"by {plain(place['file'])}:{place['line']}"
            + " of the old files, which is gone" * place["removed"]
        )


def _remark(change: Change) -> str:
    remarks = [
        change.get("moved_from") and f"moved from {change['moved_from']}",
        change.get("imported") and f"takes over {change['imported']}",
        change["because"],
        None if change["certain"] else "perhaps, as it depends on what is known after apply",
        None if change["contents_known"] else "its contents are known after apply",
        change["retained"] and ": ".join(filter(None, ("left in place", change["physical_id"]))),
        change["holds_data"] and change["destroys"] and "ITS DATA IS LOST",
        change["irreversible"] and "a rollback cannot take that back",
        change.get("interruption"),
        change["runs_script"]
        and "runs its script" + (", and again in a rollback" * (change["change"] == "update")),
    ]
    return "; ".join(filter(None, remarks))


def _described(alike: list[Change]) -> Iterator[str]:
    """The values are the first member's."""
    change, action = alike[0], _action(alike[0])
    action, (sign, colour) = (action, _SIGNS[action]) if action in _SIGNS else ("drift", _DRIFT)
    label, note = (
        style(f"{sign} {action:7}", fg=colour, bold=True),
        (remark := _remark(change)) and f"   ({plain(remark)})",
    )
    yield f"{label} {plain(change['family' if alike[1:] else 'resource'])}   {plain(change['type'])}{note}"
    if alike[1:]:
        members = ", ".join(in_ranges(other["member"] for other in alike))
        yield f"{'':10}{len(alike):,} members: {plain(members)}"
    yield from (f"{'':10}{line}" for line in _lines(change))
    for drift in change.get("drift", ()):
        yield f"{'':12}{'put right' if drift['repaired'] else 'stays drifted'}: {plain(drift['difference'])}"
    for index, difference in enumerate(change["properties"]):
        name, old, new = difference["name"], difference["old"], difference["new"]
        varies = any(other["properties"][index] != difference for other in alike)
        aside = f"   (member {plain(change['member'])}; others differ)" if varies else ""
        if action != "add":
            yield from (f"{'':12}{line}{aside}" for line in _differences(name, old, new))
        elif new not in ("", [], {}) or varies:
            yield f"{'':12}{plain(name)}: {_cut(literal(new))}{aside}"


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
