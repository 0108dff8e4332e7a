"""What makes a resource an import: for a plan and for a run alike."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from orchweb.engine.plan.carry_over import hand_repairs
from orchweb.engine.plan.compare import Change, ChangeAction, Course, DesiredResource
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, conceal, measure, reveal
from orchweb.resources.drift import STATUS, Drift, DriftKind
from orchweb.resources.resource import IMPORTED

if TYPE_CHECKING:
    from orchweb.engine.drift import DriftFinding


def object_to_import(desired: DesiredResource, change: Change, course: Course) -> str | None:
    """The id of the object that takes the place of a new one. A resource that has it already keeps it."""
    existing = change.existing
    object_id = course.imports.get(existing.address.path) if course.imports else None
    if not desired.resource_type.calls_cloud or desired.external_id is not None:
        return None
    is_free = not existing.served or (change.action is ChangeAction.REPLACE and change.certain)
    return object_id if is_free and not (existing.served and existing.physical_id == object_id) else None


def as_import(change: Change) -> Change:
    """A resource whose creation failed makes way."""
    is_new = change.action in (ChangeAction.ADD, ChangeAction.REPLACE)
    return change if is_new else Change(ChangeAction.REPLACE, change.existing, because="failed")


def mark(draft: ResourceState, object_id: str, course: Course) -> None:
    draft.physical_id, draft.is_new = object_id, False
    draft.data[IMPORTED] = {"baseline": course.baseline, "policy": draft.deletion_policy}


def is_since(state: ResourceState, baseline: int | None) -> bool:
    """Whether the resource was imported after the last operation that built the whole tree."""
    return IMPORTED in state.data and bool(state.data[IMPORTED]["baseline"] == baseline)


def since(root: StackState, baseline: int | None) -> list[ResourceState]:
    return [state for state in root.walk() if is_since(state, baseline)]


def let_go(root: StackState, baseline: int | None) -> list[ResourceState]:
    """For a rollback, which is to forget what was imported, and never to delete it."""
    for state in (found := since(root, baseline)):
        state.deletion_policy = "Retain"
    return found


def to_repair(drifts: Iterable[Drift]) -> list[Drift]:
    """An import changes properties alone. A server that is switched off stays so."""
    return [drift for drift in drifts if not (drift.name == STATUS and drift.in_place)]


def obstacles(state: ResourceState, findings: Iterable["DriftFinding"]) -> Iterator[Problem]:
    """Why an object that differs so cannot be imported."""
    for finding in findings:
        drift, words, draft = finding.drift, finding.diagnostic.arguments["difference"], state.draft()
        hand_repairs(draft, [drift])
        if drift.kind is DriftKind.GONE:
            yield refusal(state, "the cloud has no such object")
        elif drift.name == STATUS:
            yield refusal(state, f"it is not in order: {words}", "Mend it on the cloud first.")
        elif not drift.in_place or drift.destroys or state.resource_type.erases(draft, [drift.name]):
            need = "deletion" if drift.destroys else "rebuild" if drift.in_place else "replacement"
            problem = refusal(
                state, f"only a {need} could make it agree: {words}", "Make the template say the same."
            )
            yield problem.inside("properties", *drift.path)


def refusal(state: ResourceState, why: str, hint: str | None = None) -> Problem:
    message = "{id} cannot be imported as {name}, since {why}."
    return codes.BAD_IMPORT(
        message, id=state.shown_id[:300], name=str(state.address), why=why.rstrip("."), hint=hint
    )


def as_found(state: ResourceState, drifts: Iterable[Drift]) -> dict[str, Value]:
    """For each property that differs, the value that the object has instead."""
    found: dict[str, Value] = {}
    for drift in drifts:
        written = state.properties.get(drift.name)
        value, is_secret = drift.as_found, measure([written, found.get(drift.name), drift.found]).secret
        if value is None:
            value = _with(reveal(found.get(drift.name, written)), drift.path[1:], drift, reveal(written))
        found[drift.name] = conceal(value) if is_secret else value
    return found


def _with(value: Value, path: Path, drift: Drift, written: Value) -> Value:
    """`value` is what is `written`, with earlier differences worked in. `path` leads from it to this one."""
    if drift.kind is DriftKind.MISSING and not path[1:] and isinstance(value or [], list):
        missing = written[path[0]] if path and path[0] in range(len(written or ())) else drift.expected
        rest = list(value or ())
        with suppress(ValueError):
            rest.remove(missing)
        return rest
    if not path:
        return [*(value or ()), drift.found] if drift.kind is DriftKind.ADDED else drift.found
    if isinstance(key := path[0], int):
        inner = _with(written[key], path[1:], drift, written[key])
        return [inner if item == written[key] else item for item in value]
    entries = dict(value or {})
    entries[key] = _with(entries.get(key), path[1:], drift, (written or {}).get(key))
    return {name: item for name, item in entries.items() if item is not None}
