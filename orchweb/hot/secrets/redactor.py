"""Keeps secrets out of text: by their value, and in source files by their place."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import quote

import yaml

from orchweb.hot.places import Place, last_line
from orchweb.hot.values import MASK, Secret, Value, transform

SHORTEST = 6
"""Masking shorter values would garble ordinary words and numbers."""


@dataclass
class Secrets:
    """The secrets that one root stack is known to hold."""

    values: set[str] = field(default_factory=set)
    spans: set[tuple[str, int, int, int]] = field(default_factory=set)
    """File, line, column and last line of each secret that is written in a file."""
    _by_start: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False, compare=False)
    _indexed: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.values) + len(self.spans)

    def add(self, value: Value) -> None:
        """Learn a secret at its source, in the spellings that it is likely to be printed in."""
        for text in _texts(value):
            self.values.update(spelling for spelling in _spellings(text) if len(spelling) >= SHORTEST)

    def add_derived(self, value: Value) -> None:
        """Learn the marked texts in `value`. A marked list or map mixes secrets with ordinary words."""

        def learn(item: Value) -> None:
            text = item.value if isinstance(item, Secret) else None
            if isinstance(text, str) and len(text) >= SHORTEST and not self.holds_secret(text):
                self.values.add(text)

        transform(value, learn)

    def add_place(self, place: Place) -> None:
        if node := place.node:
            self.add_node(place.file, node)

    def add_node(self, file: str, node: yaml.Node) -> None:
        if node.value:
            line = node.start_mark.line + 1
            self.spans.add((file, line, node.start_mark.column + 1, max(line, last_line(node))))

    def holds_secret(self, text: str) -> bool:
        return text in self.values or any(secret in text for secret in self._suspects(text))

    def mask(self, text: str) -> str:
        """Secrets that overlap become one mask, so that hiding one leaves no part of the other."""
        if len(text) < SHORTEST or not (held := [one for one in self._suspects(text) if one in text]):
            return text
        found = sorted(span for secret in held for span in _occurrences(secret, text))
        parts: list[str] = []
        done = 0
        for start, end in found:
            if start >= done:
                parts += (text[done:start], MASK)
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _suspects(self, text: str) -> Iterable[str]:
        """Every event is masked, so a stack of many generated strings must not try each on each."""
        if len(self.values) <= 4 * len(text):
            return list(self.values)
        if len(self._indexed) != len(self.values):
            for secret in (new := self.values - self._indexed):
                self._by_start.setdefault(secret[:SHORTEST], []).append(secret)
            self._indexed |= new
        starts = {text[index : index + SHORTEST] for index in range(len(text) - SHORTEST + 1)}
        return [secret for start in starts & self._by_start.keys() for secret in self._by_start[start]]

    def mask_value(self, value: Value) -> Value:
        """Mask by mark and by value. Keys are left alone, since callers look them up."""
        done: dict[str, str] = {}

        def masked(item: Value) -> Value:
            if isinstance(item, str):
                return done.get(item) or done.setdefault(item, self.mask(item))
            return MASK if isinstance(item, Secret) else item

        return transform(value, masked)

    def mask_lines(self, file: str, lines: Iterable[str], first: int = 1) -> list[str]:
        """Mask lines of a file, the first of which has the number `first`."""
        spans = [span[1:] for span in self.spans if span[0] == file]
        if not spans and not self.values:
            return list(lines)
        masked = []
        for number, line in enumerate(lines, first):
            indent = len(line) - len(line.lstrip())
            starts = [
                column - 1 if number == start else indent
                for start, column, end in spans
                if start <= number <= end
            ]
            masked.append(self.mask(line[: min(starts)] + MASK if starts and line.strip() else line))
        return masked

    def to_json(self) -> dict[str, Any]:
        return {"values": sorted(self.values), "spans": sorted(map(list, self.spans))}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(set(data.get("values", ())), {tuple(span) for span in data.get("spans", ())})


def _spellings(text: str) -> Iterator[str]:
    """As it is, line by line, and as JSON, Python, a traced shell and a URL quote it."""
    yield text
    if not (text.isascii() and text.isalnum()):
        yield from (line.strip() for line in text.splitlines())
        yield from (json.dumps(text)[1:-1], repr(text)[1:-1], text.replace("'", "'\\''"))
        yield quote(text, safe="", errors="replace")


def _occurrences(secret: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(secret, end)) >= 0:
        yield start, (end := start + len(secret))


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, Secret):
        yield from _texts(value.value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str | int | float):
        yield str(value)
