"""Keeps secrets out of what is shown: by their mark, their value, their name, and their place in a file."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Self

import yaml

from orchweb.hot.diagnostics.source import SourceRef, last_line
from orchweb.hot.secrets.decodings import Range, as_bytes
from orchweb.hot.secrets.documents import marked_by_name, marked_document
from orchweb.hot.secrets.echoes import without_payloads
from orchweb.hot.secrets.finder import SHORTEST, SHORTEST_IN_A_WORD, Finder
from orchweb.hot.values import MASK, Secret, Value, leaves, transform


@dataclass
class Secrets:
    """The secrets that one root stack is known to hold."""

    values: set[str] = field(default_factory=set)
    spans: set[tuple[str, int, int, int]] = field(default_factory=set)
    """File, line, column and last line of each secret that is written in a file."""
    names: set[str] = field(default_factory=set)
    """The names of the parameters whose values are secret, in any template, whether or not it was built."""
    _index: Finder = field(default_factory=Finder, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.values) + len(self.spans) + len(self.names)

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(self.values | other.values, self.spans | other.spans, self.names | other.names)

    # Learning

    def add(self, value: Value) -> None:
        """Learn a secret at its source: whole, and line by line."""
        for text in filter(None, map(_text_of, leaves(value))):
            self._learn(text)
            self._learn(text.strip())
            for line in map(str.strip, text.splitlines()):
                if len(line) >= SHORTEST_IN_A_WORD:
                    self._learn(line)

    def add_derived(self, value: Value) -> None:
        """Learn the marked texts in `value`. A marked list or map mixes secrets with ordinary words."""

        def learn(item: Value) -> None:
            text = item.value if isinstance(item, Secret) else None
            if not isinstance(text, str) or text in self.values or self.holds_secret(text):
                return
            (self.add if text.startswith("-----BEGIN") else self._learn)(text)

        transform(value, learn)

    def _learn(self, text: str) -> None:
        if len(text.strip()) >= SHORTEST and text != MASK and text not in self.values:
            self.values.add(text)
            if self._index.known:
                self._index.add(text)

    def add_source(self, source: SourceRef) -> None:
        if node := source.node:
            self.add_node(source.file, node)

    def add_node(self, file: str, node: yaml.Node) -> None:
        if node.value:
            line = node.start_mark.line + 1
            self.spans.add((file, line, node.start_mark.column + 1, max(line, last_line(node))))

    @property
    def _finder(self) -> Finder:
        """The index is built on first use, since most that load the secrets never search for them."""
        if len(self._index.known) != len(self.values):
            for secret in self.values - self._index.known:
                self._index.add(secret)
        return self._index

    # Texts

    def holds_secret(self, text: str) -> bool:
        return bool(self.values) and any(self._finder.find(as_bytes(text)))

    def mask(self, text: str) -> str:
        return self._mask_together([text])[0]

    def mask_reason(self, text: str) -> str:
        """For what a service said, which may repeat the whole of what it was sent."""
        return without_payloads(self.mask(text))

    def mask_lines(self, file: str, lines: Iterable[str], first: int = 1) -> list[str]:
        """Mask lines of a file, the first of which has the number `first`."""
        shown = list(lines)
        cuts: dict[int, int] = {}
        for start, column, end in (span[1:] for span in self.spans if span[0] == file):
            for index in range(max(start - first, 0), min(end - first + 1, len(shown))):
                line = shown[index]
                cut = column - 1 if index == start - first else len(line) - len(line.lstrip())
                if line.strip():
                    cuts[index] = min(cut, cuts.get(index, cut))
        for index, cut in cuts.items():
            shown[index] = shown[index][:cut] + MASK
        return self._mask_together(shown)

    def _mask_together(self, texts: list[str]) -> list[str]:
        """Search texts as the lines of one, which is quicker, and finds what is wrapped across them."""
        if not self.values:
            return texts
        lines = list(map(as_bytes, texts))
        if not (found := sorted(self._finder.find(b"\n".join(lines)))):
            return texts
        starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
        by_line: dict[int, list[Range]] = {}
        for start, end in _merged(found):
            for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                by_line.setdefault(index, []).append((max(start - starts[index], 0), end - starts[index]))
        return [
            _blanked(lines[index], by_line[index]) if index in by_line else text
            for index, text in enumerate(texts)
        ]

    # Values

    def mask_value(self, value: Value, *, keys: bool = True) -> Value:
        """Mask what is marked, and each text, number and key that holds a secret."""
        texts = list(dict.fromkeys(_unmarked_texts(value))) if self.values else []
        changed = {old: new for old, new in zip(texts, self._mask_together(texts), strict=True) if new != old}

        def masked(item: Value) -> Value:
            if isinstance(item, dict):
                return {changed.get(key, key) if keys else key: masked(part) for key, part in item.items()}
            if isinstance(item, list):
                return list(map(masked, item))
            if isinstance(item, str):
                return changed.get(item, item)
            return MASK if isinstance(item, Secret) or _text_of(item) in changed else item

        return masked(value)

    def masker(self, leaf: Callable[[Value], Value]) -> Callable[[Value], Value]:
        """`transform` and then `mask_value`, only once for a value that many resources share."""
        done: dict[int, tuple[Value, Value]] = {}

        def shown(value: Value) -> Value:
            if id(value) not in done:
                done[id(value)] = value, self.mask_value(transform(value, leaf))
            return done[id(value)][1]

        return shown

    def mark_settings(self, settings: Value) -> Value:
        """Mark what is given to hidden parameters. A value that is written out has no mark of its own."""
        return marked_by_name(settings, self.names)

    def mask_document(self, document: Value) -> Value:
        """Mask a parsed template or environment."""
        return self.mask_value(marked_document(document, self.names))

    def to_json(self) -> dict[str, Any]:
        spans = sorted(map(list, self.spans))
        return {"values": sorted(self.values), "spans": spans, "names": sorted(self.names)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        spans = {tuple(span) for span in data.get("spans", ())}
        return cls(set(data.get("values", ())), spans, set(data.get("names", ())))


def _text_of(item: Value) -> str | None:
    """A boolean has none: masking `True` wherever it occurs would tell the secret, and garble the rest."""
    return str(item) if type(item) in (str, int, float) else None


def _unmarked_texts(value: Value) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), dict):
            pending += (*reversed(item.values()), *item)
        elif isinstance(item, list):
            pending += reversed(item)
        elif text := _text_of(item):
            yield text


def _merged(ranges: list[Range]) -> Iterator[Range]:
    """Secrets that overlap become one mask, so that hiding one leaves no part of the other."""
    first, last = ranges[0]
    for start, end in ranges:
        if start >= last:
            yield first, last
            first = start
        last = max(last, end)
    yield first, last


def _blanked(line: bytes, ranges: list[Range]) -> str:
    parts, done = [], 0
    for start, end in ranges:
        if start < len(line):
            parts.append(line[done:start])
            done = end
    return as_bytes(MASK).join([*parts, line[done:]]).decode(errors="surrogatepass")
