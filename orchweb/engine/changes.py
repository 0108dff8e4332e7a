"""Decides what becomes of a resource: the same decision for a preview and for the update itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from orchweb.engine.state import Action, ResourceState, Status
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources.base import NestingType, ResourceType


class Verdict(StrEnum):
    KEEP = "keep"
    CONTINUE = "continue"
    """An earlier operation began just what is wanted, and was overtaken."""
    UPDATE = "update"
    ADD = "add"
    REPLACE = "replace"
    DELETE = "delete"


@dataclass(frozen=True)
class Wanted:
    """A resource's definition, evaluated."""

    kind: ResourceType
    properties: dict[str, Value]
    metadata: Value
    update_policy: dict[str, Value]
    deletion_policy: str
    external_id: Value
    hides_id: bool = False


@dataclass(frozen=True)
class Change:
    verdict: Verdict
    existing: ResourceState
    changed: list[str] = field(default_factory=list)
    """The properties that differ, or that may."""
    because: str = ""
    """For a replacement: the property that forces it, or else `type`, `failed`, `unhealthy` or `always`."""
    certain: bool = True
    """False if it rests on values that are known only after apply."""


def choose(wanted: Wanted, candidates: Sequence[ResourceState]) -> Change:
    """Pick the least work. One that was replaced but not yet deleted may serve again, as in a rollback."""
    order = list(Verdict)
    return min(
        (decide(wanted, candidate) for candidate in candidates),
        key=lambda change: order.index(change.verdict),
    )


def decide(wanted: Wanted, existing: ResourceState) -> Change:
    kind = wanted.kind
    if existing.untried:
        return Change(Verdict.ADD, existing)
    if kind.name != existing.kind.name:
        return Change(Verdict.REPLACE, existing, because="type")
    if existing.unhealthy or (existing.action is Action.DELETE and not existing.intact):
        return Change(Verdict.REPLACE, existing, because="unhealthy" if existing.unhealthy else "failed")
    if kind.ignores_properties or existing.external:
        return Change(Verdict.KEEP, existing)
    if kind.is_always_replaced(wanted.properties):
        return Change(Verdict.REPLACE, existing, because="always")
    new, old = kind.comparable(wanted.properties, existing), kind.comparable(existing.properties, existing)
    changed = [name for name in dict.fromkeys((*new, *old)) if _differs(new.get(name), old.get(name))]
    nests = isinstance(kind, NestingType)
    if unfinished := existing.status is not Status.COMPLETE and not existing.intact and not nests:
        overtaken = existing.status is Status.IN_PROGRESS and existing.action in (
            Action.CREATE,
            Action.UPDATE,
        )
        if overtaken and not changed:
            return Change(Verdict.CONTINUE, existing)
        if not (existing.may_be_sound and existing.sound):
            unasked = existing.may_be_sound and existing.sound is None
            return Change(Verdict.REPLACE, existing, changed, "failed", certain=not unasked)
    sure = [name for name in changed if is_known(new.get(name))]
    for name in (*sure, *changed):
        if kind.forces_replacement(name, wanted.properties, existing):
            return Change(Verdict.REPLACE, existing, changed, name, certain=name in sure)
    rest = [wanted.metadata, wanted.update_policy]
    if changed or nests or unfinished or _differs(rest, [existing.metadata, existing.update_policy]):
        return Change(
            Verdict.UPDATE, existing, changed, certain=bool(sure) or (not changed and is_known(rest))
        )
    return Change(Verdict.KEEP, existing)


def _differs(new: Value, old: Value) -> bool:
    return bool(new != old and reveal(new) != reveal(old))
