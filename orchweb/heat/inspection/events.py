"""Heat's events, tied to the stacks and resources that they are about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from orchweb.engine.state import Action, ResourceState, Status
from orchweb.heat.inspection.reading import Reading, Record
from orchweb.heat.inspection.state import HeatStack

_HOOK = re.compile(r"paused until Hook ((?:pre|post)-[a-z]{6}) is cleared")


@dataclass(frozen=True)
class HeatEvent:
    stack: HeatStack
    record: Record
    time: datetime

    @property
    def is_of_stack(self) -> bool:
        return self.record.physical_id == self.stack.heat_id

    @property
    def resource(self) -> ResourceState | None:
        return None if self.is_of_stack else self.stack.members.get(self.record.name)

    @property
    def resource_id(self) -> UUID | None:
        """It outlives the resource."""
        return None if self.is_of_stack else self.stack.id_of(f"resource {self.record.name}")

    @property
    def address(self) -> str:
        names = [owner.name for owner in self.stack.owners]
        return ".".join(names if self.is_of_stack else [*names, self.record.name])

    @property
    def begins_operation(self) -> bool:
        return self.is_of_stack and not self.stack.owner and self.record.status is Status.IN_PROGRESS


def events_of(reading: Reading, stacks: Mapping[str, HeatStack]) -> list[HeatEvent]:
    """Heat's own times for a resource say when it was first stored, so they are corrected from these."""
    records = [record for record in map(Record.of, reading.events) if record.action is not Action.SIGNAL]
    events = [
        HeatEvent(stacks[one.stack_id], one, one.created_at)
        for one in records
        if one.stack_id in stacks and one.created_at
    ]
    for event in events:
        if event.is_of_stack:
            event.stack.updated_at = event.time
        elif resource := event.resource:
            if event.record.status is Status.IN_PROGRESS:
                resource.started_at = event.time
            resource.updated_at = event.time
            if hook := _HOOK.search(event.record.reason):
                resource.paused_at, resource.waiting_for = hook[1], f"the hook {hook[1]} to be cleared"
            elif resource.paused_at and event.record.status is not Status.FAILED:
                resource.paused_at = resource.waiting_for = ""
    return events


def reasons_for_rollback(events: list[HeatEvent]) -> list[str]:
    """Heat deletes what failed, and puts the old templates back. Only the root's events still tell why."""
    starts = [
        n for n, one in enumerate(events) if one.begins_operation and one.record.action is not Action.ROLLBACK
    ]
    failures = [
        one
        for one in events[starts[-1] if starts else 0 :]
        if not one.stack.owner
        and one.record.status is Status.FAILED
        and one.record.action is not Action.ROLLBACK
    ]
    with_path = [
        one.record.reason for one in failures if not one.is_of_stack and "resources" in one.record.reason
    ]
    return with_path or [one.record.reason for one in failures if one.is_of_stack]
