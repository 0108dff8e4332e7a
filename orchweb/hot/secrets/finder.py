"""Decides where a text gives a secret away."""

import math
import re
import string
from collections.abc import Iterator
from itertools import compress, count
from sys import byteorder

from orchweb.hot.secrets.decodings import Range, as_bytes, decoded, unquoted

_KEY = 4
"""How many bytes of a needle the index goes by. No needle is shorter."""
_HEAD = 256
"""How much of a needle is compared at each place where its key occurs."""
_FEW = 64
"""Up to this many needles, a scan for each is quicker than the index."""


class Needles:
    """Finds any of many texts in a time that does not grow with how many there are."""

    def __init__(self) -> None:
        self._all: list[bytes] = []
        self._head_sizes: dict[int, frozenset[int]] = {}
        self._by_head: dict[bytes, list[bytes]] = {}

    def add(self, needle: bytes) -> None:
        key, head = int.from_bytes(needle[:_KEY], byteorder), needle[:_HEAD]
        self._all.append(needle)
        self._by_head.setdefault(head, []).append(needle)
        self._head_sizes[key] = self._head_sizes.get(key, frozenset()) | {len(head)}

    def find(self, data: bytes) -> Iterator[Range]:
        """Matches come in no order. Different needles may overlap."""
        if len(data) < _KEY:
            return
        if len(self._all) <= _FEW:
            for needle in filter(data.__contains__, self._all):
                yield from _occurrences(needle, data)
            return
        long: set[bytes] = set()
        for start, key in self._keys_in(data):
            for head in {data[start : start + size] for size in self._head_sizes[key]}:
                if len(head) == _HEAD:
                    long.update(self._by_head.get(head, ()))
                elif head in self._by_head:
                    yield start, start + len(head)
        for needle in long:
            yield from _occurrences(needle, data)

    def _keys_in(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The bytes are read as integers at each alignment, so that the loop over them runs in C."""
        for shift in range(_KEY):
            keys = memoryview(data)[shift : len(data) - (len(data) - shift) % _KEY].cast("I")
            for index in compress(count(), map(self._head_sizes.__contains__, keys)):
                yield shift + index * _KEY, keys[index]


def _occurrences(needle: bytes, data: bytes) -> Iterator[Range]:
    end = 0
    while (start := data.find(needle, end)) >= 0:
        yield start, (end := start + len(needle))


SHORTEST = 4
"""A shorter secret is hidden only by its mark, its name and its place. It would match ordinary text."""
SHORTEST_IN_A_WORD = 6
"""A shorter secret counts only where it stands as a word."""

_WITHIN_WORD = re.compile(rb"(?<=\w)\w")
_BLANKS = re.compile(r"[ \t\n]+")
"""Where a shell splits an unquoted variable. `echo` joins the words with one space."""
_PRINTABLE = bytes(chr(byte) in string.printable for byte in range(256))
_TEXT = re.compile(b"\1" * 8 + b"\1*")
"""A run of text among decoded noise, once each printable byte is a 1. A literal start is quickest to find."""
_LAYERS = 2
"""How many encodings may lie over each other, as when user data holds a file in base64."""
_LONGEST_REMEMBERED = 64


class Finder:
    def __init__(self) -> None:
        self.known: set[str] = set()
        self._needles = Needles()
        self._words: set[bytes] = set()
        self._shortest = math.inf
        self._clean: set[bytes] = set()
        """Short texts that hold no secret. Most events have one of a few reasons."""

    def add(self, secret: str) -> None:
        self.known.add(secret)
        self._add(secret)
        if (joined := _BLANKS.sub(" ", secret).strip(" ")) != secret:
            self._add(joined)

    def _add(self, secret: str) -> None:
        if len(secret) >= SHORTEST:
            self._needles.add(needle := as_bytes(secret))
            self._shortest, self._clean = min(self._shortest, len(needle)), set()
            if len(secret) < SHORTEST_IN_A_WORD:
                self._words.add(needle)

    def _verbatim(self, data: bytes) -> Iterator[Range]:
        for start, end in self._needles.find(data):
            is_word = end - start <= 4 * SHORTEST_IN_A_WORD and data[start:end] in self._words
            if not (is_word and (_WITHIN_WORD.match(data, start) or _WITHIN_WORD.match(data, end))):
                yield start, end

    def find(self, data: bytes) -> Iterator[Range]:
        """Each secret as it is, quoted or encoded. Matches come in no order, and may overlap."""
        if data in (clean := self._clean):
            return
        found = self._find(data, _LAYERS)
        if first := next(found, None):
            yield first
            yield from found
        elif len(data) <= _LONGEST_REMEMBERED:
            clean.add(data)

    def _find(self, data: bytes, layers: int) -> Iterator[Range]:
        if len(data) < self._shortest:
            return
        yield from self._verbatim(data)
        for decoding in unquoted(data):
            yield from map(decoding.locate, self._verbatim(decoding.data))
        for decoding in decoded(data) if layers else ():
            # What is decoded beside a secret may be noise, so there are no words to go by.
            yield from map(decoding.locate, self._needles.find(decoding.data))
            for text in _TEXT.finditer(decoding.data.translate(_PRINTABLE)) if layers > 1 else ():
                for start, end in self._find(decoding.data[text.start() : text.end()], layers - 1):
                    yield decoding.locate((text.start() + start, text.start() + end))
