"""Heat's events, tied to the stacks and resources that they are about."""

import re
from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from orchweb.engine.state import Action, ResourceState, Status
from orchweb.heat.inspection.reading import Reading, Record
from orchweb.heat.inspection.state import HeatStack

_HOOK = re.compile(r"paused until Hook ((?:pre|post)-[a-z]{6}) is cleared")


class HeatEvent(Struct, frozen=True):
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
        """An event keeps this id when its resource is gone."""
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
    events = [
        HeatEvent(stacks[record.stack_id], record, record.created_at)
        for record in map(Record.of, reading.events)
        if record.action is not Action.SIGNAL and record.stack_id in stacks and record.created_at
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
    forward = [event for event in events if event.record.action is not Action.ROLLBACK]
    start = max((index for index, event in enumerate(forward) if event.begins_operation), default=0)
    of_root = (event for event in forward[start:] if not event.stack.owner)
    failures = [event for event in of_root if event.record.status is Status.FAILED]
    of_resources = [event.record.reason for event in failures if not event.is_of_stack]
    with_path = [reason for reason in of_resources if "resources" in reason]
    return with_path or [event.record.reason for event in failures if event.is_of_stack]
