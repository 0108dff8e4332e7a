"""A whole tree of stacks after validation has walked it, as the lints of resource types see it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from orchweb.hot.address import Address
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources.resource import Resource

HOLE = "\ufffc"
"""In a `DraftText`: a stretch that is not known yet."""

Findings = Iterator[tuple[Resource, Problem]]
"""Each problem, with the resource in whose definition its path starts."""


class DraftText(Struct, frozen=True):
    """A property's text, as far as it is known. It may hold secrets."""

    text: str
    place_of: Callable[[int], SourceRef | None]
    """Where one of its lines is written, if that can be told."""


class Needs(Struct, frozen=True):
    """The resources of its own stack that one waits for."""

    referred: Sequence[Resource]
    """By a function, in any branch."""
    named: Sequence[Resource]
    """By `depends_on`."""
    implied: Sequence[Resource]
    """By the rules of its type."""


class Survey(Protocol):
    """Includes the branches that are off. Those see copies of the other resources, so compare addresses."""

    def every(self, *type_names: str) -> Sequence[Resource]:
        """The resources of these types, but for external ones."""

    def samples(self, *type_names: str) -> Sequence[Resource]:
        """The same, from only the first member of each group. With no names, those of all types."""

    def find(self, value: Value) -> Resource | None:
        """The resource whose id this is or will be."""

    def origin(self, resource: Resource, path: Path) -> Resource | None:
        """The resource whose id or attribute is handed, unchanged, to a property."""

    def is_awaited_parameter(self, resource: Resource, path: Path) -> bool:
        """Whether a property is handed, unchanged, a parameter that has no default and no value yet."""

    def stands_with(self, resource: Resource, name: str, other: Resource) -> bool:
        """Whether a property is sure to keep its value once `other`, which may be off, is turned on."""

    def text(self, resource: Resource, path: Path) -> DraftText: ...

    def holder(self, resource: Resource) -> Resource | None:
        """The resource whose child stack it is in."""

    def siblings(self, resource: Resource) -> dict[Address, Resource]:
        """The resources of its stack, itself among them."""

    def needs(self, resource: Resource) -> Needs: ...

    def is_in_output(self, resource: Resource) -> bool:
        """Whether an output of its stack refers to it."""

    def is_broken(self, resource: Resource) -> bool:
        """Whether it has an error, which may be why it lacks a reference."""

    def file_of(self, resource: Resource) -> str: ...
