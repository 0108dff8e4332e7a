"""Takes a text apart into the pieces that it is made of, to find where one of its lines is written."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from orchweb.engine.provenance.steps import Lead, Piece
from orchweb.hot.diagnostics.source import SourceRef, last_line, split_lines
from orchweb.hot.values import Unknown, reveal

_WRITTEN = ("literal", "setting", "default", "file")


def pieces(lead: Lead) -> Iterator[Piece]:
    text = reveal(lead.value)
    if lead.assembly:
        yield from lead.assembly()
    elif source := _passed_on(lead):
        yield from pieces(source)
    else:
        yield Piece(text if isinstance(text, str) else None, lead if lead.kind in _WRITTEN else None)


def _passed_on(lead: Lead) -> Lead | None:
    if lead.computes or (source := next(iter(lead.sources()), None)) is None:
        return None
    are_unknown = isinstance(lead.value, Unknown) and isinstance(source.value, Unknown)
    return source if are_unknown or reveal(source.value) == reveal(lead.value) else None


def cut(whole: Iterable[Piece], lengths: Iterable[int]) -> Iterator[list[Piece]]:
    """The pieces of each stretch of a known text, in turn."""
    pending = list(whole)[::-1]
    for length in lengths:
        stretch = []
        while length:
            piece = pending.pop()
            text = piece.text or ""
            if len(text) > length:
                pending.append(replace(piece, text=text[length:], offset=piece.offset + length))
            stretch.append(replace(piece, text=text[:length]))
            length -= min(len(text), length)
        yield stretch


def written_line(text: Iterable[Piece], number: int) -> tuple[str, list[str], int] | None:
    """The file, its lines, and that in which a line of a text is written, if that is certain.

    A line of several pieces goes by its first. A template's own text counts before what is put into it.
    """
    on_line: list[Piece] = []
    for piece in text:
        if piece.text is None:  # It may hold any number of lines.
            on_line.append(piece)
            break
        parts = piece.text.split("\n", number)
        if len(parts) >= number and (part := parts[number - 1]).strip():
            before = sum(len(earlier) + 1 for earlier in parts[: number - 1]) + len(part) - len(part.lstrip())
            on_line.append(replace(piece, offset=piece.offset + before))
        if (number := number - len(parts) + 1) < 1:
            break
    chosen = min(on_line, key=lambda piece: piece.depth, default=None)
    if chosen is None or chosen.text is None or (origin := chosen.origin) is None:
        return None
    whole = str(reveal(origin.value))
    if origin.file:
        return origin.file, split_lines(whole), len(split_lines(whole[: chosen.offset + 1]))
    if (source := origin.written_at) and (line := _line_in_scalar(source, whole, chosen.offset)):
        return source.file, source.document.lines, line
    return None


def _line_in_scalar(source: SourceRef, text: str, offset: int) -> int | None:
    """YAML may have folded or escaped the text, so a line counts only if it stands in the file as it is."""
    if (node := source.node) is None:
        return None
    first, last = node.start_mark.line + 1, last_line(node)
    if first >= last:
        return int(first)
    lines = [line.strip() for line in text.split("\n")]
    index = text.count("\n", 0, offset)
    written = enumerate(source.document.lines[first - 1 : last], first)
    alike = [number for number, line in written if line.strip() == lines[index]]
    return alike[lines[:index].count(lines[index])] if len(alike) == lines.count(lines[index]) else None
