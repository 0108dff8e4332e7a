"""Template values: JSON data in which any part may be unknown or secret.

Values are shared between templates, parameters and resources, so nothing changes one in place.
"""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain
from typing import Any

from msgspec import Struct

Value = Any
MASK = "******"
CONTAINERS = (dict, list)
NODE_BYTES = 8
"""What a scalar, list or map adds to a value's size, beside the length of its text."""
_FIXED_SIZE = frozenset({int, float, bool, type(None)})


class Why(Enum):
    """Why a value is unknown."""

    AFTER_APPLY = auto()
    NOT_GIVEN = auto()
    """A parameter has no value, which validation allows."""
    SUPPOSED = auto()
    """A parameter stands for any value, while validation checks a branch that is off."""
    BROKEN = auto()
    """A problem that has been reported left it undefined."""
    NEVER_BUILT = auto()
    """The value comes from a resource that was never built, and so is null in Heat."""
    UNTOLD = auto()
    """The Heat that runs the stack does not tell it."""
    UNHEARD = auto()
    """A server would have sent it, and a rehearsal runs none."""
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
    identity: str = field(default="", compare=False, repr=False)
    """For a value that exists and is not told: two unknowns that have the same one are the same value."""

    def identified(self, *names: str) -> "Unknown":
        return replace(self, identity=ascii(names))

    def through(self, *inputs: Value) -> "Unknown":
        """This unknown, for a result that depends on nothing but `inputs`, which hold it."""
        if not self.identity:
            return self
        if not all(leaf.identity for leaf in leaves(list(inputs)) if isinstance(leaf, Unknown)):
            return replace(self, identity="")
        spelt = json.dumps(reveal(list(inputs)), default=lambda unknown: {"\0": unknown.identity})
        return replace(self, identity=hashlib.sha256(spelt.encode()).hexdigest())

    def derived(self) -> "Unknown":
        """The unknown for a value that is computed from this one."""
        return Unknown(self.origin, self.reason)


def is_unknown(value: Value, reason: Why) -> bool:
    return isinstance(value, Unknown) and value.reason is reason


class Secret(Struct, frozen=True):
    """A value that must not be displayed. It holds plain data, with no further marks."""

    value: Any

    def __repr__(self) -> str:
        return MASK


BROKEN = Unknown("an expression that has an error", Why.BROKEN)
"""Stands in for whatever a reported problem left undefined, so that it causes no second report."""
NOT_YET = Unknown("a resource that is yet to be created")
"""What a resource answers before creation. The function that asked then names itself as the origin."""


class ValueStats(Struct):
    size: int
    depth: int
    secret: bool
    unknown: Unknown | None


_Stats = tuple[int, int, bool, Unknown | None]
"""The same for each part of a value, where to make an object would double the time of the walk."""


class StatsCache:
    """Remembers the statistics of large lists and maps, so that each is measured once.

    A value that is handed down a tree of templates meets a function at every level, and never changes.
    """

    SMALLEST = 200
    """The size in bytes from which a list or map is worth remembering."""
    MAX_HELD = 32 * 2**20
    """To remember a value is to keep it alive, so past this many bytes all are forgotten."""

    def __init__(self) -> None:
        self.known: dict[int, tuple[Value, _Stats]] = {}
        self._revealed: dict[int, Value] = {}
        self._texts: dict[int, str] = {}
        self._held = 0

    def remember(self, value: Value, stats: _Stats, own_size: int) -> None:
        self._held += own_size + self.SMALLEST
        if self._held > self.MAX_HELD:
            self.known, self._revealed, self._texts, self._held = {}, {}, {}, 0
        self.known[id(value)] = value, stats

    def measure(self, value: Value) -> ValueStats:
        return measure(value, self)

    def secrets(self, value: Value) -> Iterator[Secret]:
        return secrets_in(value, self)

    def reveal(self, value: Value) -> Value:
        """As `reveal`, but the parts that have no mark are not copied, and the others only once."""
        if not isinstance(value, CONTAINERS):
            return value.value if isinstance(value, Secret) else value
        if id(value) in self._revealed:
            return self._revealed[id(value)]
        if not self.measure(value).secret:
            return value
        if isinstance(value, dict):
            plain: Value = {key: self.reveal(item) for key, item in value.items()}
        else:
            plain = list(map(self.reveal, value))
        self.measure(plain)  # so that `as_json` keeps its text
        if id(value) in self.known:
            self._revealed[id(value)] = plain
        return plain

    def as_json(self, plain: Value, levels: int = 2) -> str:
        """The parts that lie `levels` down, which outlast what is built around them, are written once."""
        if levels and isinstance(plain, list):
            return f"[{','.join(self.as_json(item, levels - 1) for item in plain)}]"
        if levels and isinstance(plain, dict):
            entries = (f"{json.dumps(key)}:{self.as_json(item, levels - 1)}" for key, item in plain.items())
            return f"{{{','.join(entries)}}}"
        if id(plain) not in self.known:
            return json.dumps(plain)
        if id(plain) not in self._texts:
            self._texts[id(plain)] = json.dumps(plain)
            self._held += len(self._texts[id(plain)])
        return self._texts[id(plain)]


