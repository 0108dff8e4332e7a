"""Reads `schemas/`, which `make heat-schemas` writes. A family's file is read when it is first needed."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from orchweb.hot.constraints import AllowedPattern, AllowedValues, Constraint, Custom, Length, Modulo, Range
from orchweb.resources.fields import Field

Facts = Mapping[str, Any]
"""What the data says of one type, or of one property."""

_FOLDER = Path(__file__).with_name("schemas")


class HeatField(Field, frozen=True, kw_only=True):
    immutable: bool = False
    """A change fails the update."""
    unimplemented: bool = False
    """Heat refuses any value, even an empty one."""


@cache
def _families() -> dict[str, Path]:
    return {path.stem.replace(".", "::"): path for path in _FOLDER.glob("*.json")}


@cache
def _types_in(path: Path) -> dict[str, Facts]:
    return dict(json.loads(path.read_bytes()))


def facts_of(type_name: str) -> Facts | None:
    path = _families().get("::".join(type_name.split("::")[:2]))
    return _types_in(path).get(type_name) if path else None


def heat_type_names() -> list[str]:
    return sorted(name for path in _families().values() for name in _types_in(path))


def heat_fields(properties: Mapping[str, Facts]) -> dict[str, HeatField]:
    successors = {_successor(facts) for facts in properties.values()}
    return {name: _field(facts, name in successors) for name, facts in properties.items()}


def _successor(facts: Facts) -> str:
    return str(facts.get("moves_to", "")).rpartition(".")[2]


def _field(facts: Facts, has_old_spelling: bool = False) -> HeatField:
    is_required, is_unimplemented = facts.get("required", False), "unimplemented" in facts
    return HeatField(
        facts["type"],
        required=is_required and not has_old_spelling,
        needed=is_required and has_old_spelling,
        default=None if is_unimplemented else facts.get("default"),
        constraints=[_constraint(rule) for rule in facts.get("constraints", ())],
        keys=heat_fields(facts["keys"]) if "keys" in facts else None,
        items=_field(facts["items"]) if "items" in facts else None,
        updatable=facts.get("updatable", False),
        immutable=facts.get("immutable", False),
        spells=_successor(facts),
        unimplemented=is_unimplemented,
    )


def _constraint(rule: Facts) -> Constraint:
    [(key, argument)] = rule.items()
    kinds = (Range, Length, Modulo, AllowedValues, AllowedPattern, Custom)
    kind: Any = next(kind for kind in kinds if kind.key == key)
    constraint: Constraint = kind(**argument) if isinstance(argument, dict) else kind(argument)
    return constraint
