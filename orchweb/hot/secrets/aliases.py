"""Stand-ins for the names of resources, outputs and parameters that are made from a hidden value.

A name is stored in the clear, and is part of addresses, URLs and reasons. So a hidden one never becomes the
name: the resource that holds the stack keeps it in its encrypted `data`, and the stack uses `hidden-N`.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Self

from msgspec import Struct

from orchweb.hot.values import Secret, Value, reveal, section_of

_KEY = "hidden_names"
_SECTIONS = ("parameters", "resources", "outputs")
_REFERENCES = ("get_param", "get_attr", "get_resource", "Ref")


class Aliases(Struct, frozen=True, dict=True):
    hidden: tuple[str, ...] = ()
    """Names are only ever added, so that each keeps its number through updates and rollbacks."""

    @classmethod
    def kept_in(cls, data: Mapping[str, Value]) -> Self:
        return cls(tuple(reveal(data.get(_KEY, ()))))

    def keep_in(self, data: dict[str, Value]) -> None:
        if self.hidden:
            data[_KEY] = Secret(list(self.hidden))

    def including(self, names: Iterable[str]) -> Self:
        return type(self)(tuple(dict.fromkeys([*self.hidden, *names])))

    @cached_property
    def by_name(self) -> dict[str, str]:
        return {name: f"hidden-{number}" for number, name in enumerate(self.hidden)}

    @cached_property
    def _by_alias(self) -> dict[str, str]:
        return {alias: name for name, alias in self.by_name.items()}

    def of(self, name: str) -> str:
        return self.by_name.get(name, name)

    def original(self, alias: str) -> str:
        return self._by_alias.get(alias, alias)

    def in_keys(self, entries: Value) -> Value:
        return (
            {self.of(name): entry for name, entry in entries.items()}
            if isinstance(entries, dict)
            else entries
        )

    def in_template(self, data: Value) -> Value:
        """A parsed template with the aliases in its definitions, and in the references to them."""
        if not (self.hidden and isinstance(data, dict)):
            return data
        renamed = {
            key: self.in_keys(section) if key in _SECTIONS else section for key, section in data.items()
        }
        return self._in_references(renamed)

    def _in_references(self, data: Value, key: str = "") -> Value:
        if isinstance(data, dict):
            return {name: self._in_references(item, name) for name, item in data.items()}
        if isinstance(data, list):  # Only the first argument of a call is a name.
            return [
                self._in_references(item, key if index == 0 or key == "depends_on" else "")
                for index, item in enumerate(data)
            ]
        return self.of(data) if isinstance(data, str) and key in (*_REFERENCES, "depends_on") else data


def names_in(template: Value) -> list[str]:
    """The names of a parsed template's parameters, resources and outputs."""
    return [name for key in _SECTIONS for name in section_of(template, key)]
