"""Paths into values."""

from collections.abc import Iterable
from contextlib import suppress

from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Value, opened


def reach(value: Value, keys: Iterable[Value]) -> tuple[Path, Value]:
    """As many of `keys` as lead somewhere in `value`, and what is there."""
    taken: list[str | int] = []
    for key in keys:
        holder = opened(value)
        if isinstance(holder, list) and isinstance(key, str):
            with suppress(ValueError):
                key = int(key)
        if isinstance(holder, list) and type(key) is int and -len(holder) <= key < len(holder):
            key %= len(holder)
        elif not (isinstance(holder, dict) and isinstance(key, str) and key in holder):
            break
        taken.append(key)
        value = holder[key]
    return tuple(taken), value


def holds(value: Value, keys: Path) -> bool:
    return len(reach(value, keys)[0]) == len(keys)


def dotted(*steps: str | int) -> str:
    return ".".join(str(step) for step in steps if step != "")
