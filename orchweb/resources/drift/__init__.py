"""How a live object differs from its resource's properties. `compare` finds that, for any schema."""

from dataclasses import dataclass, field
from enum import StrEnum

from orchweb.hot.diagnostics.source import Path
from orchweb.hot.values import Value

STATUS = "status"
"""Stands in a path for the state of the object itself, which is no property."""


class DriftKind(StrEnum):
    CHANGED = "changed"
    """A value is another. One side is null if only the other has the value at all."""
    MISSING = "missing"
    """A list lacks the entry `expected`. The path ends in the entry's index, if the template writes it."""
    ADDED = "added"
    """A list has the entry `found` too."""
    GONE = "gone"
    """The object or the link no longer exists."""


@dataclass(frozen=True)
class Drift:
    """One difference. Both values are in the template's form, with ids in the place of names."""

    path: Path
    """Starts with the name of a property, or with `STATUS`. Empty for what is gone."""
    expected: Value = None
    found: Value = None
    kind: DriftKind = DriftKind.CHANGED
    makers: tuple[str, ...] = ()
    """The ids of the objects that make the difference. It is no drift if a resource stands for one."""
    in_place: bool | None = None
    """Whether an update in place can put it right. With None, the type's `forces_replacement` says."""
    names: tuple[tuple[str, str], ...] = ()
    """Where a value is an id: that, with the name that people know its object by."""
    as_found: Value = field(default=None, compare=False)
    """Where the values are only words: the whole property as the object has it, in the template's form."""
    destroys: bool = False
    """Putting it right may delete an object that no template could make again."""

    @property
    def name(self) -> str:
        return str(self.path[0]) if self.path else ""


GONE = Drift((), kind=DriftKind.GONE)
