"""Files as their authors wrote them, and places in them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import yaml
from msgspec import Struct

Path = tuple[str | int, ...]
Found = TypeVar("Found")
NodePair = tuple[yaml.Node, yaml.Node]


class SourceRange(Struct, frozen=True):
    """A key or item, and the last line of the value under it. Lines and columns count from 1."""

    line: int
    column: int
    end_line: int
    width: int = 1


class SourceMap:
    """The text to show for a document, and the YAML nodes that give positions in it."""

    def __init__(
        self,
        text: str,
        root: yaml.Node | None = None,
        entries: dict[yaml.Node, dict[str, NodePair]] | None = None,
    ) -> None:
        self.text, self.root = text, root
        self.entries = {} if entries is None else entries
        """The entries of each map, with merge keys applied and repeated keys settled."""


class Document:
    """A parsed file. A `reconstructed` one arrived as flattened JSON, and is shown as YAML."""

    def __init__(
        self, name: str, data: Any, layout: Callable[[], SourceMap], *, reconstructed: bool = False
    ) -> None:
        self.name, self.data, self.reconstructed = name, data, reconstructed
        self._layout = layout
        self._ranges: dict[Path, SourceRange] = {}
        self._scans: dict[object, list[Any]] = {}

    def scanned(self, scan: Callable[[Any], Iterable[Found]], content: object) -> list[Found]:
        """What `scan` finds in `content`, which follows from this file alone. An editor asks at each key."""
        if scan not in self._scans:
            self._scans[scan] = list(scan(content))
        return self._scans[scan]

    @cached_property
    def source_map(self) -> SourceMap:
        return self._layout()

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.source_map.text)

    @property
    def top(self) -> "SourceRef":
        return SourceRef(self)

    def range_at(self, path: Path) -> SourceRange:
        if path not in self._ranges:
            entries = list(self.entries_along(path))
            self._ranges[path] = range_of(*entries[-1]) if entries else SourceRange(1, 1, 1)
        return self._ranges[path]

    def entries_along(self, path: Path) -> Iterator[NodePair]:
        """The key and value nodes on the way to `path`, as far as it exists. An item is its own key."""
        node = self.source_map.root
        for step in path:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                entry = node.value[step], node.value[step]
            elif isinstance(node, yaml.MappingNode) and step in (entries := self.source_map.entries[node]):
                entry = entries[str(step)]
            else:
                return
            yield entry
            node = entry[1]


class SourceRef(Struct, frozen=True):
    """A path into a document. `source / "properties" / 0` goes further in."""

    document: Document
    path: Path = ()
    exact: SourceRange | None = None
    """Overrides the path's position, for syntax errors and repeated keys."""

    def __truediv__(self, step: str | int) -> "SourceRef":
        return SourceRef(self.document, (*self.path, step))

    def below(self, path: Path) -> "SourceRef":
        return SourceRef(self.document, self.path + path) if path else self

    @property
    def file(self) -> str:
        return self.document.name

    @property
    def dotted(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def range(self) -> SourceRange:
        """The position of the path, or of as much of it as the file spells out."""
        if self.exact:
            return self.exact
        return self.document.range_at(self.path)

    @property
    def node(self) -> yaml.Node | None:
        """The value written at exactly this path."""
        entries = list(self.document.entries_along(self.path))
        return entries[-1][1] if entries and len(entries) == len(self.path) else None


def range_of(key: yaml.Node, value: yaml.Node) -> SourceRange:
    start, end = key.start_mark, key.end_mark
    width = end.column - start.column if end.line == start.line else 1
    return SourceRange(start.line + 1, start.column + 1, max(start.line + 1, last_line(value)), max(width, 1))


def last_line(node: yaml.Node) -> int:
    # A block's own end mark lies at the next token, past any blank lines and comments.
    while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        last = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        if last is node or last.start_mark.index < node.start_mark.index:  # An alias has its anchor's marks.
            break
        node = last
    return int(node.end_mark.line + (node.end_mark.column > 0))


_YAML_BREAKS = str.maketrans(dict.fromkeys("\r\x85\u2028\u2029", "\n"))


def split_lines(text: str) -> list[str]:
    """Split where YAML counts a new line."""
    return text.replace("\r\n", "\n").translate(_YAML_BREAKS).removesuffix("\n").split("\n")
