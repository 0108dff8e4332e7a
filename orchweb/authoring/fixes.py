"""The edits that would put a diagnostic right. They go by its typed extras, and never by its words."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import product, starmap

import yaml
from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Correction
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.diagnostics.spelling import is_slip, words_of
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.resources.catalogue import find_type, type_names

_WORD = re.compile(r"\w([\w:./-]*\w)?")
"""Means the same with and without quotes, in a block and in brackets."""
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")


class TextEdit(Struct, frozen=True, order=True):
    """Replaces part of one line. As in a diagnostic, lines and characters count from 1, after any BOM."""

    line: int
    column: int
    end_column: int
    """Of the first character that stays."""
    text: str


class Fix(Struct, frozen=True):
    title: str
    file: str
    edit: TextEdit
    certain: bool = False
    """Nothing else can have been meant."""


def fixes_of(diagnostic: Diagnostic, document: Document | None) -> list[Fix]:
    """`document` is the diagnostic's file, as it was when that was found."""
    if document is None or document.reconstructed:
        return []
    correction = diagnostic.extras.correction
    place = (correction and correction.place) or (diagnostic.line or 0, diagnostic.column or 0)
    spots = _spots(document).get(place, [])
    fixes: list[Fix | None] = []
    if correction:
        fixes.append(next(filter(None, (_corrected(correction, spot, document) for spot in spots)), None))
    if diagnostic.code == codes.YAML_SURPRISE.name:
        fixes.append(_quoted(diagnostic.arguments.get("written"), spots, document))
    if version := diagnostic.extras.since:
        edit = _edit((document.top / "heat_template_version").node, None, version, document)
        fixes.append(Fix(f"Raise heat_template_version to {version}", document.name, edit) if edit else None)
    return list(filter(None, fixes))


def edited(text: str, edits: Iterable[TextEdit]) -> str:
    """Every other character stays. Of edits that overlap, the first is made."""
    starts = [int(text.startswith("\ufeff")), *(found.end() for found in _LINE_BREAK.finditer(text))]
    parts, done = list[str](), 0
    for edit in sorted(edits):
        if (start := starts[edit.line - 1] + edit.column - 1) >= done:
            parts += text[done:start], edit.text
            done = start + edit.end_column - edit.column
    return "".join([*parts, text[done:]])


class _Spot(Struct, frozen=True):
    """An entry of a map, or an item of a list, which is its own key."""

    key: yaml.Node
    value: yaml.Node
    holder: yaml.Node
    shared: set[yaml.Node]
    """The nodes of the document that aliases put in several places."""


@lru_cache(maxsize=16)
def _spots(document: Document) -> dict[tuple[int, int], list[_Spot]]:
    """By the line and column at which they start."""
    spots: dict[tuple[int, int], list[_Spot]] = {}
    seen, shared, pending = set[yaml.Node](), set[yaml.Node](), [document.source_map.root]
    while pending:
        if (node := pending.pop()) is None or node in shared:
            continue
        is_again = node in seen
        (shared if is_again else seen).add(node)
        for key, value in _pairs(node):
            pending += {key, value}
            if not is_again:
                start = key.start_mark.line + 1, key.start_mark.column + 1
                spots.setdefault(start, []).append(_Spot(key, value, node, shared))
    return spots


def _pairs(node: yaml.Node) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    if isinstance(node, yaml.CollectionNode):
        yield from (part if isinstance(part, tuple) else (part, part) for part in node.value)


def _corrected(correction: Correction, spot: _Spot, document: Document) -> Fix | None:
    node, certain = spot.value, correction.certain and not _doubts_declaration(correction, document)
    if correction.is_key:
        node, siblings = spot.key, document.source_map.entries.get(spot.holder, {}).keys()
        if correction.meant in siblings:
            return None
        certain &= not any(is_slip(key, correction.meant) for key in siblings - {correction.written})
    elif isinstance(node, yaml.SequenceNode):
        items = (item for item in node.value[correction.position :] if item.value == correction.written)
        node = next(items, node)
    if edit := _edit(node, correction.written, correction.meant, document):
        title = f"Change {correction.written} to {correction.meant}"
        return Fix(title, document.name, edit, certain and node not in spot.shared)
    return None


def _doubts_declaration(correction: Correction, document: Document) -> bool:
    """Whether the declaration may be what is misspelt or missing, so that a fix would change the meaning."""
    if not correction.declared:
        return False
    written, meant = (set(map(str.lower, words_of(name))) for name in (correction.written, correction.meant))
    if _are_words(written - meant) or any(
        starmap(_may_be_two_words, product(written - meant, meant - written))
    ):
        return True
    if correction.meant in type_names():
        return False
    uses = _word_counts(document)
    if _are_words(meant - written):
        return uses[correction.written] > max(uses[correction.meant], 1)
    return uses[correction.written] >= uses[correction.meant]


def _may_be_two_words(first: str, second: str) -> bool:
    """A short word with one letter changed is often another, as `mount` is beside `count`."""
    return len(first) == len(second) < 6 and sorted(first) != sorted(second)


def _are_words(words: set[str]) -> bool:
    return bool(words) and words <= _vocabulary()


@cache
def _vocabulary() -> set[str]:
    """The words of the field, as the resource types and their properties use them."""
    texts = list(type_names())
    for resource_type in filter(None, map(find_type, type_names())):
        texts += (f"{name} {rule.description}" for name, rule in (resource_type.properties or {}).items())
    return set(map(str.lower, words_of(" ".join(texts))))


@lru_cache(maxsize=16)
def _word_counts(document: Document) -> Counter[str]:
    return Counter(re.findall(r"\w+(?:-\w+)*", document.source_map.text))


def _quoted(written: str | None, spots: Iterable[_Spot], document: Document) -> Fix | None:
    """Never certain, since it changes the value that a deployed stack has."""
    for node in (node for spot in spots for node in (spot.value, spot.key) if node.value == written):
        if edit := _edit(node, None, node.value, document):
            return Fix(f"Put quotes around {written}", document.name, edit)
    return None


def _edit(node: yaml.Node | None, written: str | None, meant: str, document: Document) -> TextEdit | None:
    """Replace a scalar's text, or the file name at its end. Its quotes, anchor and tag stay."""
    if not isinstance(node, yaml.ScalarNode) or node.start_mark.line != node.end_mark.line:
        return None
    written = node.value if written is None else written
    if not written or not f"/{node.value}".endswith(f"/{written}"):
        return None
    line, end = node.end_mark.line + 1, node.end_mark.column - bool(node.style)
    if not document.lines[line - 1][:end].endswith(written):  # It is written with escapes.
        return None
    if not node.style and written == node.value and not is_plain(meant):
        meant = json.dumps(meant, ensure_ascii=False)
    elif not _WORD.fullmatch(meant):
        return None
    return TextEdit(line, end - len(written) + 1, end + 1, meant)


def is_plain(text: str) -> bool:
    with suppress(ProblemError):
        return bool(_WORD.fullmatch(text)) and load("", text, Limits())[0].data == text
    return False
