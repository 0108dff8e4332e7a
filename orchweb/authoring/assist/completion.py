"""What may be typed at a place."""

import json
import re

from msgspec import Struct

from orchweb.authoring.assist.forms import Candidate, NameKind
from orchweb.authoring.assist.library import Library
from orchweb.authoring.assist.syntax import Spot
from orchweb.authoring.assist.text import Extent
from orchweb.authoring.assist.words import FileWords
from orchweb.authoring.fixes import is_plain

_CARET = "\ue000"
"""Stands in the text where the cursor is, so that even an empty place is a word that YAML has a path for."""
_REST_OF_NAME = re.compile(r"[\w./-]*(::?[\w./-]+)*")
_SAFE = re.compile(r"[\w./%][\w./%-]*( ?:*[\w./%-]+)*")
_COLON = re.compile(r"""["']? *:""")


class Completion(Struct, frozen=True):
    candidate: Candidate
    text: str
    closer: str = ""
    """What follows the `text`, and the cursor."""

    @property
    def is_name(self) -> bool:
        """It is worth showing before a letter has been typed."""
        return self.candidate.kind is not NameKind.FUNCTION and not self.text.endswith(": ")


class Completions(Struct, frozen=True):
    extent: Extent
    """What each of them replaces."""
    items: list[Completion]


def complete(library: Library, file: str, offset: int) -> Completions:
    """The likeliest come first, and the editor picks those that match. This uses the library up."""
    text = library.text(file) or ""
    library.suppose(file, f"{text[:offset]}{_CARET}{text[offset:]}")
    words, none = FileWords(library, file), Completions(Extent(file, offset, offset), [])
    for spot in words.syntax.scalars_at(offset):
        element, lines = spot.element, words.syntax.lines
        before = text[element.start : offset]
        if element.style in ("|", ">") or lines.end_of_line(element.start) < offset or element.end == offset:
            continue
        *_, (start, _, form) = words.form(spot).names(before)
        rest = _REST_OF_NAME.match(text, offset, element.end - 1)
        after = rest[0] if rest else ""
        after = after.partition(".")[0] if form.splits(before[start:] + after) else after
        extent = Extent(file, element.start + start, offset + len(after))
        is_bare = not (start or element.style)
        items = (
            [] if spot.value else [Completion(found, _spelt(found, is_bare)) for found in form.values(None)]
        )
        if spot.value or _may_be_key(spot, text):
            colon = "" if element.style or _COLON.match(text, extent.end) else ": "
            taken = spot.parent.element.entries if spot.value and spot.parent else {}
            keys = [found for found in form.keys(None) if found.name not in taken]
            items += [Completion(found, _spelt(found, is_bare) + colon) for found in _without_calls(keys)]
        elif form.is_expression and is_bare:
            calls = (found for found in form.keys(None) if found.kind is NameKind.FUNCTION)
            items += [Completion(found, f"{{{found.name}: ", "}") for found in calls]
        if offered := _in_order(items):
            return Completions(extent, offered)
    return none


def _may_be_key(spot: Spot, text: str) -> bool:
    """A word that starts its line is as likely to get a colon as not."""
    start = spot.element.start
    margin = text[max(text.rfind("\n", 0, start), text.rfind("\r", 0, start)) + 1 : start]
    return not margin.strip(" \t-\ufeff") and not (spot.parent and spot.parent.element.style)


def _without_calls(keys: list[Candidate]) -> list[Candidate]:
    """A map whose keys are known is seldom given by a call."""
    return [found for found in keys if found.kind is not NameKind.FUNCTION] or keys


def _spelt(candidate: Candidate, is_bare: bool) -> str:
    name = candidate.name
    is_literal = candidate.kind in (NameKind.VALUE, NameKind.KEY, NameKind.FILE, NameKind.TYPE)
    is_safe = _SAFE.fullmatch(name) and (is_literal or is_plain(name))
    return name if is_safe or not is_bare else json.dumps(name, ensure_ascii=False)


def _in_order(items: list[Completion]) -> list[Completion]:
    by_name: dict[str, Completion] = {}
    for item in items:
        if item.candidate.is_offered and _CARET not in item.candidate.name:
            by_name.setdefault(item.candidate.name, item)
    return sorted(by_name.values(), key=lambda item: not (item.candidate.is_required and not item.is_name))
