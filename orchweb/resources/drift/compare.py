"""Compares properties with what a cloud shows of them, by their schema."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_interface

from orchweb.hot.constraints import Custom
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.schema import Property, Schema
from orchweb.hot.values import Value
from orchweb.resources.drift import Drift, DriftKind
from orchweb.resources.fields import Field, key_of

ANYTHING = Property("any")
"""For data with no schema. The cloud may add keys to its maps."""
_BLANKS: tuple[Value, ...] = (None, "", [], {})
_CASELESS = ("dns_name", "rel_dns_name", "dns_domain")


def differences(
    schema: Schema, expected: Mapping[str, Value], found: Mapping[str, Value], path: Path = ()
) -> Iterator[Drift]:
    """Both sides are plain values by property name. A property that either side lacks is not compared.

    Order in a list, two spellings of a number or an address, and keys that the cloud fills in do not count.
    """
    for name, value in expected.items():
        if name in found:
            yield from _between(schema.get(name, ANYTHING), value, found[name], (*path, name))


def is_same(field: Property, expected: Value, found: Value) -> bool:
    return next(_between(field, expected, found, ()), None) is None


def as_written(schema: Schema, shown: Mapping[str, Value]) -> dict[str, Value]:
    """The fields of a cloud's object that stand for properties, under the names that a template uses."""
    keys = {name: _key_shown(name, field) for name, field in schema.items()}
    return {name: _written(schema[name], shown[key]) for name, key in keys.items() if key and key in shown}


def without_nulls(value: Value) -> Value:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def _key_shown(name: str, field: Property) -> str | None:
    if not isinstance(field, Field):
        return name
    return None if field.spells else key_of(name, field) if field.shown_as == "" else field.shown_as


def _written(field: Property, value: Value) -> Value:
    if field.keys and isinstance(value, dict):
        return as_written(field.keys, value)
    if field.items and isinstance(value, list):
        return [_written(field.items, item) for item in value]
    return value


def _between(field: Property, expected: Value, found: Value, path: Path) -> Iterator[Drift]:
    if expected == found or (found in _BLANKS and not expected):
        return
    if isinstance(expected or [], list) and isinstance(found or [], list) and (expected or found):
        yield from _in_list(field, expected or [], found or [], path)
    elif field.keys and expected and found and isinstance(found, dict):
        given = {key: value for key, value in expected.items() if value not in (None, "")}
        yield from differences(field.keys, given, found, path)
    elif not field.keys and isinstance(expected or {}, dict) and isinstance(found or {}, dict):
        yield from _in_map(field, expected or {}, found or {}, path)
    elif _normal(field, expected) != _normal(field, found):
        yield Drift(path, without_nulls(expected), without_nulls(found))


def _in_map(
    field: Property, expected: Mapping[str, Value], found: Mapping[str, Value], path: Path
) -> Iterator[Drift]:
    for key, value in expected.items():
        if key in found:
            yield from _between(ANYTHING, value, found[key], (*path, key))
        elif value is not None:
            yield Drift((*path, key), value, None)
    if field.type == "map":
        yield from (Drift((*path, key), None, value) for key, value in found.items() if key not in expected)


def _in_list(field: Property, expected: list[Value], found: list[Value], path: Path) -> Iterator[Drift]:
    item = field.items or ANYTHING
    if isinstance(field, Field) and field.ordered:
        pairs = zip(expected, found, strict=False)
        if len(expected) != len(found) or not all(is_same(item, *pair) for pair in pairs):
            yield Drift(path, expected, found)
        return
    partners = _pair_up(item, expected, found)
    for index, entry in enumerate(expected):
        is_repeat = not isinstance(entry, dict) and entry in expected[:index]
        if index not in partners and without_nulls(entry) not in _BLANKS and not is_repeat:
            yield Drift((*path, index), without_nulls(entry), kind=DriftKind.MISSING)
    if not (isinstance(field, Field) and field.shared):
        for index in sorted(set(range(len(found))) - set(partners.values())):
            yield Drift(path, found=without_nulls(found[index]), kind=DriftKind.ADDED)


def _pair_up(item: Property, expected: Sequence[Value], found: Sequence[Value]) -> dict[int, int]:
    """For each expected entry, the index of its own among those found. The most exact choose first."""
    fitting = {
        index: [at for at, other in enumerate(found) if is_same(item, entry, other)]
        for index, entry in enumerate(expected)
    }
    partners: dict[int, int] = {}
    free = set(range(len(found)))
    for index, candidates in sorted(fitting.items(), key=lambda entry: len(entry[1])):
        if (at := next((at for at in candidates if at in free), None)) is not None:
            partners[index] = at
            free.remove(at)
    return partners


def _normal(field: Property, value: Value) -> Value:
    if isinstance(value, dict | list):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else str(value).strip()
    if isinstance(field, Field) and field.normal:
        return field.normal(text)
    form = next((rule.name for rule in field.constraints if isinstance(rule, Custom)), "")
    return text.lower() if field.type == "boolean" or form in _CASELESS else _spelling(form, text)


@lru_cache(maxsize=4096)
def _spelling(form: str, text: str) -> str:
    if form == "mac_addr":
        return re.sub(r"[^0-9a-f]", "", text.lower())
    with suppress(ValueError):
        address = ip_interface(text)
        return str(address.network if form == "net_cidr" else address)
    return text
