"""Diagnostics and their fixes, as places in the text that an editor has."""

from collections.abc import Iterator

from msgspec import Struct

from orchweb.authoring.assist.text import Extent, Lines
from orchweb.authoring.fixes import fixes_of
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Document


class QuickFix(Struct, frozen=True):
    title: str
    extent: Extent
    text: str
    is_certain: bool


def underlined(diagnostic: Diagnostic, lines: Lines) -> Extent:
    """The lines of flattened JSON are those of a rendering, so its diagnostics lie at its start."""
    line, column = (1, 1) if diagnostic.reconstructed else (diagnostic.line or 1, diagnostic.column or 1)
    start = lines.yaml_offset(line - 1, column - 1)
    return Extent(diagnostic.file or "", start, lines.yaml_offset(line - 1, column - 1 + diagnostic.width))


def quick_fixes(diagnostic: Diagnostic, document: Document | None, lines: Lines) -> Iterator[QuickFix]:
    for fix in fixes_of(diagnostic, document):
        start, end = (
            lines.yaml_offset(fix.edit.line - 1, at - 1) for at in (fix.edit.column, fix.edit.end_column)
        )
        yield QuickFix(fix.title, Extent(fix.file, start, end), fix.edit.text, fix.certain)
