"""Where a name is declared, where it is used, and what a file holds."""

from collections.abc import Collection, Iterator

from msgspec import Struct, field

from orchweb.authoring.assist.declarations import SECTION_KINDS
from orchweb.authoring.assist.forms import NameKind, Symbol
from orchweb.authoring.assist.library import FileKind, Library
from orchweb.authoring.assist.syntax import Element
from orchweb.authoring.assist.templates import VERSION
from orchweb.authoring.assist.text import Extent
from orchweb.authoring.assist.words import FileWords, Word


def definitions(library: Library, file: str, offset: int) -> list[Extent]:
    """For a mapped type: its template, and then the registry's entries that lead there."""
    word = FileWords(library, file).at(offset)
    found = [extent_of(library, symbol) for symbol in (word.symbols if word else ())]
    return [extent for extent in found if word and extent != word.extent] or found


def extent_of(library: Library, symbol: Symbol) -> Extent:
    key = library.syntax(symbol.file).key_at(symbol.path) if symbol.path else None
    return Extent(symbol.file, key.start, key.end) if key else Extent(symbol.file, 0, 0)


def references(library: Library, file: str, offset: int, *, with_declarations: bool = True) -> list[Extent]:
    if (word := FileWords(library, file).at(offset)) is None or not (symbols := set(word.symbols)):
        return []
    is_file = any(not symbol.path for symbol in symbols)
    found = words_like(library, None if is_file else word.text, [file, *(symbol.file for symbol in symbols)])
    extents = {other.extent for other in found if symbols.intersection(other.symbols)}
    if not with_declarations:
        extents -= {extent_of(library, symbol) for symbol in symbols}
    return sorted(extents)


def words_like(library: Library, name: str | None, also_in: Collection[str]) -> Iterator[Word]:
    """Each word with that text, in any file. With no name, each that may stand for a file."""
    for file in files_of(library, also_in):
        text = library.text(file) or ""
        if name is None or name in text or "\\" in text:  # A quoted name may be written with escapes.
            words = FileWords(library, file)
            for spot in words.syntax.spots():
                if (written := spot.element.text) and (name in written if name else _may_be_file(written)):
                    yield from (word for word in words.in_scalar(spot) if name in (None, word.text))


def files_of(library: Library, also: Collection[str] = ()) -> list[str]:
    names = {*library.names, *also, *(name for root in library.roots for name in root.files)}
    return [name for name in sorted(names) if library.kind(name) is not FileKind.OTHER]


def _may_be_file(text: str) -> bool:
    return "\n" not in text and text != VERSION


class Heading(Struct, frozen=True):
    name: str
    kind: NameKind
    detail: str
    extent: Extent
    """Of its name."""
    end: int
    """Of all that is under it."""
    children: "list[Heading]" = field(default_factory=list)


def outline(library: Library, file: str) -> list[Heading]:
    if library.kind(file) is FileKind.OTHER:
        return []

    def headings(holder: Element, kind: NameKind, is_top: bool) -> Iterator[Heading]:
        for name, (key, value) in holder.entries.items():
            if name.strip() and holder.start <= key.start <= holder.end:
                inner = SECTION_KINDS.get(name.replace("parameter_defaults", "parameters"), NameKind.KEY)
                children = list(headings(value, inner, False)) if is_top and value.start >= key.end else []
                detail = "" if is_top else (value / "type").text or ""
                yield Heading(
                    name, kind, detail, Extent(file, key.start, key.end), max(key.end, value.end), children
                )

    return list(headings(library.syntax(file).root, NameKind.KEY, True))
