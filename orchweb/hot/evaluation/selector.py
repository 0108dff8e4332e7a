"""Follows the path of a `get_attr` or `get_param` into a value."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct, field

from orchweb.hot.conversions import Typed
from orchweb.hot.problems import Problem
from orchweb.hot.values import Secret, Unknown, Value, marked


class Miss(Struct, frozen=True):
    step: Value
    container: Value


class Selector(Struct):
    """A path, and a record of where it led nowhere. A group applies one to each of its members."""

    steps: Sequence[Value] = ()
    default: Value = None
    text_indexes: bool = False
    """Whether "0" picks from a list, as it does for `get_param` alone."""
    misses: list[Miss] = field(default_factory=list)
    doubts: list[Problem] = field(default_factory=list)
    """Warnings of what would be wrong if the group that was asked had members."""

    def rest(self) -> "Selector":
        """The selector that remains once the first step has been taken."""
        return Selector(self.steps[1:], self.default, self.text_indexes, self.misses)

    def select(self, value: Value) -> Value:
        secret = False
        for step in self.steps:
            if isinstance(value, Secret):
                secret, value = True, value.value
            if isinstance(value, Unknown):
                return value.derived() if isinstance(value, Typed) else value.through(value, self.steps)
            if self.text_indexes and isinstance(step, str) and isinstance(value, list | str):
                with suppress(ValueError):
                    step = int(step)
            try:
                value = value[step]
            except (LookupError, TypeError):
                self.misses.append(Miss(step, marked(value) if secret else value))
                return self.default
        return marked(value) if secret else value
