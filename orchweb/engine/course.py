"""Where an operation is heading, beyond what its files say."""

from collections.abc import Mapping
from dataclasses import dataclass

from orchweb.hot.values import Value


@dataclass(frozen=True)
class Course:
    baseline: int | None = None
    """The id of the operation that last built the whole tree. That is what a rollback returns to."""
    undoing: bool = False
    """The operation is a rollback."""
    snapshot: Mapping[str, Mapping[str, Value]] | None = None
    """For a restore: the `data` that each resource had, by its path."""
