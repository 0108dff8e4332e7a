"""Writes flattened JSON out as YAML, so that there are lines to point at.

PyYAML could write the text, but only parsing it again would tell where anything went, and the two are
slower than all the rest of validation. Here positions are noted on the way, and nodes made only on demand.
"""

import json
import re
import string
from functools import cached_property

import yaml

from orchweb.hot.places import Entry, Layout
from orchweb.hot.values import Value

INDENT = 2
_LONGEST_KEY = 1_000
"""YAML takes a longer one only after a question mark."""
_PLAIN_START = frozenset(f"{string.ascii_letters}_/$(")
_KEYWORDS = {"y", "n", "yes", "no", "true", "false", "on", "off", "null"}

Position = tuple[int, int, int, int]
"""Of an item or entry: its first line, the line and column where its value starts, and the line after it."""


def reconstruct(data: Value) -> Layout:
    writer = _Writer()
    position = writer.write("", data, 0, after_key=False)
    return Layout("\n".join(writer.lines) + "\n", writer.node(data, position), _EntriesOfMaps())


def _scalar(value: Value) -> str:
    if not isinstance(value, str):
        return re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))  # YAML wants a point before an exponent.
    if not value.isprintable():
        escaped = (
            value.encode("unicode_escape").decode().replace('"', '\\"')
        )  # Python's escapes are YAML's too.
        return f'"{escaped}"'
    is_plain = value[:1] in _PLAIN_START and value[-1] not in ": " and ": " not in value and " #" not in value
    if is_plain and (len(value) > 5 or value.lower() not in _KEYWORDS):
        return value
    return json.encoder.encode_basestring(value)


def _fits_block(text: str) -> bool:
    has_plain_ends = not text[0].isspace() and not text.removesuffix("\n")[-1].isspace()
    return has_plain_ends and text.replace("\n", "").replace("\t", "").isprintable()


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.positions: dict[int, list[Position]] = {}
        """Those of the parts of each list and map, by its id."""

    def write(self, start: str, value: Value, indent: int, *, after_key: bool) -> Position:
        """`start` is what comes before the value on its line, and `indent` that of any further lines."""
        lines = self.lines
        first = line = len(lines)
        column = len(start)
        if isinstance(value, (dict, list)) and value:
            if after_key:
                lines.append(start.rstrip())
                indent -= INDENT * isinstance(value, list)
                start, line, column = " " * indent, line + 1, indent
            self.positions[id(value)] = self._parts(start, value, indent)
        elif isinstance(value, str) and "\n" in value and _fits_block(value):
            margin = " " * max(indent, INDENT)
            lines.append(start + ("|" if value.endswith("\n") else "|-"))
            lines += [text and margin + text for text in value.removesuffix("\n").split("\n")]
        else:
            lines.append(start + _scalar(value))
        return first, line, column, len(lines)

    def _parts(self, start: str, value: dict[str, Value] | list[Value], indent: int) -> list[Position]:
        margin, positions = " " * indent, []
        if isinstance(value, list):
            for item in value:
                positions.append(self.write(f"{start}- ", item, indent + INDENT, after_key=False))
                start = margin
            return positions
        for key, item in value.items():
            if len(label := _scalar(key)) > _LONGEST_KEY:
                self.lines.append(f"{start}? {label}")
                start, label = margin, ""
            positions.append(self.write(f"{start}{label}: ", item, indent + INDENT, after_key=True))
            start = margin
        return positions

    def node(self, value: Value, position: Position) -> yaml.Node:
        _, line, column, after = position
        marks = _mark(line, column), _mark(after - 1, len(self.lines[after - 1]))
        if isinstance(value, dict | list):
            return (_Map if isinstance(value, dict) else _List)(self, value, *marks)
        return yaml.ScalarNode("", value if isinstance(value, str) else json.dumps(value), *marks)


def _mark(line: int, column: int) -> yaml.Mark:
    return yaml.Mark("", 0, line, column, None, 0)


class _Collection(yaml.CollectionNode):
    flow_style = True  # as far as `last_line` is concerned: its end mark is exact

    def __init__(self, writer: _Writer, data: Value, start_mark: yaml.Mark, end_mark: yaml.Mark) -> None:
        self._writer, self._data, self.start_mark, self.end_mark = writer, data, start_mark, end_mark
        self._positions = writer.positions.get(id(data), []) if data else []


class _List(_Collection, yaml.SequenceNode):
    @cached_property
    def value(self) -> list[yaml.Node]:
        return list(map(self._writer.node, self._data, self._positions))


class _Map(_Collection, yaml.MappingNode):
    @cached_property
    def entries(self) -> dict[str, Entry]:
        column = self.start_mark.column
        return {
            key: (
                yaml.ScalarNode("", key, _mark(at[0], column), _mark(at[0], column + len(_scalar(key)))),
                self._writer.node(item, at),
            )
            for (key, item), at in zip(self._data.items(), self._positions, strict=True)
        }

    @property
    def value(self) -> list[Entry]:
        return list(self.entries.values())


class _EntriesOfMaps(dict[yaml.Node, dict[str, Entry]]):
    def __missing__(self, node: yaml.Node) -> dict[str, Entry]:
        assert isinstance(node, _Map)
        return node.entries
