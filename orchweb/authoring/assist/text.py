"""Places in a text. The services count characters from its start; editors and YAML count lines."""

import re
from bisect import bisect_right
from functools import cached_property

from msgspec import Struct

BOM = "\ufeff"
_EDITOR_BREAK = re.compile("\r\n|[\r\n]")
_YAML_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Extent(Struct, frozen=True, order=True):
    file: str
    start: int
    end: int


def units_in(text: str, encoding: str = "utf-16") -> int:
    codec, size = _UNITS[encoding]
    return len(text.encode(codec, "surrogatepass")) // size


def characters_in(text: str, units: int, encoding: str = "utf-16") -> int:
    """How many characters of `text` its first code units hold."""
    codec, size = _UNITS[encoding]
    whole = text.encode(codec, "replace")[: max(units, 0) * size]
    return len(whole.decode(codec, "ignore"))


class Lines:
    """Lines and columns count from 0. A place past the end of a line, or of the text, is that end."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in _EDITOR_BREAK.finditer(self.text))]

    @cached_property
    def yaml_starts(self) -> list[int]:
        """YAML breaks lines at more characters than editors do, and does not count a byte order mark."""
        return [int(self.text.startswith(BOM)), *(found.end() for found in _YAML_BREAK.finditer(self.text))]

    def end_of_line(self, offset: int) -> int:
        found = _EDITOR_BREAK.search(self.text, offset)
        return found.start() if found else len(self.text)

    def offset(self, line: int, units: int, encoding: str = "utf-16") -> int:
        if line >= len(self._starts):
            return len(self.text)
        start = self._starts[line]
        return start + characters_in(self.text[start : self.end_of_line(start)], units, encoding)

    def position(self, offset: int, encoding: str = "utf-16") -> tuple[int, int]:
        line = bisect_right(self._starts, offset) - 1
        return line, units_in(self.text[self._starts[line] : offset], encoding)

    def yaml_offset(self, line: int, column: int) -> int:
        if line >= len(self.yaml_starts):
            return len(self.text)
        start = self.yaml_starts[line]
        return min(start + column, self.end_of_line(start))
