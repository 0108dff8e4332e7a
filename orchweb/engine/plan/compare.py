"""Decides what becomes of a resource: the same decision for a preview and for the update itself."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct, field

from orchweb.engine.state import Action, ResourceState, Status
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources.base import NestingType, ResourceType
from orchweb.resources.drift import Drift, DriftKind
from orchweb.resources.resource import RESTORED


class ChangeAction(StrEnum):
    KEEP = "keep"
    CONTINUE = "continue"
    """An earlier operation began just what is wanted, and was overtaken."""
    UPDATE = "update"
    ADD = "add"
    REPLACE = "replace"
    DELETE = "delete"


class Course(Struct, frozen=True):
    baseline: int | None = None
    """The id of the operation that last built the whole tree. That is what a rollback returns to."""
    undoing: bool = False
    """The operation is a rollback."""
    snapshot: Mapping[str, Mapping[str, Value]] | None = None
    """For a restore: the `data` that each resource had, by its path."""
    rules: "Callable[[DesiredResource, ResourceState], Change] | None" = None
    """For a stack that another engine runs: what decides in place of `decide`."""
    truths: Mapping[str, bool] = field(default_factory=dict)
    """For such a stack: how conditions that are unknown here came out there, by their identities."""
    repairs: bool = False
    """The `differences` of each resource are put right."""
    only_repairs: bool = False
    """What every other update does is left undone: no group is resized, and nothing is `always` replaced."""
    imports: Mapping[str, str] = field(default_factory=dict)
    """By the path of a resource: the id of the object that it takes over, instead of making one."""


class DesiredResource(Struct, frozen=True):
    """A resource's definition, evaluated."""

    resource_type: ResourceType
    properties: dict[str, Value]
    metadata: Value
    update_policy: dict[str, Value]
    deletion_policy: str
    external_id: Value
    hides_id: bool = False
    saved: Mapping[str, Value] | None = None
    """In a restore: the resource's `data` in the snapshot."""


class Change(Struct, frozen=True):
    action: ChangeAction
    existing: ResourceState
    changed: list[str] = field(default_factory=list)
    """The properties that differ, or that may."""
    because: str = ""
    """Why it is replaced: a property, `type`, `failed`, `unhealthy`, `gone`, `always` or `restored`."""
    certain: bool = True
    """False if it rests on values that are known only after apply."""
    repairs: Sequence[Drift] = ()
    """The drift that an update in place puts right."""

    @property
    def touched(self) -> list[str]:
        """The properties that the object may have otherwise afterwards."""
        return list(dict.fromkeys([*self.changed, *(drift.name for drift in self.repairs if drift.name)]))

    def settles(self, drift: Drift) -> bool:
        """Whether the drift ends with this change. A new value leaves the objects that others have added."""
        is_overwritten = drift.name in self.changed and not drift.makers
        is_rejoined = drift.kind is DriftKind.GONE and drift.in_place and self.action is ChangeAction.UPDATE
        return bool(
            self.action is ChangeAction.REPLACE or drift in self.repairs or is_overwritten or is_rejoined
        )


def choose(desired: DesiredResource, candidates: Sequence[ResourceState], course: Course) -> Change:
    """Pick the least work. One that was replaced but not yet deleted may serve again.

    A rollback takes the one that was in service before, even where another would need less.
    """

    if course.rules:
        return course.rules(desired, candidates[0])
    if len(candidates) == 1:
        return decide(desired, candidates[0], course)

    def rank(change: Change) -> tuple[int, bool]:
        work = list(ChangeAction).index(change.action)
        if course.undoing and change.action not in (ChangeAction.ADD, ChangeAction.REPLACE):
            work = 0
        return work, change.existing.checkpoint(course.baseline) is None

    changes = [decide(desired, candidate, course) for candidate in candidates]
    return min(changes, key=lambda change: (rank(change), list(ChangeAction).index(change.action)))


def decide(desired: DesiredResource, existing: ResourceState, course: Course) -> Change:
    resource_type = desired.resource_type
    if existing.is_placeholder and not (
        isinstance(resource_type, NestingType) and desired.external_id is None
    ):
        return Change(ChangeAction.REPLACE, existing, because="type")
    if existing.unbegun:
        return Change(ChangeAction.ADD, existing)
    if resource_type.name != existing.resource_type.name:
        return Change(ChangeAction.REPLACE, existing, because="type")
    if existing.unhealthy and not course.undoing:
        return Change(ChangeAction.REPLACE, existing, because="unhealthy")
    if existing.is_importing or (existing.action is Action.DELETE and existing.status is Status.COMPLETE):
        return Change(ChangeAction.REPLACE, existing, because="failed")
    if resource_type.ignores_properties or existing.external:
        return Change(ChangeAction.KEEP, existing)
    drifts = (existing.differences or []) if course.repairs else []
    if any(drift.kind is DriftKind.GONE and not drift.in_place for drift in drifts):
        return Change(ChangeAction.REPLACE, existing, because="gone")
    if resource_type.is_always_replaced(desired.properties) and not (course.undoing or course.only_repairs):
        return Change(ChangeAction.REPLACE, existing, because="always")
    restoration = "keep" if desired.saved is None else resource_type.restoration(existing, desired.saved)
    if restoration == "replace":
        return Change(ChangeAction.REPLACE, existing, because="restored")
    new, old = (resource_type.comparable(side.properties, existing) for side in (desired, existing))
    changed = [name for name in dict.fromkeys((*new, *old)) if _differs(new.get(name), old.get(name))]
    nests = isinstance(resource_type, NestingType)
    is_harmed = not (existing.status is Status.COMPLETE or existing.intact or existing.unhealthy or nests)
    if is_harmed:
        was_building = existing.action in (Action.CREATE, Action.UPDATE)
        overtaken = was_building and existing.status is Status.IN_PROGRESS
        if overtaken and not changed and restoration == "keep" and RESTORED not in existing.data:
            return Change(ChangeAction.CONTINUE, existing)
        if not _has_survived(existing):
            unasked = existing.may_be_sound and existing.sound is None
            return Change(ChangeAction.REPLACE, existing, changed, "failed", certain=not unasked)
    sure = [name for name in changed if is_known(new.get(name))]
    for name in (*sure, *changed):
        if resource_type.forces_replacement(name, desired.properties, existing):
            return Change(ChangeAction.REPLACE, existing, changed, name, certain=name in sure)
    if restoration == "update":
        return Change(ChangeAction.UPDATE, existing, changed, "restored")
    rest = [desired.metadata, desired.update_policy]
    repairs = [drift for drift in drifts if drift.in_place]
    needs_mending = is_harmed or existing.displaced or bool(repairs)
    if changed or nests or needs_mending or _differs(rest, [existing.metadata, existing.update_policy]):
        certain = bool(sure) or needs_mending or (not changed and is_known(rest))
        return Change(ChangeAction.UPDATE, existing, changed, certain=certain, repairs=repairs)
    return Change(ChangeAction.KEEP, existing)


def _has_survived(failed: ResourceState) -> bool:
    if failed.action is Action.DELETE and failed.resource_type.outlives_failed_delete:
        return failed.served
    return failed.may_be_sound and bool(failed.sound)


def _differs(new: Value, old: Value) -> bool:
    return bool(new != old and reveal(new) != reveal(old))
