"""Where a resource lies in a tree of stacks."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Address:
    """The names that lead to a resource from the root. With none, it is the root stack's.

    People write an address, and the database keeps it, with dots between the names. A name can hold a dot
    itself, so that text is compared with an address's own, and never split.
    """

    names: tuple[str, ...] = ()

    def __truediv__(self, name: str) -> "Address":
        return Address((*self.names, name))

    def __str__(self) -> str:
        return ".".join(self.names)

    @property
    def path(self) -> str:
        """The names with slashes between. No name can hold a slash, so no two addresses share a path."""
        return "/".join(self.names)

    def is_within(self, written: Collection[str]) -> bool:
        """Whether one of these texts names this address, a stack or group that holds it, or the root."""
        return any(".".join(self.names[:depth]) in written for depth in range(len(self.names) + 1))
