"""Shows flattened JSON as YAML, so that there are lines to point at.

PyYAML could write the text, but only parsing it again would tell where anything went, and the two are
slower than all the rest of validation. Here a position is found by counting the lines of what comes before
it, and text and nodes are made only on demand.
"""

import json
import re
import string
from functools import cached_property

import yaml

from orchweb.hot.diagnostics.source import NodePair, SourceMap
from orchweb.hot.values import CONTAINERS, Value

INDENT = 2
_LONGEST_KEY = 1_000
"""YAML takes a longer one only after a question mark."""
_SAFE_KEY = _LONGEST_KEY // 10
"""A shorter key fits however it is escaped."""
_PLAIN_START = frozenset(f"{string.ascii_letters}_/$(")
_KEYWORDS = {"y", "n", "yes", "no", "true", "false", "on", "off", "null"}


class Reconstruction(SourceMap):
    def __init__(self, data: Value) -> None:
        self._data = data
        self._heights: dict[int, int] = {}
        """The heights of lists and maps, by id."""
        self.root, self.entries = self.node(data, 0, 0), _EntriesOfMaps()

    @cached_property
    def text(self) -> str:  # type: ignore[override]
        lines: list[str] = []
        _write(lines, "", self._data, 0)
        return "\n".join([*lines, ""])

    def node(self, value: Value, line: int, column: int) -> yaml.Node:
        node_class = _Map if isinstance(value, dict) else _List if isinstance(value, list) else _Scalar
        return node_class(self, value, _mark(line, column))

    def height(self, value: Value) -> int:
        """How many lines `_write` gives."""
        if type(value) is str:
            return 1 + value.count("\n") + (value[-1] != "\n") if _is_block(value) else 1
        if not (value and isinstance(value, CONTAINERS)):
            return 1
        if (lines := self._heights.get(id(value))) is None:
            lines = self._map_height(value) if isinstance(value, dict) else sum(map(self.height, value))
            self._heights[id(value)] = lines
        return lines

    def _map_height(self, entries: dict[str, Value]) -> int:
        lines = len(entries)
        for key, item in entries.items():
            if type(item) is not str or "\n" in item:
                lines += self.height(item) - (not _is_nested(item))
            if len(key) >= _SAFE_KEY:
                lines += _is_long(key)
        return lines


def _is_nested(value: Value) -> bool:
    """Whether it has parts, each of which starts a line."""
    return isinstance(value, CONTAINERS) and len(value) > 0


def _is_block(text: str) -> bool:
    if "\n" not in text or text[0].isspace() or text.removesuffix("\n")[-1].isspace():
        return False
    return text.replace("\n", "").replace("\t", "").isprintable()


def _is_long(key: str) -> bool:
    return len(key) >= _SAFE_KEY and len(_scalar(key)) > _LONGEST_KEY


def _scalar(value: Value) -> str:
    if not isinstance(value, str):
        return re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))  # YAML wants a point before an exponent.
    if not value.isprintable():
        # Python's escapes are YAML's too.
        return '"{}"'.format(value.encode("unicode_escape").decode().replace('"', '\\"'))
    is_plain = value[:1] in _PLAIN_START and value[-1] not in ": " and ": " not in value and " #" not in value
    if is_plain and (len(value) > 5 or value.lower() not in _KEYWORDS):
        return value
    return json.encoder.encode_basestring(value)


def _write(lines: list[str], start: str, value: Value, indent: int) -> None:
    """`start` is what comes before the value on its line, and `indent` that of any further lines."""
    margin = " " * indent
    if isinstance(value, str) and _is_block(value):
        lines.append(start + ("|" if value.endswith("\n") else "|-"))
        lines += (text and margin.ljust(INDENT) + text for text in value.removesuffix("\n").split("\n"))
    elif not _is_nested(value):
        lines.append(start + _scalar(value))
    elif isinstance(value, list):
        for item in value:
            _write(lines, f"{start}- ", item, indent + INDENT)
            start = margin
    else:
        for key, item in value.items():
            label = _scalar(key)
            if _is_long(key):
                lines.append(f"{start}? {label}")
                start, label = margin, ""
            if _is_nested(item):
                lines.append(f"{start}{label}:")
                _write(lines, " " * (inner := _indent_below(item, indent)), item, inner)
            else:
                _write(lines, f"{start}{label}: ", item, indent + INDENT)
            start = margin


def _indent_below(value: Value, key_indent: int) -> int:
    return key_indent if isinstance(value, list) else key_indent + INDENT


def _mark(line: int, column: int) -> yaml.Mark:
    return yaml.Mark("", 0, line, column, None, 0)


class _Node(yaml.Node):
    flow_style = True  # as far as `last_line` is concerned: its end mark is exact

    def __init__(self, whole: Reconstruction, data: Value, start: yaml.Mark) -> None:
        self._whole, self._data, self.start_mark = whole, data, start

    @cached_property
    def end_mark(self) -> yaml.Mark:  # type: ignore[override]
        line, column = self.start_mark.line, self.start_mark.column
        if (height := self._whole.height(self._data)) > 1:
            return _mark(line + height, 0)
        lines: list[str] = []
        _write(lines, "", self._data, 0)
        return _mark(line, column + len(lines[0]))


class _Scalar(_Node, yaml.ScalarNode):
    @property
    def value(self) -> str:
        return self._data if isinstance(self._data, str) else json.dumps(self._data)


class _List(_Node, yaml.SequenceNode):
    @cached_property
    def value(self) -> list[yaml.Node]:
        line, nodes = self.start_mark.line, []
        for item in self._data:
            nodes.append(self._whole.node(item, line, self.start_mark.column + INDENT))
            line += self._whole.height(item)
        return nodes


class _Map(_Node, yaml.MappingNode):
    @cached_property
    def entries(self) -> dict[str, NodePair]:
        line, column = self.start_mark.line, self.start_mark.column
        entries: dict[str, NodePair] = {}
        for key, item in self._data.items():
            key_end = column + len(_scalar(key))
            key_node = yaml.ScalarNode("", key, _mark(line, column), _mark(line, key_end))
            if _is_long(key):
                line, key_end = line + 1, column
            line += _is_nested(item)
            start = _indent_below(item, column) if _is_nested(item) else key_end + len(": ")
            entries[key] = key_node, self._whole.node(item, line, start)
            if len(entries) < len(self._data):  # The last is often most of a template: its outputs.
                line += self._whole.height(item)
        return entries

    @property
    def value(self) -> list[NodePair]:
        return list(self.entries.values())


class _EntriesOfMaps(dict[yaml.Node, dict[str, NodePair]]):
    def __missing__(self, node: yaml.Node) -> dict[str, NodePair]:
        assert isinstance(node, _Map)
        return node.entries
