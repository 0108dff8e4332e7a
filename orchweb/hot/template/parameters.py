"""Reads the `parameters` and `parameter_groups` sections of a template."""

import re
import warnings
from collections.abc import Callable, Collection
from re import _parser  # type: ignore[attr-defined]

from msgspec import Struct
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedPattern, AllowedValues, Constraint, Custom, Length, Modulo, Range
from orchweb.hot.conversions import PARAMETER_CONVERSIONS, to_number
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import misspelling, nearest, suggest
from orchweb.hot.template.shapes import Reader, always
from orchweb.hot.values import Value
from orchweb.hot.versions import OCATA, QUEENS

PROJECT_ID = "OS::project_id"
PSEUDO_PARAMETERS = ("OS::stack_id", "OS::stack_name", PROJECT_ID)
_MAX_UNROLLED = 20_000
PARAMETER_KEYS = always(
    "type", "description", "default", "schema", "constraints", "hidden", "label", "immutable"
)
PARAMETER_KEYS["tags"] = QUEENS


class Parameter(Struct, frozen=True):
    name: str
    type: str | None
    """None if the declaration is broken."""
    source: SourceRef
    default: Value = None
    description: str = ""
    label: str = ""
    constraints: tuple[Constraint, ...] = ()
    hidden: bool = False
    immutable: bool = False
    tags: tuple[Value, ...] = ()


def read_parameter(name: str, data: Value, source: SourceRef, reader: Reader) -> Parameter:
    before = len(reader.problems)
    fields = reader.definition(data, source, PARAMETER_KEYS, required=["type"])
    type_name = fields.get("type")
    if "type" in fields and not (isinstance(type_name, str) and type_name in PARAMETER_CONVERSIONS):
        hint = suggest(type_name, PARAMETER_CONVERSIONS, "types")
        message = "A parameter cannot have the type {value}."
        extras = misspelling(type_name, PARAMETER_CONVERSIONS)
        reader.refuse(message, value=type_name, at=source / "type", hint=hint, extras=extras)
    if not isinstance(tags := fields.get("tags", []), list):
        reader.wrong(source / "tags", "a list", tags)
    hidden = bool(fields.get("hidden"))
    if len(reader.problems) > before:
        refused = data.keys() - fields.keys() if isinstance(data, dict) else ()
        misspelt = any(nearest(key, ["hidden"]) for key in refused)
        return Parameter(name, None, source, fields.get("default"), hidden=hidden or misspelt)
    constraints = _read_constraints(fields.get("constraints"), fields["type"], source / "constraints", reader)
    return Parameter(
        name,
        type_name,
        source,
        default=fields.get("default"),
        description=str(fields.get("description") or ""),
        label=str(fields.get("label") or name),
        constraints=constraints,
        hidden=hidden,
        immutable=bool(fields.get("immutable")),
        tags=tuple(tags),
    )


def _read_constraints(
    data: Value, type_name: str, source: SourceRef, reader: Reader
) -> tuple[Constraint, ...]:
    if not isinstance(data, list | None):
        reader.wrong(source, "a list", data, "Start each constraint with a dash.")
        return ()
    found = (
        _read_constraint(item, type_name, source / index, reader) for index, item in enumerate(data or ())
    )
    return tuple(constraint for constraint in found if constraint)


def _read_constraint(data: Value, type_name: str, source: SourceRef, reader: Reader) -> Constraint | None:
    before = len(reader.problems)
    fields = reader.definition(data, source, CONSTRAINT_KEYS)
    if len(reader.problems) > before:
        return None
    if (key := next((key for key in _BUILDERS if key in fields), None)) is None:
        hint = "A description belongs in the same list item as its constraint." if fields else None
        reader.refuse("This item states no constraint.", at=source, hint=hint)
        return None
    try:
        constraint = _BUILDERS[key](fields[key], type_name)
        if type_name not in constraint.types:
            raise ValueError(f"does not apply to a parameter of type {type_name}")
    except ValueError as error:
        reader.refuse("The {name} constraint {reason}.", name=key, reason=str(error), at=source / key)
        return None
    return replace(constraint, description=str(fields.get("description") or "") or None)


