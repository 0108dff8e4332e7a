"""The moves and imports of a preview. Its address holds them, and its form passes them on."""

from collections.abc import Iterator, Mapping
from typing import Self
from urllib.parse import urlencode

from django.http import QueryDict
from msgspec import Struct

from orchweb.engine.refactoring.moves import Move
from orchweb.stacks.operations import Options

Pair = tuple[str, str, str]
"""`move` or `import`, an address, and the new address or the id."""


class Refactoring(Struct, frozen=True):
    pairs: tuple[Pair, ...] = ()

    @classmethod
    def read(cls, fields: QueryDict) -> Self:
        """A pair is the fields `move` and `to`, or `import` and `id`. For one address, the later wins."""
        found = {
            (verb, address.strip()): value.strip()
            for verb, second in _SECOND_FIELDS.items()
            for address, value in zip(fields.getlist(verb), fields.getlist(second), strict=False)
            if address.strip() and value.strip() and "\0" not in address + value
        }
        return cls(tuple((*key, value) for key, value in found.items()))

    @property
    def options(self) -> Options:
        return Options(moves=self._of("move"), imports=self._of("import"))

    def _of(self, wanted: str) -> Mapping[str, str]:
        return {address: value for verb, address, value in self.pairs if verb == wanted}

    @property
    def fields(self) -> list[tuple[str, str]]:
        return [
            field
            for verb, address, value in self.pairs
            for field in ((verb, address), (_SECOND_FIELDS[verb], value))
        ]

    @property
    def query(self) -> str:
        return urlencode(self.fields)

    @property
    def rows(self) -> Iterator[tuple[str, str, str, str]]:
        """Each pair, and the query without it."""
        for pair in self.pairs:
            yield *pair, Refactoring(tuple(other for other in self.pairs if other != pair)).query

    def with_moves(self, moves: list[Move]) -> "Refactoring":
        return Refactoring((*self.pairs, *(("move", move.old.link, move.new.link) for move in moves)))


_SECOND_FIELDS = {"move": "to", "import": "id"}
