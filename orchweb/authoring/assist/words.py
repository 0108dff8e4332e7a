"""The names that are written in a file, each with the grammar's word on it."""

from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct

from orchweb.authoring.assist.companions import grammar_of
from orchweb.authoring.assist.forms import Candidate, Form, Offer, Symbol, named
from orchweb.authoring.assist.library import Library
from orchweb.authoring.assist.syntax import Spot
from orchweb.authoring.assist.text import Extent


class Word(Struct, frozen=True, dict=True):
    """A scalar, or one of the names that dots join in it."""

    text: str
    extent: Extent
    spot: Spot
    offer: Offer

    @cached_property
    def meanings(self) -> list[Candidate]:
        return named(self.offer, self.text)

    @property
    def symbols(self) -> list[Symbol]:
        return list(dict.fromkeys(symbol for found in self.meanings for symbol in found.symbols))


class FileWords:
    def __init__(self, library: Library, file: str) -> None:
        self.file, self.syntax = file, library.syntax(file)
        self._top = grammar_of(library, file)
        self._forms: dict[Spot, Form] = {}

    def form(self, spot: Spot) -> Form:
        """A key has the form of its map."""
        if spot.parent and spot.value:
            return self.form(spot.parent)
        if spot not in self._forms:
            shape = self.form(spot.parent).below(spot.step) if spot.parent else self._top
            self._forms[spot] = shape(spot.element)
        return self._forms[spot]

    def in_scalar(self, spot: Spot) -> Iterator[Word]:
        element, form = spot.element, self.form(spot)
        for offset, name, own in form.names(element.text or ""):
            start = element.start + offset
            ends = (start, start + len(name)) if element.is_verbatim else (element.start, element.end)
            yield Word(name, Extent(self.file, *ends), spot, own.keys if spot.value else own.values)

    def at(self, offset: int) -> Word | None:
        """Under an anchor, a word may have a meaning only where an alias puts it."""
        words = (word for spot in self.syntax.scalars_at(offset) for word in self.in_scalar(spot))
        here = (word for word in words if word.extent.start <= offset <= word.extent.end)
        return next((word for word in here if word.meanings), None)