def _numbers(data: Value, *keys: str, whole: bool) -> list[Value]:
    is_map = isinstance(data, dict) and data.keys() <= set(keys)
    if not is_map or all(item is None for item in data.values()):
        raise ValueError(f"takes a map with the keys {' and '.join(keys)}")
    try:
        numbers = [None if data.get(key) is None else to_number(data[key]) for key in keys]
    except ValueError:
        raise ValueError("takes numbers") from None
    if whole and any(number and number % 1 for number in numbers):
        raise ValueError("takes whole numbers")
    return numbers


def _length(data: Value, type_name: str) -> Length:
    bounds = _numbers(data, "min", "max", whole=True)
    if any(isinstance(bound, float) for bound in bounds):
        raise ValueError("takes whole numbers, with no decimal point")
    return Length(*bounds)


def _modulo(data: Value, type_name: str) -> Modulo:
    step, offset = _numbers(data, "step", "offset", whole=True)
    if step is None or offset is None:
        raise ValueError("needs both a step and an offset")
    if abs(offset) >= abs(step) or step * offset < 0:
        raise ValueError("needs an offset that is smaller than its step, and has the same sign")
    return Modulo(int(step), int(offset))


def _allowed_values(data: Value, type_name: str) -> AllowedValues:
    if not isinstance(data, list):
        raise ValueError("takes a list")
    if type_name in ("comma_delimited_list", "json"):
        return AllowedValues(data, data)
    try:
        return AllowedValues([PARAMETER_CONVERSIONS[type_name](choice) for choice in data], data)
    except ValueError:
        raise ValueError(f"lists a value that is not a {type_name}") from None


def _allowed_pattern(data: Value, type_name: str) -> AllowedPattern:
    if not isinstance(data, str):
        raise ValueError("takes text")
    import regex  # slow to import, and most templates have no pattern

    try:
        # `re` has Heat's syntax; `regex`, which accepts more, is the one that can be given a time limit.
        with warnings.catch_warnings(action="ignore"):
            re.compile(data)
            if _unrolled(_parser.parse(data)) > _MAX_UNROLLED:
                raise ValueError(f"repeats more than {_MAX_UNROLLED:,} items, which is too many to match")
        regex.compile(data)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return AllowedPattern(data)


def _unrolled(part: Value) -> int:
    """The size of a parsed pattern as `regex` compiles it, with every required repetition written out."""
    match part:
        case (_, (int() as least, int(), _parser.SubPattern() as body)):
            return max(least, 1) * _unrolled(body)
        case _parser.SubPattern():
            return len(part) + _unrolled(part.data)
        case [*items]:
            return sum(map(_unrolled, items))
    return 0


def _custom(data: Value, type_name: str) -> Custom:
    if not isinstance(data, str):
        raise ValueError("takes a name")
    return Custom(data)


_BUILDERS: dict[str, Callable[[Value, str], Constraint]] = {
    "modulo": _modulo,
    "range": lambda data, type_name: Range(*_numbers(data, "min", "max", whole=False)),
    "length": _length,
    "allowed_values": _allowed_values,
    "allowed_pattern": _allowed_pattern,
    "custom_constraint": _custom,
}
CONSTRAINT_KEYS = always("description", *_BUILDERS) | {"modulo": OCATA}


def check_groups(groups: Value, source: SourceRef, parameters: Collection[str], reader: Reader) -> None:
    if not isinstance(groups, list):
        return reader.wrong(source, "a list", groups)
    grouped: set[str] = set()
    for index, group in enumerate(groups):
        members = source / index / "parameters"
        names = group.get("parameters") if isinstance(group, dict) else None
        if not isinstance(names, list):
            reader.wrong(members, "a list of names", names, "")
            continue
        for position, name in enumerate(names):
            at = members / position
            if not isinstance(name, str) or (name not in parameters and name not in PSEUDO_PARAMETERS):
                message, hint = "There is no parameter {name}.", suggest(name, parameters)
                extras = misspelling(name, parameters, declared=True)
                reader.report(codes.UNKNOWN_PARAMETER(message, name=name, at=at, hint=hint, extras=extras))
            elif name in grouped:
                reader.refuse("The parameter {name} is already in a group.", name=name, at=at)
            grouped.add(str(name))
    return None
