"""Joins two people's changes to one file."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from orchweb.web.editing.differences import lines_of
from orchweb.web.editing.versions import BOM

OPENS, DIVIDES, CLOSES = "<<<<<<< your draft", "=======", ">>>>>>> the stack"
DROPPED = ", which no longer uses this file"
"""Follows the mark of the side that gave up a file which the other changed."""
_MARK = re.compile(f"{OPENS}|{CLOSES}")


def merge(base: str, mine: str, theirs: str) -> str:
    """Where both changed the same lines, both versions are kept, between marks as git writes them."""
    old, left, right = (lines_of(text.removeprefix(BOM)) for text in (base, mine, theirs))
    in_left, in_right = kept_lines(old, left), kept_lines(old, right)
    anchors = [(at, in_left[at], in_right[at]) for at in in_left if at in in_right]
    has_bom = (theirs if mine.startswith(BOM) == base.startswith(BOM) else mine).startswith(BOM)
    merged, after = [BOM * has_bom], (0, 0, 0)
    for anchor in [*anchors, (len(old), len(left), len(right))]:
        was, ours, others = (
            "".join(lines[start:end])
            for lines, start, end in zip((old, left, right), after, anchor, strict=True)
        )
        if ours in (was, others) or others == was:
            merged.append(others if ours == was else ours)
        else:
            merged.append(_on_lines(base, OPENS, ours, DIVIDES, others, CLOSES))
        merged += old[anchor[0] : anchor[0] + 1]
        after = (anchor[0] + 1, anchor[1] + 1, anchor[2] + 1)
    return "".join(merged)


def marked_as_dropped(text: str, *, by_me: bool) -> str:
    """The whole of a file as a conflict, since one side changed it to `text` and the other gave it up."""
    body = text.removeprefix(BOM)
    parts = (OPENS + DROPPED, DIVIDES, body, CLOSES) if by_me else (OPENS, body, DIVIDES, CLOSES + DROPPED)
    return BOM * text.startswith(BOM) + _on_lines(text, *parts)


def _on_lines(like: str, *parts: str) -> str:
    ending = "\r\n" if "\r\n" in like else "\n"
    return "".join(part if part.endswith("\n") else part + ending for part in parts if part)


def kept_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Where each line that was not changed has gone."""
    blocks = SequenceMatcher(None, old, new).get_matching_blocks()
    return {start + step: moved_to + step for start, moved_to, size in blocks for step in range(size)}


def marked_lines(text: str) -> Iterator[int]:
    return (number for number, line in enumerate(lines_of(text.removeprefix(BOM)), 1) if _MARK.match(line))
