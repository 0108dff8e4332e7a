"""Traces a stored stack's values. Unlike a report, this loads and evaluates its templates."""

from functools import cache

from django.conf import settings

from orchweb.engine.provenance import NOT_TOLD, UNTOLD, NoSuchValueError, Past, Step, trace
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.hot.values import MASK, Secret, Value, transform
from orchweb.stacks.models import Operation, Stack
from orchweb.stacks.reports import secrets_of
from orchweb.stacks.storage import rows

_BUILDING = (Action.CREATE, Action.UPDATE, Action.ADOPT)


def trace_value(stack: Stack, path: str, *, revealed: bool) -> Step:
    """For a nested stack, `path` starts inside it. Raises `NoSuchValueError`."""
    root = stack.root
    if root.revision is None or stack.deleted_at:
        raise NoSuchValueError(f"{stack} has been deleted, and its values with it.")
    path = f"{stack.address}.{path}" if stack.address else path
    state = rows.load_state(root.pk)
    if root.origin:
        _mark_untold(state)
    blueprint, secrets = root.revision.load(), secrets_of(root)

    @cache
    def past(operation_id: int) -> Past:
        return Past(
            operation_id, Operation.objects.get(pk=operation_id).revision.load(), rows.load_state(root.pk)
        )

    @cache
    def built_from(resource: ResourceState) -> Past | None:
        """A copy keeps the files of its latest operation alone."""
        begun = root.all_events.filter(
            resource_id=resource.id, action__in=_BUILDING, status=Status.IN_PROGRESS
        )
        operation_id = None if root.origin else begun.values_list("operation_id", flat=True).last()
        return past(operation_id) if operation_id else None

    return trace(blueprint, state, path, settings.LIMITS, secrets, revealed=revealed, built_from=built_from)


def _mark_untold(stack: StackState) -> None:
    def marked(value: Value) -> Value:
        return transform(value, lambda item: UNTOLD if item in (NOT_TOLD, Secret(MASK)) else item)

    stack.parameters = marked(stack.parameters)
    for output in stack.outputs.values():
        output.value = marked(output.value)
    for resource in stack.resources:
        resource.properties = marked(resource.properties)
        if not resource.unresolved:
            resource.attributes = dict.fromkeys(resource.resource_type.attributes, UNTOLD) | marked(
                resource.attributes
            )
        if resource.nested:
            _mark_untold(resource.nested)
