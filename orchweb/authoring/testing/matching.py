"""Compares a value with what a test expects of it."""

import re
from collections.abc import Callable

from msgspec import Struct

from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.values import Value

MATCHES, CONTAINS, LENGTH, ID_OF = MATCHERS = ("$matches", "$contains", "$length", "$id_of")


def matcher_in(expected: Value) -> str | None:
    """A matcher is a map with one of these keys, and no other. Anything else is data."""
    keys = list(expected) if isinstance(expected, dict) and len(expected) == 1 else [None]
    return keys[0] if keys[0] in MATCHERS else None


class ValueMatcher(Struct, frozen=True):
    id_of: Callable[[str, SourceRef], Value]
    """What `get_resource` gives for an address. Raises `ProblemError`."""
    skips_nulls: bool = False
    """A key whose value is null need not be expected, since a schema adds one for each that is not set."""

    def first_difference(self, expected: Value, got: Value, source: SourceRef) -> Path | None:
        """The keys that lead to it, in both values. None if there is none. `got` has no marks."""
        if matcher := matcher_in(expected):
            return None if self._meets(matcher, expected[matcher], got, source / matcher) else ()
        if isinstance(expected, dict) and isinstance(got, dict):
            keys: list[Value] = list(expected)
            is_alike = expected.keys() == self.relevant(got, expected).keys()
        elif isinstance(expected, list) and isinstance(got, list):
            keys, is_alike = list(range(len(got))), len(expected) == len(got)
        else:  # To Python, true equals 1.
            return None if expected == got and isinstance(expected, bool) == isinstance(got, bool) else ()
        for key in keys if is_alike else ():
            if (inner := self.first_difference(expected[key], got[key], source / key)) is not None:
                return (key, *inner)
        return None if is_alike else ()

    def relevant(self, got: Value, expected: Value) -> Value:
        """`got` without the nulls that do not count."""
        if self.skips_nulls and isinstance(got, list):
            return [self.relevant(item, None) for item in got]
        if not (self.skips_nulls and isinstance(got, dict)):
            return got
        named = expected if isinstance(expected, dict) else {}
        return {key: item for key, item in got.items() if item is not None or key in named}

    def _meets(self, matcher: str, argument: Value, got: Value, source: SourceRef) -> bool:
        def is_same(part: Value, item: Value, at: SourceRef = source) -> bool:
            return self.first_difference(part, item, at) is None

        if matcher == MATCHES:
            return isinstance(got, str) and bool(re.fullmatch(argument, got))
        if matcher == LENGTH:
            return isinstance(got, str | list | dict) and len(got) == argument
        if matcher == ID_OF:
            return bool(self.id_of(argument, source) == got)
        if isinstance(got, list):
            return any(is_same(argument, item) for item in got)
        if isinstance(got, dict) and isinstance(argument, dict):
            return all(key in got and is_same(part, got[key], source / key) for key, part in argument.items())
        return isinstance(got, str) and isinstance(argument, str) and argument in got
