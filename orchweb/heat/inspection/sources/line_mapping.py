"""Moves a diagnostic from the deployed version of a template to the same key in the checkout's version.

Lines are masked, and looked up, by a file's name. So the checkout's version has a name of its own.
"""

from collections.abc import Collection, Mapping

from msgspec.structs import asdict, replace

from orchweb.engine.state import FileRange
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Frame
from orchweb.hot.diagnostics.source import Document, SourceRef

_DEFINITION = 2
"""The length of the path of a resource, an output or a parameter."""


def alias(file: str) -> str:
    return f"./{file}"


def with_names(diagnostic: Diagnostic, names: Mapping[str, str]) -> Diagnostic:
    trace = tuple(replace(frame, file=names.get(frame.file, frame.file)) for frame in diagnostic.trace)
    related = tuple(replace(place, file=names.get(place.file, place.file)) for place in diagnostic.related)
    file = diagnostic.file and names.get(diagnostic.file, diagnostic.file)
    return replace(diagnostic, file=file, trace=trace, related=related)


def relocated(
    diagnostic: Diagnostic, deployed: Bundle, changed: Mapping[str, Document], edited: Collection[str]
) -> Diagnostic:
    """`changed` are the checkout's templates that differ from Heat's, and `edited` all such files."""

    def counterpart(file: str | None, line: int | None) -> SourceRef | None:
        if not (file and line and file in changed):
            return None
        path = _at(deployed.document(file)[0], line).path
        is_there = len(list(changed[file].entries_along(path))) >= min(len(path), _DEFINITION)
        return changed[file].top.below(path) if is_there else None

    def frame(old: Frame) -> Frame:
        source = counterpart(old.file, old.line)
        return replace(old, file=alias(old.file), line=source.range.line) if source else old

    def place(old: Related) -> Related:
        if old.file not in edited:
            return old
        lines = changed[old.file].lines if old.file in changed else ()
        same = [number for number, line in enumerate(lines, 1) if line == old.snippet]
        if len(same) == 1:
            return replace(old, file=alias(old.file), line=same[0])
        return replace(old, message=f"{old.message} That is the file as it was deployed, which yours is not.")

    related = tuple(map(place, diagnostic.related))
    diagnostic = replace(diagnostic, trace=tuple(map(frame, diagnostic.trace)), related=related)
    if (source := counterpart(diagnostic.file, diagnostic.line)) is None:
        return diagnostic
    source_range, lines = source.range, source.document.lines
    snippet = "".join(lines[source_range.line - 1 : source_range.line])
    location = replace(FileRange.of(source), file=alias(source.file))
    return replace(
        diagnostic, **asdict(location), width=source_range.width, snippet=snippet, reconstructed=False
    )


def _at(document: Document, line: int) -> SourceRef:
    """The innermost key that starts on a line. A reconstruction has one key to a line."""
    source, data = document.top, document.data
    while isinstance(data, dict | list):
        steps = data if isinstance(data, dict) else range(len(data))
        ranges = ((step, (source / step).range) for step in steps)
        step = next((step for step, lines in ranges if lines.line <= line <= lines.end_line), None)
        if step is None:
            break
        source, data = source / step, data[step]
    return source
