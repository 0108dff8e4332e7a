"""Reads YAML that may be half typed.

libyaml does the reading. What it refuses is cut into blocks by indentation, and each is read by itself, so a
mistake costs only the rest of its own block.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from itertools import pairwise
from operator import truediv

import yaml
from msgspec import Struct, field

from orchweb.authoring.assist.text import Lines
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Value

MAX_DEPTH = 100
MAX_ALIASED = 200_000
"""How many elements the aliases of one file may stand for."""
_UNREADABLE = re.compile(
    "[^\t\n\r\x20-\x7e\x85\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd\U00010000-\U0010ffff]"
    r"|(?<=\\u)[dD](?=[89a-fA-F])"
)
"""What libyaml refuses outright, and JSON's escapes of surrogates."""
_CONSTANTS: dict[str, Value] = {
    spell(word): value
    for value, words in (
        (None, ("", "~", "null")),
        (True, ("true", "yes", "on")),
        (False, ("false", "no", "off")),
    )
    for word in words
    for spell in (str.lower, str.title, str.upper)
}
_DASH = re.compile(r"-(\s|$)")
_STAYS_IN_BLOCK = re.compile(r" *\t|\s*(#|[\]}]|$)")


class Element(Struct, eq=False):
    """A scalar has `text`, a map `pairs` and a list `items`. An alias is the element of its anchor."""

    start: int
    end: int
    text: str | None = None
    pairs: "list[Pair] | None" = None
    items: "list[Element] | None" = None
    style: str = ""
    """A scalar's quote, `|` or `>`, and `{` for a list or map in brackets."""
    is_verbatim: bool = False
    """From `start` to `end` lies exactly the `text`, without its quotes or anchor."""
    entries: "dict[str, Pair]" = field(default_factory=dict)
    """A map's, with merge keys applied and repeated keys settled."""
    size: int = 1
    depth: int = 1

    def __truediv__(self, step: str | int) -> "Element":
        if isinstance(step, int):
            return self.items[step] if self.items and step < len(self.items) else NOTHING
        return self.entries[step][1] if step in self.entries else NOTHING

    @property
    def data(self) -> Value:
        """Numbers stay text."""
        if self.items is not None:
            return [item.data for item in self.items]
        if self.pairs is not None:
            return {name: value.data for name, (_, value) in self.entries.items()}
        return self.text if self.style or self.text is None else _CONSTANTS.get(self.text, self.text)

    def close(self) -> "Element":
        """Work out what follows from the parts of a list or map, once it has them all."""
        parts = self.items or [part for pair in self.pairs or () for part in pair]
        self.size += sum(part.size for part in parts)
        self.depth += max((part.depth for part in parts), default=0)
        self.end = max([self.end, *(part.end for part in parts)])
        own = {}
        for key, value in self.pairs or ():
            for merged in reversed(_merged(key, value)):
                self.entries |= merged.entries
            if key.text is not None and not _merged(key, value):
                own[key.text] = key, value
        self.entries |= own
        return self


Pair = tuple[Element, Element]
NOTHING = Element(0, 0)
_Opened = list[tuple[Element, list[Element], str | None]]
"""The lists and maps that have begun and not ended, each with its parts so far and its anchor."""


def _merged(key: Element, value: Element) -> list[Element]:
    return (value.items or [value]) if key.text == "<<" and not key.style else []


class Spot(Struct, eq=False):
    """One way from the top of a file to an element. Through aliases, there may be several."""

    element: Element
    parent: "Spot | None" = None
    step: str | int = ""
    value: Element | None = None
    """Set if the element is a key."""

    @property
    def path(self) -> Path:
        return (*self.parent.path, self.step) if self.parent else ()

    def inside(self, element: Element | None = None) -> "Iterator[Spot]":
        element = element or self.element
        for index, item in enumerate(element.items or ()):
            yield Spot(item, self, index)
        for key, value in element.pairs or ():
            for merged in _merged(key, value):
                yield from self.inside(merged)
            if key.text is not None and not _merged(key, value):
                yield Spot(key, self, key.text, value)
                yield Spot(value, self, key.text)


class Syntax:
    def __init__(self, text: str) -> None:
        self.text, self.lines = text, Lines(text)
        reader = _BlockReader(self.lines)
        self.root = reader.read()
        self.is_whole = reader.is_whole
        """Nothing had to be guessed or left out."""

    @cached_property
    def data(self) -> Value:
        return self.root.data

    def spots(self, enters: Callable[[Element], bool] = bool) -> Iterator[Spot]:
        """In the order of the text."""
        pending = [Spot(self.root)]
        while pending:
            yield (spot := pending.pop())
            pending += reversed([inner for inner in spot.inside() if enters(inner.element)])

    def scalars_at(self, offset: int) -> Iterator[Spot]:
        """A cursor just after a word is still on it."""
        near = self.spots(lambda part: part.text is None or part.start <= offset <= part.end)
        return (spot for spot in near if spot.element.text)

    def key_at(self, path: Path) -> Element | None:
        """An item is its own key."""
        holder = reduce(truediv, path[:-1], self.root)
        if path[-1] in holder.entries:
            return holder.entries[str(path[-1])][0]
        return None if (item := holder / path[-1]) is NOTHING else item


