"""Writes what a run has changed, in a number of statements that does not depend on how much that is."""

from collections.abc import Iterable
from itertools import chain
from uuid import UUID

from django.db.models import Model

from orchweb.database import bulk
from orchweb.engine.apply.store import Changes
from orchweb.engine.state import Action
from orchweb.hot.values import Value
from orchweb.stacks.models import Cause, Edge, Event, Operation, Output, Resource, Stack
from orchweb.stacks.storage import rows


class Writer:
    """Serves one lease. Its caller holds the lock."""

    def __init__(self, operation: Operation) -> None:
        self._operation, self._root_id = operation, operation.stack_id
        self._written: dict[UUID, Value] = {}

    def write(self, changes: Changes, *, speaks_for_root: bool) -> None:
        """Unless it `speaks_for_root`, the root's own status and events are left out."""
        self._write_stacks(changes, speaks_for_root)
        self._write_resources(changes)
        events = (event for event in changes.events if event.resource or event.stack.owner or speaks_for_root)
        bulk.insert(Event, [rows.of_event(event, self._root_id, self._operation.pk) for event in events])
        Cause.objects.bulk_create(Cause.of(self._operation, cause) for cause in changes.causes)

    def _write_stacks(self, changes: Changes, speaks_for_root: bool) -> None:
        stacks = {stack.id: rows.of_stack(stack, self._root_id) for stack in changes.stacks.values()}
        if root := stacks.pop(self._root_id, None):
            names = ["cleaning_up", *([*rows.STATUS_FIELDS, "deleted_at"] if speaks_for_root else ())]
            if self._operation.action == Action.ROLLBACK:
                names += ("parameters", "json_parameters", "description", "file")
            Stack.objects.filter(pk=self._root_id).update(**{name: root[name] for name in names})
        self._upsert(Stack, stacks.values(), rows.STACK_FIELDS, "parameters")
        bulk.delete(Output, "stack_id", changes.resolved)
        outputs = (rows.of_outputs(stack, self._root_id) for stack in changes.resolved.values())
        bulk.insert(Output, list(chain(*outputs)))

    def _write_resources(self, changes: Changes) -> None:
        resources = [rows.of_resource(resource, self._root_id) for resource in changes.resources.values()]
        self._upsert(Resource, resources, rows.RESOURCE_FIELDS, "properties")
        dropped = set(changes.dropped)
        bulk.delete(Edge, "resource_id", changes.linked.keys() | dropped)
        edges = (
            row for resource in changes.linked.values() for row in rows.of_edges(resource, self._root_id)
        )
        bulk.insert(Edge, [edge for edge in edges if edge["needs_id"] not in dropped])
        bulk.delete(Edge, "needs_id", dropped)
        bulk.clear(Stack, "owner_id", dropped)
        bulk.delete(Resource, "id", dropped)

    def _upsert(
        self, model: type[Model], changed: Iterable[rows.Values], fields: list[str], bulky: str
    ) -> None:
        """The field `bulky` is never changed in place, so it is written only if it is another object now."""
        whole, light = [], []
        for row in changed:
            if self._written.get(row["id"]) is row[bulky]:
                light.append(row | {bulky: None})
            else:
                whole.append(row)
                self._written[row["id"]] = row[bulky]
        bulk.insert(model, whole, fields)
        bulk.insert(model, light, [name for name in fields if name != bulky])
