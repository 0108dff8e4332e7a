"""The pieces of the texts that `list_join` and `str_replace` put together."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from orchweb.engine.provenance.steps import Lead, Piece
from orchweb.engine.provenance.texts import cut, pieces
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.functions.replacing import as_text, split_at_keys
from orchweb.hot.values import Secret, Value, is_known, opened, reveal

Argument = Callable[..., Lead]
"""Gives the lead of the part of a call's argument that a path names."""
_UNKNOWN = Piece(None)


def _put_in(value: Value, argument: Argument, *path: str | int) -> Iterator[Piece]:
    if isinstance(value, str) or not is_known(value):
        lead = argument(*path)
        yield from (
            pieces(lead)
            if reveal(lead.value) == value
            else [Piece(value if isinstance(value, str) else None)]
        )
    else:
        yield Piece(as_text(value))


def joined(values: Value, argument: Argument) -> Iterator[Piece]:
    if not isinstance(values := reveal(values), list) or not isinstance(values[0], str):
        yield _UNKNOWN
        return
    delimiter, is_first = list(_put_in(values[0], argument, 0)), True
    for outer, items in enumerate(values[1:], 1):
        if items and not isinstance(items, list):
            yield _UNKNOWN
            return
        for inner, item in enumerate(items or ()):
            yield from () if is_first else delimiter
            yield from _put_in(item, argument, outer, inner)
            is_first = False


def _stretches(values: Value) -> list[str] | None:
    """The template of a `str_replace`, as text that stays and keys that go, in turn."""
    template, params = (
        reveal(values.get(key)) if isinstance(values, dict) else None for key in ("template", "params")
    )
    is_usable = isinstance(template, str) and isinstance(params, dict) and "" not in params
    return split_at_keys(template, params) if is_usable else None  # type: ignore[arg-type]


def replaced(values: Value, argument: Argument) -> Iterator[Piece]:
    if (stretches := _stretches(values)) is None:
        yield _UNKNOWN
        return
    params, template = reveal(values["params"]), _put_in("".join(stretches), argument, "template")
    put_in = {key: list(_put_in(params[key], argument, "params", key)) for key in set(stretches[1::2])}
    for index, own in enumerate(cut(template, map(len, stretches))):
        if index % 2:
            yield from (replace(piece, depth=piece.depth + 1) for piece in put_in[stretches[index]])
        else:
            yield from own


def matches(values: Value) -> dict[str | int, str]:
    """For each key of a `str_replace`, where it matched. Of a secret template or map, nothing is told."""
    if (stretches := _stretches(values)) is None or any(isinstance(part, Secret) for part in values.values()):
        return {}
    found: dict[str, dict[int, None]] = {key: {} for key in opened(values["params"])}
    line = 1
    for index, stretch in enumerate(stretches):
        if index % 2:
            found[stretch][line] = None
        line += stretch.count("\n")
    return {key: _matched(key, list(lines), has_lines=line > 1) for key, lines in found.items()}


def _matched(key: str, lines: list[int], *, has_lines: bool) -> str:
    if not lines:
        return f"The key {key} matches nothing in the template."
    where = f" on line{'s' if len(lines) > 1 else ''} {listed(lines)} of" if has_lines else " in"
    return f"The key {key} matches{where} the template."
