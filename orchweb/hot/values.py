"""Template values: JSON data in which any part may be unknown or secret.

Values are shared between templates, parameters and resources, so nothing changes one in place.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

Value = Any
MASK = "******"
CONTAINERS = (dict, list)
NODE_BYTES = 8
"""What a scalar, list or map adds to a value's size, beside the length of its text."""


class Why(Enum):
    """Why a value is unknown."""

    AFTER_APPLY = auto()
    NOT_GIVEN = auto()
    """A parameter has no value, which validation allows."""
    BROKEN = auto()
    """A problem that has been reported left it undefined."""
    NEVER_BUILT = auto()
    """It comes from a resource that was never built, and so is null in Heat."""
    UNTOLD = auto()
    """The Heat that runs the stack does not tell it."""
    MASKED = auto()
    """The Heat that runs the stack hides it, as a secret."""


@dataclass(frozen=True, slots=True)
class Unknown:
    origin: str
    """Where the value will come from, for people to read. Code goes by `reason`."""
    reason: Why = Why.AFTER_APPLY
    optional: bool = False
    """The value may turn out to be absent from the list or map that holds it."""
    referent: Any = field(default=None, compare=False, repr=False)
    """The resource whose id this will be, if it is one."""

    def derived(self) -> "Unknown":
        """The unknown for a value that is computed from this one."""
        return Unknown(self.origin, self.reason)


def is_unknown(value: Value, reason: Why) -> bool:
    return isinstance(value, Unknown) and value.reason is reason


@dataclass(frozen=True, slots=True, repr=False)
class Secret:
    """A value that must not be displayed. It holds plain data, with no further marks."""

    value: Any

    def __repr__(self) -> str:
        return MASK


BROKEN = Unknown("an expression that has an error", Why.BROKEN)
"""Stands in for whatever a reported problem left undefined, so that it causes no second report."""
NOT_YET = Unknown("a resource that is yet to be created")
"""What a resource answers before creation. The function that asked then names itself as the origin."""


@dataclass(slots=True)
class ValueStats:
    size: int = 0
    depth: int = 0
    secret: bool = False
    unknown: Unknown | None = None


def measure(value: Value, *, levels: float = math.inf, max_size: float = math.inf) -> ValueStats:
    """Measure `value` and find its marks, looking `levels` deep and giving up past `max_size`."""
    found = ValueStats()
    level = [value]
    while level and found.depth < levels:
        found.depth += 1
        below: list[Value] = []
        size = found.size + NODE_BYTES * len(level)
        for item in level:
            if isinstance(item, Secret):
                found.secret, item = True, item.value
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, dict):
                size += sum(map(len, item))
                below += item.values()
            elif isinstance(item, list):
                below += item
            elif isinstance(item, Unknown):
                found.unknown = found.unknown or item
            if size + len(below) > max_size:
                found.size = size + len(below)
                return found
        found.size, level = size, below
    return found


def is_known(value: Value) -> bool:
    return measure(value).unknown is None


def transform(value: Value, leaf: Callable[[Value], Value]) -> Value:
    """Copy `value`, passing everything but its lists and maps through `leaf`."""
    if isinstance(value, dict):
        return {key: transform(item, leaf) for key, item in value.items()}
    if isinstance(value, list):
        return [transform(item, leaf) for item in value]
    return leaf(value)


def section_of(data: Value, name: str) -> dict[str, Value]:
    """A map in a user's template, environment or export, any of which may have another shape."""
    section = data.get(name) if isinstance(data, Mapping) else None
    return section if isinstance(section, dict) else {}


def leaves(value: Value) -> Iterator[Value]:
    """Everything in `value` but its lists and maps, without marks."""
    if isinstance(value, Secret):
        yield from leaves(value.value)
    elif isinstance(value, CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def secret_leaves(value: Value) -> Iterator[Value]:
    """Those of the `leaves` that are marked, or lie in what is."""
    if isinstance(value, Secret):
        yield from leaves(value)
    elif isinstance(value, CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secret_leaves(item)


def reveal(value: Value) -> Value:
    """Remove every secret mark."""
    return transform(value, lambda item: item.value if isinstance(item, Secret) else item)


def masked(value: Value) -> Value:
    """Replace every secret with asterisks."""
    return transform(value, lambda item: MASK if isinstance(item, Secret) else item)


def settled(value: Value) -> Value:
    """Replace every unknown with null."""
    return transform(value, lambda item: None if isinstance(item, Unknown) else item)


def conceal(value: Value) -> Value:
    """Mark the whole of `value` secret. Null and unknown values have nothing to hide."""
    if value is None or isinstance(value, Secret):
        return value
    return measure(value).unknown or Secret(reveal(value))


def marked(plain: Value) -> Value:
    """Like `conceal`, for what has no marks of its own, such as any part of a secret."""
    return None if plain is None else Secret(plain)


def opened(value: Value) -> Value:
    """Move the mark on a secret list or map to its items, so that it can be walked."""
    match value:
        case Secret(dict() as entries):
            return {key: marked(item) for key, item in entries.items()}
        case Secret(list() as items):
            return [marked(item) for item in items]
    return value


def describe(value: Value, width: int = 80) -> str:
    """Spell a value for a message: as JSON, masked, and cut to `width`."""
    shown = transform(masked(value), lambda item: f"<{item.origin}>" if isinstance(item, Unknown) else item)
    text = json.dumps(shown, ensure_ascii=False, default=str)
    return text if len(text) <= width else text[: width - 1] + "…"
