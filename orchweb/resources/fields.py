"""Shorthand to declare properties, how each reaches a cloud, and the walks over their values."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import Any

from msgspec.structs import replace

from orchweb.cloud.compute_rules import Flaw
from orchweb.cloud.facts import Choices
from orchweb.cloud.protocol import ObjectKind
from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues, Custom, Range
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property, Schema
from orchweb.hot.values import Unknown, Value, is_known, opened, reveal

Ids = Mapping[tuple[str, str], str]
"""The id for each kind and name."""


class LeftOut(Enum):
    """What a check expects of a property that the template leaves out."""

    RESET = auto()
    """What an update that took it away would send: its `reset`, or null for a name. Otherwise anything."""
    EMPTY = auto()
    KEPT = auto()
    """What the cloud chose when the object was built."""
    OPEN = auto()
    """Anything, since other resources and services set it."""


class Field(Property, frozen=True, kw_only=True):
    sent_as: str | None = ""
    """The property's key in the request, if that is not its own name. None if the type sees to it."""
    names: ObjectKind | None = None
    """The value is the name or id of such an object, and the cloud is sent the id."""
    choices: Choices | None = None
    """A plan on a real cloud looks for the value among these."""
    names_by: tuple[str, Mapping[str, ObjectKind]] | None = None
    """Like `names`, where the property beside it that is given here says which kind."""
    also_by: str = ""
    """A field of the object that serves as its name."""
    spells: str = ""
    """The property of which this one is an old spelling."""
    needed: bool = False
    """Like `required`, but an old spelling will do."""
    reset: Value = None
    """What to send when an update takes the property away."""
    refused: str = ""
    """Why orchweb cannot honour the property."""
    shown_as: str | None = ""
    """The property's key in the object, if that is not its key in the request. None if it is not compared."""
    left_out: LeftOut = LeftOut.RESET
    ordered: bool = False
    """For a list: the cloud keeps its order, and that matters."""
    shared: bool = False
    """For a list: others add entries of their own, which are no drift."""
    normal: Callable[[str], str] | None = None
    """Gives the same text for all the spellings that the cloud takes for one."""


def text(description: str = "", form: str = "", **options: Any) -> Field:
    return Field("string", description, constraints=[Custom(form)] if form else [], **options)


def choice(description: str, *choices: str, **options: Any) -> Field:
    return Field("string", description, constraints=[AllowedValues(choices)], **options)


def flag(description: str = "", **options: Any) -> Field:
    return Field("boolean", description, **options)


def integer(description: str, least: int | None = None, most: int | None = None, **options: Any) -> Field:
    return Field("integer", description, constraints=[] if least is None else [Range(least, most)], **options)


def number(description: str = "", least: int | None = None, **options: Any) -> Field:
    return Field("number", description, constraints=[] if least is None else [Range(least)], **options)


def texts(description: str, **options: Any) -> Field:
    return Field("list", description, items=options.pop("items", text()), **options)


def records(description: str, keys: Schema, **options: Any) -> Field:
    return Field("list", description, items=Field("map", keys=keys), **options)


def name_of(object_kind: ObjectKind, description: str = "", *, early: bool = True, **options: Any) -> Field:
    """Unless checked `early`, before anything is built, the property may name what the stack itself makes."""
    form = object_kind.constraints[0] if early and object_kind.constraints else ""
    return text(description or f"The name or id of a {object_kind}.", form, names=object_kind, **options)


def old_spelling(of: str, object_kind: ObjectKind) -> Field:
    return name_of(object_kind, f"An old spelling of {of}.", spells=of)


def refused(value_type: str, reason: str, **options: Any) -> Field:
    return Field(value_type, f"Refused if set. {reason}", refused=reason, sent_as=None, **options)


NAME = text(
    "Its name. By default, one is made from the stack's and the resource's.",
    updatable=True,
    left_out=LeftOut.KEPT,
)
ENABLED = flag("Whether it is switched on.", default=True, updatable=True)
OWNER = text("The project to own it. Only an administrator may name another.")


def given(value: Value) -> bool:
    """Whether a property is known to be set. Templates often pass an empty value for none."""
    return not isinstance(value, Unknown) and reveal(value) not in (None, "", [], {})


def absent(value: Value) -> bool:
    return not isinstance(value, Unknown) and not given(value)


def walk(schema: Schema, values: Value, path: Path = ("properties",)) -> Iterator[tuple[Path, Field, Value]]:
    """Every value at every depth, with its marks, and with its path as the template spells it."""
    if isinstance(values := opened(values), dict):
        for name, field in schema.items():
            yield from _walk(_among(values, field), values.get(name), (*path, name))


def _among(values: Mapping[str, Value], field: Property) -> Property:
    if not (isinstance(field, Field) and field.names_by):
        return field
    name, object_kinds = field.names_by
    return replace(field, names=object_kinds.get(str(reveal(values.get(name)))))


def _walk(field: Property, value: Value, path: Path) -> Iterator[tuple[Path, Field, Value]]:
    assert isinstance(field, Field)
    yield path, field, value
    if field.keys:
        yield from walk(field.keys, value, path)
    elif field.items and isinstance(items := opened(value), list):
        for index, item in enumerate(items):
            yield from _walk(field.items, item, (*path, index))


