"""Keeps a difference from giving away a secret of its resource."""

from collections.abc import Mapping
from dataclasses import replace

from orchweb.hot.schema import Schema
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Secret, Value, conceal, measure
from orchweb.resources.drift import Drift
from orchweb.resources.fields import Field


def discreet(drift: Drift, schema: Schema, properties: Mapping[str, Value]) -> Drift:
    """What stands where a secret should is likely to be one too. So are the keys of a secret map."""
    old_spellings = (
        name for name, field in schema.items() if isinstance(field, Field) and field.spells == drift.name
    )
    written: Value = next(
        (value for name in (drift.name, *old_spellings) if (value := properties.get(name))), None
    )
    depth = 1
    while depth < len(drift.path) and _has(written, step := drift.path[depth]):
        written, depth = written[step], depth + 1
    if not measure(written).secret:
        return drift
    path = drift.path[:depth] if isinstance(written, Secret) else drift.path
    return replace(drift, path=path, expected=conceal(drift.expected), found=conceal(drift.found))


def masked(drift: Drift, secrets: Secrets) -> Drift:
    """Without the secrets that someone has put where none belongs."""
    keys = (secrets.mask(step) if isinstance(step, str) else step for step in drift.path[1:])
    names = tuple((object_id, secrets.mask(name)) for object_id, name in drift.names)
    return replace(drift, path=(*drift.path[:1], *keys), found=secrets.mask_value(drift.found), names=names)


def _has(holder: Value, step: str | int) -> bool:
    if isinstance(holder, list):
        return isinstance(step, int) and step < len(holder)
    return isinstance(holder, dict) and holder.get(step) is not None
