"""Reads the cells in which od and hexdump print bytes: words with the low byte first, or characters."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from itertools import accumulate

from orchweb.hot.secrets.search import Range

_ESCAPES = dict(zip(b"0abfnrtv", b"\0\a\b\f\n\r\t\v", strict=True))


def _word(base: int, size: int, cell: bytes) -> bytes:
    return int(cell, base).to_bytes(size, "little")


def _character(cell: bytes) -> bytes:
    if cell[1:2] != b" ":
        return bytes([int(cell, 8)])
    return bytes([_ESCAPES[cell[3]]]) if cell[2:3] == b"\\" else cell[3:]


_Layout = tuple[re.Pattern[bytes], re.Pattern[bytes], Callable[[bytes], bytes]]
"""What shows that a text has such cells, what matches one, and what reads it. An offset is never a cell."""


def _words(digits: bytes, base: int, size: int) -> _Layout:
    sign = rb" %b +%b\b" % (digits, digits) if size < 4 else rb" %b\b" % digits
    return re.compile(sign), re.compile(rb"(?<= )%b\b" % digits), partial(_word, base, size)


_FILLED = rb" (?:  [!-~]| \\[0abfnrtv]|[0-3][0-7]{2})"
_LAYOUTS: list[_Layout] = [
    _words(rb"[0-9a-f]{4}", 16, 2),
    _words(rb"[0-9a-f]{8}", 16, 4),
    _words(rb"[01][0-7]{5}", 8, 2),
    (
        re.compile(rb"%b(?:    )*%b" % (_FILLED, _FILLED)),
        re.compile(rb'(?:%b|    )(?![^\s\\"])' % _FILLED),
        _character,
    ),
]


class Dump:
    """The bytes in all the cells of one layout. Offsets are worked out only once a secret has been found."""

    def __init__(self, source: bytes, cell: re.Pattern[bytes], read: Callable[[bytes], bytes]) -> None:
        self._source, self._cell = source, cell
        self._parts = list(map(cache(read), cell.findall(source)))
        self.data = b"".join(self._parts)

    @cached_property
    def _cells(self) -> tuple[list[int], list[Range]]:
        """Where each ends in `data`, and where it lies in the source."""
        spans = [match.span() for match in self._cell.finditer(self._source)]
        return list(accumulate(map(len, self._parts))), spans

    def locate(self, found: Range) -> Range:
        ends, spans = self._cells
        return spans[bisect_right(ends, found[0])][0], spans[bisect_right(ends, found[1] - 1)][1]


def dumps_in(data: bytes) -> Iterator[Dump]:
    return (Dump(data, cell, read) for sign, cell, read in _LAYOUTS if sign.search(data))
