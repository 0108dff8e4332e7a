"""Template values as text, with a link on each key."""

import json
from collections.abc import Iterator, Mapping

from msgspec import Struct

from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value, reveal

LONGEST = 50_000
MAX_LINKS = 1_000
_ONE_LINE = 48

Piece = tuple[str, str]
"""A text, and the path of the value that a click on it traces, if any."""


class ValueLine(Struct, frozen=True):
    name: str
    path: str
    """Empty if the value cannot be traced."""
    pieces: list[Piece]
    is_text: bool
    """Otherwise the value is written as JSON."""
    is_null: bool
    is_secret: bool
    cut: int
    """How many characters are left out."""

    @property
    def is_block(self) -> bool:
        text = "".join(text for text, _ in self.pieces)
        return "\n" in text or len(text) > 60


class ValueFormatter(Struct, frozen=True):
    secrets: Secrets
    revealed: bool

    def entry(self, name: str, value: Value, prefix: str = "") -> ValueLine:
        """With a `prefix`, such as `web.properties`, the value and each of its keys can be traced."""
        true, masked = reveal(value), self.secrets.mask_value(value)
        shown, path = true if self.revealed else masked, prefix and f"{prefix}.{name}"
        text = format_value(shown)
        pieces = [(text[:LONGEST], "")]
        if path and isinstance(shown, dict | list):
            pieces = _limited(_pieces(shown, path, "\n" if "\n" in text else ""))
        is_text, cut = isinstance(true, str) and bool(true), max(0, len(text) - LONGEST)
        return ValueLine(name, path, pieces, is_text, true is None, true != masked, cut)

    def text(self, value: Value) -> str:
        return self.entry("", value).pieces[0][0]

    def entries(self, values: Mapping[str, Value], prefix: str = "") -> list[ValueLine]:
        """Nulls come last."""
        return sorted((self.entry(*item, prefix) for item in values.items()), key=lambda entry: entry.is_null)


def format_value(value: Value) -> str:
    """A value as it is shown and typed: a text as it is, and anything else as JSON."""
    if isinstance(value, str) and value:
        return value
    line = _json(value)
    return line if len(line) <= _ONE_LINE else json.dumps(value, ensure_ascii=False, indent=2)


def _json(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def _pieces(value: Value, path: str, margin: str) -> Iterator[Piece]:
    """The same text as `format_value` gives. A map's keys are the links, and a list's items."""
    if not (isinstance(value, dict | list) and value):
        yield _json(value), ""
        return
    is_map, inner = isinstance(value, dict), margin and f"{margin}  "
    yield "{" if is_map else "[", ""
    for number, (key, item) in enumerate(value.items() if isinstance(value, dict) else enumerate(value)):
        yield f",{inner or ' '}" if number else inner, ""
        below = f"{path}.{key}"
        if is_map:
            yield from ((_json(key), below), (": ", ""))
        if is_map or (item and isinstance(item, dict | list)):
            yield from _pieces(item, below, inner)
        else:
            yield _json(item), below
    yield margin + ("}" if is_map else "]"), ""


def _limited(pieces: Iterator[Piece]) -> list[Piece]:
    kept: list[Piece] = []
    room, links = LONGEST, 0
    for text, path in pieces:
        links += bool(path)
        link = path if links <= MAX_LINKS else ""
        if kept and not link and not kept[-1][1]:
            kept[-1] = (kept[-1][0] + text[:room], "")
        else:
            kept.append((text[:room], link))
        if (room := room - len(text)) <= 0:
            break
    return kept


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
