"""What a script printed: masked, coloured, searched, and cut to a part that a page can carry."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, groupby

from msgspec import Struct
from msgspec.structs import replace
from rich.ansi import AnsiDecoder
from rich.color import ColorSystem
from rich.style import Style

from orchweb.hot.secrets import Secrets

MAX_ROWS = 500
PREVIEW_ROWS = 40
ROW_WIDTH = 1_000
"""A longer line takes several rows, so that one endless line can be paged through too."""
_LOOK_BACK = 50
"""How many rows above a window may have set its colour."""

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,64}m")
_OTHER_CODES = re.compile(
    r"\x1b(?!\[[0-9;]{0,64}m)(?:\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])?"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ROW = re.compile(rf"(?:{_COLOUR.pattern}|.){{1,{ROW_WIDTH}}}")

Found = dict[int, list[tuple[int, int]]]
"""By the index of each row that a search found: the start and the end of each match in it."""


class StreamRow(Struct, frozen=True):
    index: int
    number: int
    """The number of the row's line."""
    pieces: list[tuple[str, str]]
    """The CSS classes and text of each piece."""


class Window(Struct, frozen=True):
    rows: list[StreamRow]
    start: int
    total: int
    """How many rows there are to page through: all, or those that were found."""
    found_lines: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.rows)


class Stream(Struct, frozen=True, dict=True):
    name: str
    address: str
    """The address of the resource that ran the script."""
    raw: str
    secrets: Secrets

    @cached_property
    def _cleaned(self) -> tuple[str, str]:
        """The text with its colours, and without. Both are masked even when values are revealed."""
        masked = self.secrets.mask(self.raw)
        coloured = _CONTROLS.sub("", _OTHER_CODES.sub("", masked))
        plain = _COLOUR.sub("", coloured)
        # A code in the middle of a secret, such as grep's highlighting, has hidden it from the first pass.
        if plain != masked and (again := self.secrets.mask(plain)) != plain:
            return again, again
        return coloured, plain

    @property
    def text(self) -> str:
        return self._cleaned[1]

    @cached_property
    def _rows(self) -> list[tuple[int, str]]:
        return _split(self._cleaned[0])

    @property
    def size(self) -> int:
        return len(self.text.encode())

    @cached_property
    def line_count(self) -> int:
        return self.text.removesuffix("\n").count("\n") + 1

    @cached_property
    def preview(self) -> Window:
        """The end of the stream."""
        rows = replace(self, raw=self.secrets.mask(self.raw)[-PREVIEW_ROWS * ROW_WIDTH * 2 :])._rows
        start = max(0, len(rows) - PREVIEW_ROWS)
        return Window(_painted(rows, range(start, len(rows)), {}), start, len(rows))

    def window(self, find: str = "", start: int | None = None, upto: int | None = None) -> Window:
        """By default, the end of the stream. With `find`, only the rows that have that text count."""
        rows = self._rows
        found = _search(rows, find) if find else {}
        chosen: Sequence[int] = list(found) if find else range(len(rows))
        last = min(start + MAX_ROWS if start is not None else upto or len(chosen), len(chosen))
        first = start if start is not None and start < last else max(0, last - MAX_ROWS)
        found_lines = len({rows[index][0] for index in found})
        return Window(_painted(rows, chosen[first:last], found), first, len(chosen), found_lines)


def _split(text: str) -> list[tuple[int, str]]:
    rows = []
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        shown = line.rstrip("\r").rpartition("\r")[2]  # A progress bar writes over itself.
        if len(shown) <= ROW_WIDTH:
            rows.append((number, shown))
        else:
            rows += ((number, part) for part in _ROW.findall(shown))
    return rows


def _search(rows: list[tuple[int, str]], find: str) -> Found:
    """Whole lines are searched, so a match that runs from one row into the next is in both."""
    pattern, found = re.compile(re.escape(find), re.IGNORECASE), Found()
    for _, of_line in groupby(range(len(rows)), key=lambda index: rows[index][0]):
        indexes = list(of_line)
        texts = [_COLOUR.sub("", rows[index][1]) for index in indexes]
        starts = list(accumulate(map(len, texts), initial=0))
        for match in pattern.finditer("".join(texts)):
            for part in range(bisect_right(starts, match.start()) - 1, bisect_left(starts, match.end())):
                start, end = max(match.start(), starts[part]), min(match.end(), starts[part + 1])
                found.setdefault(indexes[part], []).append((start - starts[part], end - starts[part]))
    return found


def _painted(rows: list[tuple[int, str]], chosen: Sequence[int], found: Found) -> list[StreamRow]:
    decoder, painted, read = AnsiDecoder(), [], 0
    for index in chosen:
        if index > read:
            above = "".join(text for _, text in rows[max(read, index - _LOOK_BACK) : index])
            decoder = AnsiDecoder()
            decoder.decode_line("".join(_COLOUR.findall(above)[-8:]))
        text, read = decoder.decode_line(rows[index][1]), index + 1
        classes = [""] * len(text.plain)
        for start, end, style in text.spans:
            classes[start:end] = [_classes(style) if isinstance(style, Style) else ""] * (end - start)
        for start, end in found.get(index, ()):
            classes[start:end] = ["found"] * len(classes[start:end])
        runs = groupby(zip(classes, text.plain, strict=True), key=lambda pair: pair[0])
        pieces = [(name, "".join(character for _, character in run)) for name, run in runs]
        painted.append(StreamRow(index, rows[index][0], pieces))
    return painted


def _classes(style: Style) -> str:
    """Every colour becomes one of sixteen, since the page's policy allows no inline style."""
    names = [name for name in ("bold", "dim", "italic", "underline") if getattr(style, name)]
    for role, colour in (("ink", style.color), ("paper", style.bgcolor)):
        if colour and not colour.is_default:
            names += [role, f"{role}-{colour.downgrade(ColorSystem.STANDARD).number}"]
    return " ".join(names)
