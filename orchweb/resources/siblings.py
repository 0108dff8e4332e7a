"""The definitions of one stack, as the rules for implicit dependencies see them."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from orchweb.hot.values import Unknown, Value


class Sibling(Protocol):
    """A definition. Its values are the same before, during and after the stack is built."""

    def get(self, *spellings: str) -> Value:
        """A property as it is written. Two `get_resource` of one resource give equal unknowns."""

    def others(self, type_name: str) -> Sequence["Sibling"]:
        """The stack's resources of one built-in type."""

    def behind(self, value: Value, type_name: str) -> "Sibling | None":
        """The resource of that type whose id `value` is."""


ImplicitDependencies = Iterable[tuple[Sibling, str]]
"""What a resource must wait for, each with the name of the rule that says so."""


def may_match(first: Value, second: Value) -> bool:
    """Whether two values may name the same object. What an attribute will be is anyone's guess."""
    return first == second or any(
        isinstance(value, Unknown) and not value.referent for value in (first, second)
    )


def entries(value: Value) -> list[dict[str, Value]]:
    """The maps in a list that nothing has checked yet. What is not known stands as an empty map."""
    if isinstance(value, list):
        return [item if isinstance(item, dict) else {} for item in value]
    return [{}] if isinstance(value, Unknown) else []
