"""Undoes the ways in which programs quote and encode what they print.

Decoding a text, rather than encoding each secret, finds a secret wherever it lies in an encoded whole.
"""

import binascii
import html
import re
import string
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from itertools import accumulate
from urllib.parse import unquote_to_bytes

from msgspec import Struct

Range = tuple[int, int]
"""The offset of the first byte of a match, and of the byte after its last."""


class Decoding(Struct, frozen=True):
    data: bytes
    locate: Callable[[Range], Range]
    """Gives the part of the original from which a part of `data` was decoded."""


def as_bytes(text: str) -> bytes:
    """An escape in a script's output, or an answer from Heat, can spell half of a surrogate pair."""
    return text.encode(errors="surrogatepass")


class _Substitution:
    """Replaces each match of a pattern. Offsets are worked out only once a secret has been found."""

    def __init__(self, source: bytes, pattern: re.Pattern[bytes], replace: Callable[[bytes], bytes]) -> None:
        self._source, self._pattern, self._replace = source, pattern, replace

    def apply(self) -> Decoding:
        replace = cache(self._replace)
        return Decoding(self._pattern.sub(lambda match: replace(match[0]), self._source), self.locate)

    @cached_property
    def _edits(self) -> list[tuple[int, int, int, int]]:
        """The range of each replacement in the result, and then in the source."""
        edits = [(0, 0, 0, 0)]
        for match in self._pattern.finditer(self._source):
            start = edits[-1][1] + match.start() - edits[-1][3]
            edits.append((start, start + len(self._replace(match[0])), *match.span()))
        return edits

    def _origin(self, offset: int) -> Range:
        index = bisect_right(self._edits, offset, key=lambda edit: edit[0]) - 1
        _, end, source_start, source_end = self._edits[index]
        kept = source_end + offset - end
        return (source_start, source_end) if offset < end else (kept, kept + 1)

    def locate(self, found: Range) -> Range:
        return self._origin(found[0])[0], self._origin(found[1] - 1)[1]


# Quoting

_CONTROLS = dict(zip(b"abeEfnrtv", b"\a\b\x1b\x1b\f\n\r\t\v", strict=True))
_BACKSLASHED = re.compile(
    rb"\\(?:u[dD][89abAB]HH\\u[dD][c-fC-F]HH|uHHHH|U00(?:0H|10)HHHH|xHH|[0-3]?[0-7]{1,2}|.)".replace(
        b"H", b"[0-9a-fA-F]"
    )
)


def _unescape(escape: bytes) -> bytes:
    """Reads an escape of JSON, of Python, or of bash's double quotes, `$'...'` and `printf %q`."""
    letter, digits = escape[1:2], escape[2:].replace(b"\\u", b"").decode()
    if letter in b"01234567":
        return bytes([int(escape[1:], 8)])
    if not digits:
        return bytes([_CONTROLS.get(letter[0], letter[0])])
    number = bytes.fromhex(digits)
    if letter == b"x":
        return number
    return as_bytes(number.decode("utf-16-be" if letter == b"u" else "utf-32-be", "surrogatepass"))


_QUOTINGS: list[tuple[re.Pattern[bytes], Callable[[bytes], bytes]]] = [
    (_BACKSLASHED, _unescape),
    # A quote within a shell's single quotes, and within YAML's or SQL's.
    (re.compile(rb"""'\\''|'"'"'"""), lambda _: b"'"),
    (re.compile(rb"''"), lambda _: b"'"),
    # The words of an unquoted variable, which `set -x` quotes one by one.
    (re.compile(rb"'\\''|'(?= )|(?<= )'"), lambda quote: quote[2:3]),
    # A URL or a form, and HTML.
    (re.compile(rb"%[0-9a-fA-F]{2}|\+"), lambda escape: unquote_to_bytes(escape.replace(b"+", b" "))),
    (re.compile(rb"&#?\w{2,8};"), lambda entity: as_bytes(html.unescape(entity.decode()))),
    # A terminal's colours, which grep puts in the middle of a word.
    (re.compile(rb"\x1b\[[0-9;]*[A-Za-z]"), lambda _: b""),
]


