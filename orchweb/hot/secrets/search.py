"""Finds any of many texts in a time that does not grow with how many there are."""

from collections.abc import Iterator
from itertools import compress, count
from sys import byteorder

Range = tuple[int, int]
"""The offset of the first byte of a match, and of the byte after its last."""

_KEY = 4
"""How many bytes of a needle the index goes by. No needle is shorter."""
_HEAD = 256
"""How much of a needle is compared at each place where its key occurs."""
_FEW = 64
"""Up to this many needles, a scan for each is quicker than the index."""


class Needles:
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
