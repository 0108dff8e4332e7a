"""Bounds the work on templates that are not built, which no condition or count keeps small."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from orchweb.hot.limits import Limits

_MAX_REPEATS = 2
"""How often a template is entered within itself."""


@dataclass(frozen=True)
class Allowance:
    steps: Iterator[int]
    """Those that are left. A whole walk shares them."""
    deadline: float
    levels: int
    above: tuple[str, ...] = ()

    @classmethod
    def of(cls, limits: Limits) -> Self:
        """A tree at the limit takes a few steps for each resource: itself, its stack and its secrets."""
        deadline = time.monotonic() + limits.validation_seconds
        return cls(iter(range(4 * limits.resources)), deadline, limits.nesting_depth)

    def take(self) -> bool:
        """Whether there is room for one more step."""
        return next(self.steps, None) is not None and time.monotonic() < self.deadline

    def inside(self, file: str) -> Self | None:
        """None if the template is not to be entered."""
        fits = len(self.above) < self.levels and self.above.count(file) < _MAX_REPEATS
        return replace(self, above=(*self.above, file)) if fits and self.take() else None
