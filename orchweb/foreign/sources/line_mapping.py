"""Moves a diagnostic from the deployed version of a template to the same key in the checkout's version.

Lines are masked, and looked up, by a file's name. So the checkout's version has a name of its own.
"""

from collections.abc import Mapping
from dataclasses import replace

from orchweb.engine.state import Location
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics import Diagnostic, Frame
from orchweb.hot.places import Document, Place

_DEFINITION = 2
"""The length of the path of a resource, an output or a parameter."""


def alias(file: str) -> str:
    return f"./{file}"


def with_names(one: Diagnostic, names: Mapping[str, str]) -> Diagnostic:
    trace = tuple(replace(frame, file=names.get(frame.file, frame.file)) for frame in one.trace)
    return replace(one, file=one.file and names.get(one.file, one.file), trace=trace)


def relocated(one: Diagnostic, deployed: Bundle, changed: Mapping[str, Document]) -> Diagnostic:
    def counterpart(file: str | None, line: int | None) -> Place | None:
        if not (file and line and file in changed):
            return None
        path = _at(deployed.document(file)[0], line).path
        is_there = len(list(changed[file].entries_along(path))) >= min(len(path), _DEFINITION)
        return changed[file].top.below(path) if is_there else None

    def frame(old: Frame) -> Frame:
        place = counterpart(old.file, old.line)
        return replace(old, file=alias(old.file), line=place.span.line) if place else old

    one = replace(one, trace=tuple(map(frame, one.trace)))
    if (place := counterpart(one.file, one.line)) is None:
        return one
    span, lines = place.span, place.document.lines
    snippet = "".join(lines[span.line - 1 : span.line])
    location = replace(Location.of(place), file=alias(place.file))
    return replace(one, **vars(location), width=span.width, snippet=snippet, reconstructed=False)


def _at(document: Document, line: int) -> Place:
    """The innermost key that starts on a line. A reconstruction has one key to a line."""
    place, data = document.top, document.data
    while isinstance(data, dict | list):
        steps = data if isinstance(data, dict) else range(len(data))
        step = next(
            (one for one in steps if (span := (place / one).span).line <= line <= span.end_line), None
        )
        if step is None:
            break
        place, data = place / step, data[step]
    return place