class _BlockReader:
    def __init__(self, lines: Lines) -> None:
        self._starts = lines.yaml_starts
        text = _UNREADABLE.sub("0", lines.text[self._starts[0] :])
        text = text.replace("\t", " ") if text.lstrip().startswith("{") else text  # JSON may be indented so.
        text = " " * self._starts[0] + text
        self._lines = [text[start:end] for start, end in pairwise([*self._starts, len(text)])]
        self._text = lines.text
        self._anchors: dict[str, Element] = {}
        self._aliased = 0
        self.is_whole = True

    def read(self) -> Element:
        element, self.is_whole = self._parse(0, len(self._lines))
        return element if self.is_whole else self._by_blocks(0, len(self._lines), 0)

    def _lenient(self, first: int, last: int, depth: int) -> Element:
        element, is_whole = self._parse(first, last)
        return element if is_whole or depth > MAX_DEPTH else self._by_blocks(first, last, depth)

    def _by_blocks(self, first: int, last: int, depth: int) -> Element:
        if not (heads := list(self._heads(first, last))):
            return self._parse(first, last)[0]
        if len(heads) == 1:
            return self._block(heads[0], last, depth)
        parts = [self._lenient(head, end, depth + 1) for head, end in pairwise([*heads, last])]
        whole = Element(parts[0].start, parts[0].start)
        if parts[0].items is not None:
            whole.items = [item for part in parts for item in part.items or ()]
        else:
            whole.pairs = [pair for part in parts for pair in _as_pairs(part)]
        return whole.close()

    def _heads(self, first: int, last: int) -> Iterator[int]:
        """The lines that start a block. The items of a list may be no further in than its key."""
        indent, is_item = None, False
        for number in range(first, last):
            line = self._lines[number]
            if _STAYS_IN_BLOCK.match(line):
                continue
            margin = len(line) - len(line.lstrip(" "))
            has_dash = bool(_DASH.match(line, margin))
            if indent is None or margin < indent or (margin == indent and (is_item or not has_dash)):
                indent, is_item = margin, has_dash
                yield number

    def _block(self, head: int, last: int, depth: int) -> Element:
        line = self._lines[head]
        if _DASH.match(line.lstrip(" ")):
            self._lines[head] = line.replace("-", " ", 1)
            item = self._lenient(head, last, depth + 1)
            return Element(item.start, item.end, items=[item]).close()
        alone, is_whole = self._parse(head, head + 1)
        if not is_whole:
            return self._parse(head, last)[0]
        if alone.style != "{" and len(pairs := _as_pairs(alone)) == 1 and pairs[0][1].text == "":
            body = self._lenient(head + 1, last, depth + 1)
            return Element(alone.start, alone.end, pairs=[(pairs[0][0], body)]).close()
        return alone

    def _parse(self, first: int, last: int, closer: str = "") -> tuple[Element, bool]:
        """As much of some lines as comes before a mistake, and whether that is all of them."""
        text = "".join(self._lines[first:last])
        top = Element(0, 0, items=[])
        opened: _Opened = [(top, [], None)]
        is_whole = not closer
        try:
            for event in yaml.parse(text.rstrip() + closer if closer else text, yaml.CSafeLoader):
                if not self._take(event, first, opened):
                    is_whole = False
                    break
        except yaml.MarkedYAMLError as error:
            if not closer and "quoted scalar" in (error.context or "") and (mark := error.context_mark):
                quote = self._lines[first + mark.line][mark.column]
                return self._parse(first, first + mark.line + 1, quote)
            is_whole = False
        while len(opened) > 1:
            self._close(opened)
        documents = opened[0][1]
        start = self._offset(first, 0)
        return documents[0] if documents else Element(start, start, ""), is_whole and len(documents) < 2

    def _offset(self, line: int, column: int) -> int:
        return (
            min(self._starts[line] + column, len(self._text)) if line < len(self._starts) else len(self._text)
        )

    def _take(self, event: yaml.Event, first: int, opened: _Opened) -> bool:
        """False if the event goes past a limit."""
        assert event.start_mark
        assert event.end_mark
        start = self._offset(first + event.start_mark.line, event.start_mark.column)
        end = self._offset(first + event.end_mark.line, event.end_mark.column)
        if isinstance(event, yaml.ScalarEvent):
            opened[-1][1].append(scalar := self._scalar(event, start, end))
            if event.anchor:
                self._anchors[event.anchor] = scalar
        elif isinstance(event, yaml.AliasEvent):
            anchored = self._anchors.get(event.anchor or "") or Element(start, end)
            self._aliased += anchored.size
            if self._aliased > MAX_ALIASED or len(opened) + anchored.depth > MAX_DEPTH:
                return False
            opened[-1][1].append(anchored)
        elif isinstance(event, yaml.CollectionStartEvent):
            is_map, style = isinstance(event, yaml.MappingStartEvent), "{" if event.flow_style else ""
            element = Element(start, start, None, [] if is_map else None, None if is_map else [], style)
            opened.append((element, [], event.anchor))
        elif isinstance(event, yaml.CollectionEndEvent):
            if opened[-1][0].style:
                opened[-1][0].end = end
            self._close(opened)
        return len(opened) <= MAX_DEPTH

    def _scalar(self, event: yaml.ScalarEvent, start: int, end: int) -> Element:
        text, style = event.value, event.style or ""
        for stop in (end - 1, end) if style else (end,):  # A quote may be yet to be closed.
            if style not in ("|", ">") and self._text.startswith(text, stop - len(text)):
                return Element(stop - len(text), stop, text, style=style, is_verbatim=True)
        return Element(start, end, text, style=style)

    def _close(self, opened: _Opened) -> None:
        element, parts, anchor = opened.pop()
        if element.pairs is None:
            element.items = parts
        else:
            parts += [Element(parts[-1].end, parts[-1].end, "")] if len(parts) % 2 else []
            element.pairs = list(zip(parts[::2], parts[1::2], strict=True))
        opened[-1][1].append(element.close())
        if anchor:
            self._anchors[anchor] = element


def _as_pairs(element: Element) -> list[Pair]:
    """Among keys, a word is a key that has no colon yet."""
    if element.text:
        return [(element, Element(element.end, element.end, ""))]
    return element.pairs or []