def mistakes(type_name: str, schema: Schema, properties: Mapping[str, Value]) -> Iterator[Problem]:
    """What the declarations rule out, beyond types and constraints."""
    found = {path: (field, value) for path, field, value in walk(schema, properties)}
    spelt = {(*path[:-1], field.spells): value for path, (field, value) in found.items() if field.spells}
    for path, (field, value) in found.items():
        if field.refused and given(value) and reveal(value) is not False:
            message = "orchweb cannot honour the property {name}. {reason}"
            yield codes.UNSUPPORTED_FEATURE(message, name=path[-1], reason=field.refused, at=path)
        if field.needed and value is None and spelt.get(path) is None:
            message = "{type} needs the property {name}."
            yield codes.MISSING_PROPERTY(message, type=type_name, name=path[-1], at=path[:-1])
        if field.spells and given(value) and given(found[(*path[:-1], field.spells)][1]):
            yield clash((field.spells, str(path[-1])), path[:-1])


def left_empty(schema: Schema, canonical_values: Mapping[str, Value]) -> Iterator[Problem]:
    """Needed names that are empty text. That is a common default, so it passes validation, as in Heat."""
    for path, field, value in walk(schema, canonical_values):
        if field.names and (field.required or field.needed) and value is None:
            message = "The property {name} is empty, but must name a {kind}."
            yield codes.MISSING_PROPERTY(message, name=path[-1], kind=str(field.names), at=path)


def clash(names: Iterable[str], at: Path = ("properties",)) -> Problem:
    names = list(names)
    return codes.CONSTRAINT("Only one of {names} may be given.", names=names, at=(*at, names[-1]))


def at_most_one(values: Mapping[str, Value], *names: str, at: Path = ("properties",)) -> list[Problem]:
    chosen = [name for name in names if given(values[name])]
    return [clash(chosen, at)] if len(chosen) > 1 else []


def at_least_one(values: Mapping[str, Value], *names: str, at: Path = ("properties",)) -> list[Problem]:
    if not all(absent(values[name]) for name in names):
        return []
    return [codes.MISSING_PROPERTY("One of {names} is needed.", names=list(names), name=names[0], at=at)]


def sure_refusals(flaws: Iterable[Flaw], name: str, hint: str | None = None) -> Iterator[Problem]:
    """What a cloud's rules find in the property `name`."""
    for flaw in flaws:
        yield codes.CONSTRAINT("{reason}", reason=flaw.text, at=("properties", name, *flaw.at), hint=hint)


def known_texts(metadata: Value) -> dict[str, str]:
    """Metadata as it will be sent, with empty text for each value that is not known yet."""
    entries = metadata.items() if isinstance(metadata, dict) else ()
    return as_texts({key: value if is_known(value) else "" for key, value in entries})


def canonical(schema: Schema, values: Mapping[str, Value], ids: Ids) -> dict[str, Any]:
    """Plain values, in today's spellings, with ids for the names that have been looked up."""
    result = {
        name: _canonical(_among(values, field), values.get(name), ids) for name, field in schema.items()
    }
    for name, field in schema.items():
        if isinstance(field, Field) and field.spells and (value := result.pop(name)):
            result[field.spells] = result[field.spells] or value
    return result


def _canonical(field: Property, value: Value, ids: Ids) -> Value:
    value = reveal(value)
    if field.keys and isinstance(value, dict):
        return canonical(field.keys, value, ids)
    if field.items and isinstance(value, list):
        return [_canonical(field.items, item, ids) for item in value]
    if isinstance(field, Field) and field.names and isinstance(value, str):
        return ids.get((field.names, value), value) or None
    return value


def request(schema: Schema, values: Mapping[str, Value]) -> dict[str, Any]:
    """The fields that canonical values make. Those that are null or empty text are left to the cloud."""
    return {
        key: _sent(field, value)
        for name, value in values.items()
        if value not in (None, "") and (key := key_of(name, field := schema[name]))
    }


def expectations(schema: Schema, values: Mapping[str, Value]) -> dict[str, Any]:
    """What an object should show of canonical values. Those that are left to the cloud are not among them."""
    expected = {}
    for name, value in values.items():
        field = schema[name]
        assert isinstance(field, Field)
        if value not in (None, ""):
            expected[name] = value
        elif field.left_out is LeftOut.EMPTY:
            expected[name] = None
        elif field.left_out is LeftOut.RESET and field.updatable and (field.reset is not None or field.names):
            expected[name] = field.reset
    return expected


def key_of(name: str, field: Property) -> str | None:
    assert isinstance(field, Field)
    return name if field.sent_as == "" else field.sent_as


def _sent(field: Property, value: Value) -> Value:
    if field.keys:
        return request(field.keys, value)
    return [_sent(field.items, item) for item in value] if field.items else value


def non_empty(values: Mapping[str, Value]) -> dict[str, Any]:
    """Leave to the cloud whatever is null, empty, zero or false."""
    return {key: value for key, value in values.items() if value}


def as_texts(metadata: Mapping[str, Value]) -> dict[str, str]:
    """Nova and Cinder take only text as metadata."""
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in metadata.items()}
