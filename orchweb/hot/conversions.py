"""Conversions to the types of properties and parameters. Each raises ValueError for a value that won't go.

Heat has two sets of rules. A property is strict, but turns null into its type's empty value.
A parameter is lenient, because its value often comes from a command line.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import UnionType

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.loading.loader import parse_json
from orchweb.hot.problems import Problem
from orchweb.hot.values import Unknown, Value, measure

Conversion = Callable[[Value], Value]
_MAX_DEPTH = 300
"""Of JSON in a text. Deeper values would overflow the stack of whatever walks them."""
_SAMPLES: dict[str, list[Value]] = {
    "string": ["1", "true"],
    "number": [1],
    "boolean": [True],
    "comma_delimited_list": [["1"]],
}
"""If any value of a parameter's type can be converted, one of these can. One of json can be anything."""


@dataclass(frozen=True, slots=True)
class Typed(Unknown):
    """The value of a parameter, of which only the type is known."""

    type: str = "json"

    def may_become(self, convert: Conversion) -> bool:
        for sample in _SAMPLES.get(self.type, ()):
            with suppress(ValueError):
                convert(sample)
                return True
        return self.type not in _SAMPLES

    def mismatch(self, subject: str, expected: str) -> Problem:
        message = "{subject} must be {expected}, but it is given a parameter of type {given}."
        return codes.WRONG_TYPE(message, subject=subject, expected=PHRASES[expected], given=self.type)


def wrong_type(subject: str, expected: str, value: Value) -> Problem:
    message = "{subject} must be {expected}, but it is {value}."
    extras = Extras(not_integer=expected == "integer")
    return codes.WRONG_TYPE(message, subject=subject, expected=PHRASES[expected], value=value, extras=extras)


def to_number(value: Value) -> int | float:
    if isinstance(value, int | float):
        return value
    if not isinstance(value, str):
        raise ValueError
    try:
        return int(value)
    except ValueError:
        if math.isfinite(number := float(value)):
            return number
        raise


def _checked(accepted: type | UnionType, convert: Conversion = lambda value: value) -> Conversion:
    """A conversion that takes only values of the `accepted` types."""

    def checked(value: Value) -> Value:
        if not isinstance(value, accepted):
            raise ValueError
        return convert(value)

    return checked


PROPERTY_CONVERSIONS: dict[str, Conversion] = {
    "string": _checked(str | int, str),
    "integer": _checked(str | int | float, int),
    "number": to_number,
    "boolean": _checked(bool | str, lambda value: bool(["false", "true"].index(str(value).lower()))),
    "list": _checked(list),
    "map": _checked(dict),
    "any": lambda value: value,
}
EMPTY: dict[str, Value] = {"string": "", "integer": 0, "number": 0, "boolean": False, "list": [], "map": {}}


def _parameter_boolean(value: Value) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "t", "true", "on", "y", "yes", "0", "f", "false", "off", "n", "no"):
        raise ValueError
    return word in ("1", "t", "true", "on", "y", "yes")


def _parameter_list(value: Value) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value]
    if not isinstance(value, str):
        raise ValueError
    return value.split(",") if value else []


def _parameter_json(value: Value) -> Value:
    if not (isinstance(value, str) and value):
        return value
    with suppress(RecursionError):
        if measure(parsed := parse_json(value)).depth <= _MAX_DEPTH:
            return parsed
    raise ValueError


PARAMETER_CONVERSIONS: dict[str, Conversion] = {
    "string": str,
    "number": to_number,
    "boolean": _parameter_boolean,
    "comma_delimited_list": _parameter_list,
    "json": _parameter_json,
}
PROPERTY_TYPE_OF = {
    "string": "string",
    "number": "number",
    "boolean": "boolean",
    "comma_delimited_list": "list",
    "json": "map",
}
"""The property that a nested template offers for each type of parameter."""


def from_parent(parameter_type: str, value: Value) -> Value:
    """What a nested template's parameter receives for a property's value."""
    property_type = PROPERTY_TYPE_OF[parameter_type]
    if value is None:
        return EMPTY[property_type]
    if property_type == "list":
        return value if isinstance(value, str) else _joined(value)
    if property_type == "map" and isinstance(value, str | list):
        return value
    return PROPERTY_CONVERSIONS[property_type](value)


def _joined(items: Value) -> str:
    """A list travels as comma-separated text, and a list of maps in CloudFormation's query form."""
    if isinstance(items, list) and all(isinstance(item, dict) for item in items):
        fields = ((index, *entry) for index, item in enumerate(items) for entry in item.items())
        return ",".join(f".member.{index}.{key}={value}" for index, key, value in fields)
    if isinstance(items, list) and all(isinstance(item, str | None) for item in items):
        return ",".join(item or "" for item in items)
    raise ValueError


PHRASES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "list": "a list",
    "map": "a map",
    "comma_delimited_list": "a list of texts, or text with commas",
    "json": "a map, a list or JSON text",
}
"""How a message names each type."""
