"""The other places that matter to a diagnostic."""

from enum import StrEnum
from typing import TYPE_CHECKING, Self

from msgspec import Struct

if TYPE_CHECKING:  # Whoever only reads a report has no use for YAML.
    from orchweb.hot.diagnostics.source import SourceRef

LONGEST_LINE = 20_000
"""A snippet is cut to the width that is shown only after masking, which needs to see a secret whole."""


class Relation(StrEnum):
    SCRIPT = "script"
    """The line of a script that an error message names."""
    VALUE = "value"
    """Where the very value was written."""
    PART = "part"
    """Where something was written that the value is computed from."""
    USE = "use"
    """Another place that refuses the same value."""
    CHANGE = "change"
    """An input that has changed since the resource worked."""
    DECLARATION = "declaration"


class Related(Struct, frozen=True):
    file: str
    line: int
    column: int
    message: str
    relation: Relation
    snippet: str | None = None
    """The text of `line`."""

    @classmethod
    def at(cls, source: "SourceRef", message: str, relation: Relation) -> Self:
        found = source.range
        return cls(
            source.file,
            found.line,
            found.column,
            message,
            relation,
            line_of(source.document.lines, found.line),
        )


def line_of(lines: list[str], line: int) -> str | None:
    return lines[line - 1][:LONGEST_LINE] if line <= len(lines) else None
