"""Lines of a stack's files, masked and coloured."""

from collections.abc import Sequence
from functools import cache, cached_property
from textwrap import dedent

from msgspec import Struct

from orchweb.hot.diagnostics.colouring import coloured
from orchweb.hot.secrets import Secrets
from orchweb.stacks import reports
from orchweb.stacks.models import Revision, Stack
from orchweb.web.display.values import shortened

LONGEST_LINE = 2_000
MAX_LINES = 5_000


class SourceLine(Struct, frozen=True):
    number: int
    pieces: list[tuple[str, str]]
    """The CSS class and text of each piece."""
    marked: bool


class Excerpt(Struct, frozen=True):
    file: str
    line: int | None
    lines: list[SourceLine]
    reconstructed: bool = False
    cut: int = 0
    """How many of the lines that were asked for are left out."""


def excerpt(file: str, line: int | None, texts: Sequence[str], first: int, reconstructed: bool) -> Excerpt:
    """`texts` begin at the line `first`."""
    start = max(0, min((line or 0) - first - MAX_LINES // 2, len(texts) - MAX_LINES))
    shown = [shortened(text, LONGEST_LINE) for text in texts[start:][:MAX_LINES]]
    lines = [
        SourceLine(number, pieces, number == line)
        for number, pieces in enumerate(coloured(file, shown), first + start)
    ]
    return Excerpt(file, line, lines, reconstructed, len(texts) - len(shown))


class ShownSources:
    """Reads each file of a revision at most once, and masks only the lines that are shown."""

    def __init__(self, stack: Stack, revision: Revision) -> None:
        self._stack, self._revision = stack, revision
        self._read = cache(lambda file: reports.source(revision, file, Secrets()))

    @cached_property
    def _secrets(self) -> Secrets:
        """An edit moves lines, so the ranges to mask are those of this revision."""
        return reports.secrets_of(self._stack, self._revision.pk)

    def texts(self, file: str, first: int, last: int | None) -> list[str]:
        source = self._read(file)
        return self._secrets.mask_lines(file, source.lines[first - 1 : last], first) if source else []

    def around(self, file: str, line: int, last: int) -> Excerpt | None:
        """From `line` to `last`, after the line above if that is the key which holds it."""
        if (source := self._read(file)) is None:
            return None
        first = max(line, 1)
        if 1 < line <= len(source.lines):
            above, own = (len(text) - len(text.lstrip()) for text in source.lines[line - 2 : line])
            first -= 0 < above < own
        return excerpt(file, line, self.texts(file, first, last), first, source.reconstructed)

    def line(self, file: str, line: int) -> Excerpt | None:
        """That line without its indentation, and the next if it ends in a key."""
        if not (source := self._read(file)) or not (texts := self.texts(file, line, line + 1)):
            return None
        shown = texts if texts[0].partition(" #")[0].rstrip().endswith(":") else texts[:1]
        return excerpt(file, line, dedent("\n".join(shown)).split("\n"), line, source.reconstructed)

    def whole(self, file: str, line: int | None = None) -> Excerpt | None:
        source = self._read(file)
        return excerpt(file, line, self.texts(file, 1, None), 1, source.reconstructed) if source else None
