"""Surveys values as `values.survey` does, but each large part only once.

A value that is handed down a tree of templates meets a function at every level. It never changes, and
so neither do its size and its marks.
"""

import json
from collections.abc import Iterator

from orchweb.hot.values import CONTAINERS, NODE_BYTES, Secret, Unknown, Value, ValueStats

SMALLEST = 200
"""The size in bytes from which a list or map is worth remembering."""
MAX_HELD = 32 * 2**20
"""To remember a value is to keep it alive, so past this many bytes all are forgotten."""
_LEAVES = frozenset({int, float, bool, type(None)})


class StatsCache:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Value, ValueStats]] = {}
        self._texts: dict[int, str] = {}
        self._held = 0

    def measure(self, value: Value) -> ValueStats:
        """The result must not be changed. Raises `RecursionError` on a value that is far too deep."""
        if isinstance(value, CONTAINERS):
            known = self._known.get(id(value))
            return known[1] if known else self._container(value)
        if isinstance(value, Secret):
            inner = self.measure(value.value)
            return ValueStats(inner.size, inner.depth, True)
        size = NODE_BYTES + len(value) if isinstance(value, str) else NODE_BYTES
        return ValueStats(size, 1, False, value if isinstance(value, Unknown) else None)

    def _container(self, value: dict[str, Value] | list[Value]) -> ValueStats:
        is_map = isinstance(value, dict)
        own = NODE_BYTES * (len(value) + 1) + (sum(map(len, value)) if is_map else 0)
        below, depth, secret, unknown = 0, 1 if value else 0, False, None
        for item in value.values() if isinstance(value, dict) else value:
            if (kind := type(item)) is str:
                own += len(item)
            elif kind not in _LEAVES:
                part = self.measure(item)
                below += part.size - NODE_BYTES
                depth = part.depth if part.depth > depth else depth
                secret, unknown = secret or part.secret, unknown or part.unknown
        found = ValueStats(own + below, depth + 1, secret, unknown)
        if found.size >= SMALLEST:
            self._held += own + SMALLEST
            if self._held > MAX_HELD:
                self._known, self._texts, self._held = {}, {}, 0
            self._known[id(value)] = value, found
        return found

    def reveal(self, value: Value) -> Value:
        """Like `values.reveal`, but what holds no secret is not copied."""
        if isinstance(value, Secret):
            return value.value
        if not isinstance(value, CONTAINERS) or not self.measure(value).secret:
            return value
        if isinstance(value, dict):
            return {key: self.reveal(item) for key, item in value.items()}
        return [self.reveal(item) for item in value]

    def as_json(self, plain: Value, levels: int = 2) -> str:
        """The parts that lie `levels` down, which outlast what is built around them, are written once."""
        if levels and isinstance(plain, list):
            return f"[{','.join(self.as_json(item, levels - 1) for item in plain)}]"
        if levels and isinstance(plain, dict):
            entries = (f"{json.dumps(key)}:{self.as_json(item, levels - 1)}" for key, item in plain.items())
            return f"{{{','.join(entries)}}}"
        if id(plain) not in self._known:
            return json.dumps(plain)
        if id(plain) not in self._texts:
            self._texts[id(plain)] = json.dumps(plain)
            self._held += len(self._texts[id(plain)])
        return self._texts[id(plain)]

    def secrets(self, value: Value) -> Iterator[Secret]:
        if isinstance(value, Secret):
            yield value
        elif isinstance(value, CONTAINERS) and self.measure(value).secret:
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.secrets(item)

    def conceal(self, value: Value) -> Value:
        """Like `values.conceal`."""
        return value if value is None else self.measure(value).unknown or Secret(self.reveal(value))
