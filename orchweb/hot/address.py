"""Where a resource lies in a tree of stacks, and how many of a group's members are named at once."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from itertools import groupby
from typing import TypeVar

from msgspec import Struct

T = TypeVar("T")
MAX_UNFOLDED = 4


class Address(Struct, frozen=True):
    """The names that lead to a resource from the root. With none, it is the root stack's.

    People write an address, and the database keeps it, with dots between the names. A name can hold a dot
    itself, so that text is compared with an address's own, and split only if none is like it.
    """

    names: tuple[str, ...] = ()

    @classmethod
    def read(cls, text: str, known: Mapping[str, "Address"]) -> "Address":
        """What a person means by a `link`, or by one of the `known` texts, whose names may hold dots."""
        if text.startswith("/"):
            return cls(tuple(text[1:].split("/")))
        return known.get(text) or cls(tuple(text.split(".")) if text else ())

    def __truediv__(self, name: str) -> "Address":
        return Address((*self.names, name))

    def __str__(self) -> str:
        return ".".join(self.names)

    @property
    def path(self) -> str:
        """The names with slashes between. No name can hold a slash, so no two addresses share a path."""
        return "/".join(self.names)

    @property
    def link(self) -> str:
        """As a URL names it: as people write it, or as `/` and the path if a name holds a dot."""
        return f"/{self.path}" if any("." in name for name in self.names) else str(self)

    @property
    def above(self) -> "Address":
        """That of the stack or group that holds this."""
        return Address(self.names[:-1])

    @property
    def holders(self) -> "list[Address]":
        """Those of the resources that lead here from the root, outermost first."""
        return [Address(self.names[:depth]) for depth in range(1, len(self.names))]

    def is_within(self, written: Collection[str]) -> bool:
        """Whether one of these texts names this address, a stack or group that holds it, or the root."""
        return any(".".join(self.names[:depth]) in written for depth in range(len(self.names) + 1))


def folded(items: Iterable[T], likeness: Callable[[T], Hashable | None]) -> list[list[T]]:
    """Many items of one likeness go together, where the first of them was. None is like nothing else."""
    items, alike = list(items), dict[Hashable, list[int]]()
    for index, item in enumerate(items):
        key = likeness(item)
        alike.setdefault(index if key is None else (key,), []).append(index)
    folds = (
        fold
        for indices in alike.values()
        for fold in ([indices] if len(indices) > MAX_UNFOLDED else ([index] for index in indices))
    )
    return [[items[index] for index in fold] for fold in sorted(folds)]


def in_ranges(members: Iterable[str]) -> list[str]:
    """Members' names, with three or more numbers in a row as one, such as `0 to 149`."""

    def run_of(numbered: tuple[int, str]) -> tuple[str, int | None]:
        position, name = numbered
        outer, _, last = name.rpartition(".")
        return (outer, int(last) - position) if last.isdecimal() and len(last) < 10 else (name, None)

    ordered = sorted(members, key=lambda name: [(len(part), part) for part in name.split(".")])
    runs = ([name for _, name in run] for _, run in groupby(enumerate(ordered), run_of))
    return [name for run in runs for name in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else run)]