def measure(
    value: Value, cache: StatsCache | None = None, levels: float = math.inf, max_size: float = math.inf
) -> ValueStats:
    """Measure `value` and find its marks. Raises `RecursionError` on a value that is far too deep.

    The walk goes `levels` deep and gives up past `max_size`. A `cache` is for walks with neither bound.
    """
    return ValueStats(*_measured(value, cache, levels, max_size))


def _measured(value: Value, cache: StatsCache | None, levels: float, max_size: float) -> _Stats:
    if not isinstance(value, CONTAINERS):
        if isinstance(value, str):
            return NODE_BYTES + len(value), 1, False, None
        if isinstance(value, Secret):
            size, depth, _, unknown = _measured(value.value, cache, levels, max_size)
            return size, depth, True, unknown
        return NODE_BYTES, 1, False, value if isinstance(value, Unknown) else None
    if not value:
        return NODE_BYTES, 1, False, None
    if cache and (known := cache.known.get(id(value))):
        return known[1]
    items: Iterable[Value] = value
    own = NODE_BYTES * (len(value) + 1)
    if isinstance(value, dict):
        own, items = own + sum(map(len, value)), value.values()
    below, depth, secret, unknown = 0, 1, False, None
    for item in () if levels == 1 else items:
        if (item_type := type(item)) is str:
            own += len(item)
        elif item_type not in _FIXED_SIZE:
            size, deep, is_secret, first_unknown = _measured(item, cache, levels - 1, max_size)
            below += size - NODE_BYTES
            depth = deep if deep > depth else depth
            secret, unknown = secret or is_secret, unknown or first_unknown
            if below > max_size:
                break
    stats = own + below, depth + 1, secret, unknown
    if cache and own + below >= cache.SMALLEST:
        cache.remember(value, stats, own)
    return stats


def is_deeper(data: Value, levels: int) -> bool:
    """Whether parsed JSON has a `depth` of more than `levels`. Four times as fast as to `measure` it."""
    level = [data]
    for _ in range(levels):
        held = (part.values() if type(part) is dict else part for part in level if type(part) in CONTAINERS)
        if not (level := list(chain.from_iterable(held))):
            return False
    return True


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


def parts_of(value: Value) -> Iterable[tuple[Any, Value]]:
    """A map's entries, or a list's items with their indexes. Anything else has none."""
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()


def leaves(value: Value) -> Iterator[Value]:
    """Everything in `value` but its lists and maps, without marks."""
    if isinstance(value, Secret):
        yield from leaves(value.value)
    elif isinstance(value, CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def secrets_in(value: Value, cache: StatsCache | None = None) -> Iterator[Secret]:
    if isinstance(value, Secret):
        yield value
    elif isinstance(value, CONTAINERS) and (not cache or measure(value, cache).secret):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secrets_in(item, cache)


def secret_leaves(value: Value) -> Iterator[Value]:
    """The `leaves` that are marked, or lie in what is."""
    return leaves(list(secrets_in(value)))


def reveal(value: Value) -> Value:
    """Remove every secret mark."""
    if not isinstance(value, CONTAINERS):
        return value.value if isinstance(value, Secret) else value
    if isinstance(value, dict):
        return {key: reveal(item) for key, item in value.items()}
    return [reveal(item) for item in value]


def masked(value: Value) -> Value:
    """Replace every secret with asterisks."""
    return transform(value, lambda item: MASK if isinstance(item, Secret) else item)


def settled(value: Value) -> Value:
    """Replace every unknown with null."""
    return transform(value, lambda item: None if isinstance(item, Unknown) else item)


def conceal(value: Value, cache: StatsCache | None = None) -> Value:
    """Mark the whole of `value` secret. Null and unknown values have nothing to hide."""
    if value is None or isinstance(value, Secret):
        return value
    if unknown := measure(value, cache).unknown:
        return unknown if unknown is value else unknown.through(value)
    return Secret(cache.reveal(value) if cache else reveal(value))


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
