"""Finds status reasons in what people paste: tickets, logs, JSON, YAML and the client's tables."""

import re

from orchweb.heat.reasons.text import Reason

LONGEST_PASTE = 200_000
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_BREAK = re.compile(r"(?<![ \t|])[ \t|]*\n[\s|>#]*")
_PATH = re.compile(r"(?<!engine\.)resources[.\[]\w|Error in \S+ output")
_STATUS = re.compile(r"[A-Z]{4,}_[A-Z]")
_FIELD = re.compile(r"status_reason *\|(.*)((?:\n(?:[\s>]*\| +\||[^|\n]*\| \| {4,}\||[^|\n]*\| {4,}\|).*)*)")
"""A row of `stack show`, and the rows that it wraps onto. A CI job's log puts a time before each."""
_FAILURE = re.compile(
    r"(?m)^ *(\S+):\n.*type:.*\n.*\n +status: (\w+)\n( +)status_reason: \|?((?:.*)(?:\n\3 .*)*)"
)
"""An entry of `stack failures list`."""
_STRING = re.compile(
    r"""(?ms)(?:^|[:=,\[({]) *u?("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.|'')*+')(?= *(?:[,})\]]|$))"""
)
"""A value in JSON, YAML or Python."""
_ESCAPE = re.compile(r"(?s)\\(u[0-9a-fA-F]{4}|\n *|.)")
_NEW_ENTRY = re.compile(
    r"\n(?=[ >|\[]*(?:\d{4}-\d\d-\d\d[ T]|[A-Z][a-z]{2} +\d+ )\d\d:)"  # a log's next line
    r"|\n[ >]*\n(?=[ >]*[A-Z][a-z]*[ ,])"  # a ticket's next paragraph
    r"|(?<![: ])\n(?=Resource [A-Z]+ failed:)"
)
_EVENT = re.compile(
    r"\[[^\[\]\s.]+\.([^\[\]\s]+)\]:\s+[A-Z]+_FAILED\s+(?:Resource \w+ failed: )?(\w+: (?=resources))?"
)
"""As the client logs it: `[stack.parent.name]: CREATE_FAILED`."""


def reasons_in(pasted: str) -> list[Reason]:
    """There is at least one, though it may be no reason at all."""
    entries = _entries(_COLOURS.sub("", pasted).replace("\r", ""))
    return [Reason(_from_root(_BREAK.sub(" ", entry).strip(" \t|>\ufeff"))) for entry in entries]


def _entries(text: str) -> list[str]:
    listed = [f"[{address}]: {status} {reason}" for address, status, _, reason in _FAILURE.findall(text)]
    is_table_quoted = "\\n|" in text
    found = listed or ([] if is_table_quoted else _column(text) or _fields(text))
    return found or [reason for entry in _NEW_ENTRY.split(text) for reason in _unquoted(entry)]


def _fields(text: str) -> list[str]:
    return [first + re.sub(r"\n.*?\| +\|(?: +\|)?", "\n", rest) for first, rest in _FIELD.findall(text)]


def _column(text: str) -> list[str]:
    """The reasons in a table of events or of stacks, where other columns wrap beside them."""
    rows = [[cell.strip() for cell in line.split("|")] for line in text.splitlines() if "|" in line]
    head = next((row for row in rows if sum(cell.endswith(("_status", "_reason")) for cell in row) == 2), [])
    if not (columns := [n for n, cell in enumerate(head) if cell.endswith("status_reason")]):
        return []
    entries: list[str] = []
    for row in (row for row in rows if len(row) == len(head)):
        entries += [cell for n, cell in enumerate(row) if n != columns[0] and _STATUS.match(cell)][:1]
        if entries:
            entries[-1] += f"\n{row[columns[0]]}"
    return entries


def _unquoted(entry: str) -> list[str]:
    """If the first path is inside a string, what lies around the strings is no part of any reason."""
    first = _PATH.search(entry)
    strings = [string for string in _STRING.finditer(entry) if _PATH.search(string[1])]
    if not (first and strings and strings[0].start() <= first.start()):
        return _entries(entry.replace("\\n", "\n")) if "\\n" in entry else [entry.replace('\\"', '"')]
    return [reason for string in strings for reason in _entries(_content(string[1]))]


def _content(string: str) -> str:
    def unescaped(escape: re.Match[str]) -> str:
        if escape[1].startswith("u") and len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16)).encode(errors="replace").decode()  # It may be a surrogate.
        return {"n": "\n", "t": " ", "r": "", "\n": ""}.get(escape[1][0], escape[1])

    inner = string[1:-1].replace("''", "'") if string.startswith("'") else string[1:-1]
    return _COLOURS.sub("", _ESCAPE.sub(unescaped, inner))


def _from_root(entry: str) -> str:
    """An event's reason starts in its own stack, and its label says how to get there."""
    if not (event := _EVENT.search(entry)):
        return entry
    names, rest = event[1].split("."), entry[event.end() :]
    if re.match(rf"resources[.\[]{re.escape(names[-1])}\b", rest):
        names.pop()
    path = "".join(f"resources.{name}: " for name in names)
    return f"{entry[: event.start()]}{event[0].split()[1]} {event[2] or ''}{path}{rest}"
