"""What a resource's draft keeps of its past: attributes for a plan, a checkpoint, and a snapshot's data."""

from collections.abc import Iterable

from msgspec.structs import replace

from orchweb.engine.plan.compare import Change, ChangeAction, Course, DesiredResource
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources.base import NestingType
from orchweb.resources.drift import Drift
from orchweb.resources.resource import CHECKPOINT, REPAIRS, RESTORED, PlanContext


def is_unsettled(change: Change) -> bool:
    """Whether the attributes that are stored may not be those that the resource ends with."""
    existing = change.existing
    is_unfinished = (
        existing.status is not Status.COMPLETE
        and existing.action in (Action.CREATE, Action.UPDATE)
        and not (existing.intact or isinstance(existing.resource_type, NestingType))
    )
    return change.action is not ChangeAction.UPDATE or bool(change.touched) or is_unfinished


def steady_attributes(change: Change) -> dict[str, Value]:
    existing = change.existing
    if change.action is not ChangeAction.UPDATE:
        return {}
    changing = {*change.touched, *existing.data.get("pending", ())}
    steady = existing.resource_type.steady_attributes(existing, changing)
    return {name: existing.attributes[name] for name in steady}


def hand_repairs(draft: ResourceState, drifts: Iterable[Drift]) -> None:
    """Any other update drops an unfinished repair."""
    repairs: dict[str, list[str]] = {}
    for drift in (drift for drift in drifts if drift.name):
        repairs.setdefault(drift.name, []).extend(drift.makers)
    draft.data.pop(REPAIRS, None)
    draft.data |= {REPAIRS: repairs} if repairs else {}


def hand_back(draft: ResourceState, desired: DesiredResource) -> list[Problem]:
    """Give a resource what a snapshot has saved of it. Any other operation drops an unfinished restore."""
    draft.data.pop(RESTORED, None)
    if desired.saved is None or not (keys := desired.resource_type.restores):
        return []
    if keys[0] not in desired.saved:
        message = "The snapshot has no data for {name}, so restoring it would bring it back empty."
        hint = "To have the snapshot's files without its data, update the stack with them."
        return [codes.NOT_SAVED(message, name=str(draft.address), hint=hint)]
    draft.data[RESTORED] = {key: desired.saved[key] for key in keys if key in desired.saved}
    return []


def with_past(
    context: PlanContext, course: Course, desired: DesiredResource, change: Change, draft: ResourceState
) -> PlanContext:
    """Note how a resource was before its first update since the baseline, and say what to go back to."""
    existing = change.existing
    if change.action is ChangeAction.UPDATE and (noted := desired.resource_type.checkpoint(existing)):
        earlier = existing.checkpoint(course.baseline)
        if earlier or all(old.checkpoint(course.baseline) is None for old in existing.predecessors):
            draft.data[CHECKPOINT] = noted | (earlier or {"baseline": course.baseline})
        else:
            draft.data.pop(CHECKPOINT, None)
        if course.undoing:
            return replace(context, earlier=draft.data.get(CHECKPOINT))
    return context if desired.saved is None else replace(context, earlier=desired.saved)