def unquoted(data: bytes) -> Iterator[Decoding]:
    """Each kind of quoting is undone apart, since a secret may itself hold what looks like another."""
    for pattern, replace in _QUOTINGS:
        if pattern.search(data):
            yield (once := _Substitution(data, pattern, replace).apply())
            if pattern is _BACKSLASHED and b"\\" in once.data:  # Such as a script's output within JSON.
                twice = _Substitution(once.data, pattern, replace).apply()
                yield Decoding(twice.data, partial(_through, twice, once))


def _through(inner: Decoding, outer: Decoding, found: Range) -> Range:
    return outer.locate(inner.locate(found))


# Encoding


class _Alphabet:
    """The digits of an encoding. Whatever lies between them, such as a line break, is skipped."""

    def __init__(self, digits: str, noise: bytes) -> None:
        """`noise` matches what is to be skipped although it holds digits."""
        self._noise = re.compile(noise, re.MULTILINE)
        self._others = bytes(set(range(256)) - set(digits.encode()))
        self._gap = re.compile(rb"%b|[^%b]" % (noise, re.escape(digits).encode()), re.MULTILINE)

    def digits_in(self, data: bytes) -> Decoding:
        digits = self._noise.sub(b"", data).translate(None, self._others)
        return Decoding(digits, _Substitution(data, self._gap, lambda _: b"").locate)


_CONSOLE_PREFIX = rb"^\[ *\d+\.\d+\] [\w.@-]+\[\d+\]: "
"""What systemd puts before each line of a console, where Heat's agent logs output in wrapped base64."""
_BASE64 = _Alphabet(f"{string.ascii_letters}{string.digits}+/-_", rb"\\[nr]|" + _CONSOLE_PREFIX)
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_HEX = _Alphabet(string.hexdigits, rb"0[xX]")
_DUMP = _Alphabet(string.hexdigits, rb"^[0-9a-f]{6,8}:? |  .{1,18}$")
"""As xxd, hexdump and od print it: with an offset before each line's digits, and its text after them."""
_DUMP_LINE = re.compile(rb"^[0-9a-f]{6,8}:? +[0-9a-fA-F]{2,4} ", re.MULTILINE)
_PADDING = re.compile(rb"={0,2}")
_REST_OF_DUMP_LINE = re.compile(rb".{0,80}")


def decoded(data: bytes) -> Iterator[Decoding]:
    """`data` read as a dump, and as base64 and hex from each digit at which a byte could start."""
    digits = _BASE64.digits_in(data)
    standard = digits.data.translate(_FROM_URL_SAFE)
    for shift in range(4):
        whole = standard[shift:] + b"A" * (len(standard[shift:]) % 4 == 1)
        result = binascii.a2b_base64(whole + b"==")[: len(standard[shift:]) * 3 // 4]
        yield Decoding(result, partial(_locate_digits, data, digits, shift, 6, _PADDING))
    yield from _from_hex(data, _HEX, None)
    if b"\n" in data and _DUMP_LINE.search(data):
        yield from _from_hex(data, _DUMP, _REST_OF_DUMP_LINE)
    dumps = (_Dump(data, cell, read) for sign, cell, read in _LAYOUTS if sign.search(data))
    yield from (Decoding(dump.data, dump.locate) for dump in dumps)


def _from_hex(data: bytes, alphabet: _Alphabet, tail: re.Pattern[bytes] | None) -> Iterator[Decoding]:
    digits = alphabet.digits_in(data)
    for shift in range(2):
        pairs = digits.data[shift : shift + (len(digits.data) - shift) // 2 * 2]
        yield Decoding(binascii.a2b_hex(pairs), partial(_locate_digits, data, digits, shift, 4, tail))


def _locate_digits(
    data: bytes, digits: Decoding, shift: int, bits: int, tail: re.Pattern[bytes] | None, found: Range
) -> Range:
    """Every digit that holds a bit of what was found, and the `tail` that belongs to the last."""
    start, end = digits.locate((shift + found[0] * 8 // bits, shift - (-found[1] * 8 // bits)))
    return start, after.end() if tail and (after := tail.match(data, end)) else end


# The cells in which od and hexdump print bytes: words with the low byte first, or characters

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


class _Dump:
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
