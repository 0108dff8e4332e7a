"""Reads properties and attributes, which may be secret, unknown or of any shape."""

from collections.abc import Iterator

from orchweb.hot.values import Value, opened, reveal


def items_of(value: Value) -> list[Value]:
    return found if isinstance(found := opened(value), list) else []


def first_of(values: Value, *names: str) -> Value:
    """The first of these entries that is set. Types, and their versions, spell one thing in several ways."""
    entries = found if isinstance(found := opened(values), dict) else {}
    return next((entries[name] for name in names if reveal(entries.get(name))), None)


def ports_in(attributes: Value) -> Iterator[Value]:
    """The entries of a server's attribute `addresses`."""
    by_network = opened(first_of(attributes, "addresses"))
    for entries in by_network.values() if isinstance(by_network, dict) else ():
        yield from items_of(entries)
