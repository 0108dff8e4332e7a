"""The schemas of resource properties, and the check of values against them."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct, field

from orchweb.hot import codes
from orchweb.hot.constraints import Checking, Constraint, first_broken
from orchweb.hot.conversions import EMPTY, PROPERTY_CONVERSIONS, Typed, wrong_type
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.diagnostics.spelling import misspelling, nearest, suggest
from orchweb.hot.problems import Problem
from orchweb.hot.values import BROKEN, Secret, Unknown, Value, conceal, opened

Schema = Mapping[str, "Property"]


class Property(Struct, frozen=True):
    type: str
    """One of string, integer, number, boolean, list, map and any."""
    description: str = ""
    required: bool = False
    default: Value = None
    constraints: Sequence[Constraint] = ()
    keys: Schema | None = None
    """For a map: the keys that it may have."""
    items: "Property | None" = None
    """For a list: the schema of each item."""
    updatable: bool = False
    """A change is made in place. Otherwise it replaces the resource."""
    is_secret: bool = False
    """The value is a secret wherever it comes from, and so is all that it is put together from."""


class Conformance(Struct):
    """Converts values to a schema and fills in defaults. Each problem has the path of its value."""

    owner: str
    """The name of the resource type, for messages."""
    checking: Checking
    problems: list[Problem] = field(default_factory=list)

    def map(self, schema: Schema, values: Value, path: Path) -> dict[str, Value]:
        """Every key of `schema` is in the result. One that is not given and has no default is null."""
        values = opened(values)
        if not isinstance(values, dict):
            if not isinstance(values, Unknown):
                self._wrong_type("map", values, path)
            return dict.fromkeys(schema, values if isinstance(values, Unknown) else BROKEN)
        unknown = [name for name in values if name not in schema]
        for name in unknown:
            self._unknown(name, schema, path)
        misspelt = {nearest(name, schema) for name in unknown}
        result: dict[str, Value] = {}
        for name, expected in schema.items():
            if name in values or expected.default is not None:
                result[name] = self.value(expected, values.get(name), (*path, name))
            elif expected.required:
                result[name] = BROKEN
                if name not in misspelt:
                    holder, noun, about = self._wording(path)
                    message = f"{holder} needs the {noun} {{name}}."
                    self.problems.append(codes.MISSING_PROPERTY(message, name=name, at=path, **about))
            else:
                result[name] = None
        return result

    def value(self, expected: Property, value: Value, path: Path) -> Value:
        convert = PROPERTY_CONVERSIONS[expected.type]
        if isinstance(value, Typed) and not value.may_become(convert):
            self.problems.append(value.mismatch(_subject(path), expected.type).inside(*path))
            return BROKEN
        if isinstance(value, Unknown):
            return value.derived() if isinstance(value, Typed) else value
        if value is None:
            value = EMPTY.get(expected.type) if expected.default is None else expected.default
        try:
            value = conceal(value) if expected.is_secret else value
            value = conceal(convert(value.value)) if isinstance(value, Secret) else convert(value)
        except ValueError:
            self._wrong_type(expected.type, value, path)
            return BROKEN
        if expected.keys is not None:
            value = self.map(expected.keys, value, path)
        elif expected.items:
            items = enumerate(opened(value))
            value = [self.value(expected.items, item, (*path, index)) for index, item in items]
        constraints = expected.constraints
        if constraints and (problem := first_broken(constraints, value, _subject(path), self.checking)):
            self.problems.append(problem.inside(*path))
            return BROKEN
        return value

    def _wording(self, path: Path) -> tuple[str, str, dict[str, Value]]:
        """What a message calls the map at `path` and each of its keys, and the arguments for that."""
        if path == ("properties",):
            return "{type}", "property", {"type": self.owner}
        return "{subject} of {type}", "key", {"type": self.owner, "subject": _subject(path)}

    def _unknown(self, name: str, schema: Schema, path: Path) -> None:
        holder, noun, about = self._wording(path)
        is_top = path == ("properties",)
        hint = hint_for_property(name, schema, "properties") if is_top else suggest(name, schema, "keys")
        message, at = f"{holder} has no {noun} {{name}}.", (*path, name)
        extras = misspelling(name, schema, is_key=True)
        self.problems.append(
            codes.UNKNOWN_PROPERTY(message, name=name, at=at, hint=hint, extras=extras, **about)
        )

    def _wrong_type(self, expected: str, value: Value, path: Path) -> None:
        self.problems.append(wrong_type(_subject(path), expected, value).inside(*path))


def hint_for_property(name: str, known: Collection[str], plural: str) -> str | None:
    if name in ("depends_on", "condition", "deletion_policy", "update_policy", "external_id"):
        return f"A resource's {name} goes beside its type and properties. Check the indentation."
    return suggest(name, known, plural)


def _subject(path: Path) -> str:
    section, *steps = path
    name = ".".join(map(str, steps))
    return f"The property {name}" if section == "properties" and steps else f"{section} {name}".strip()
