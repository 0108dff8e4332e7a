"""Traces a stored stack's values. Unlike a report, this loads and evaluates its templates."""

from django.conf import settings

from orchweb.engine.provenance import NOT_TOLD, UNTOLD, NoSuchValueError, Step, trace
from orchweb.engine.state import StackState
from orchweb.hot.values import MASK, Secret, Value, transform
from orchweb.stacks.models import Stack
from orchweb.stacks.reports import secrets_of
from orchweb.stacks.storage import rows


def trace_value(stack: Stack, path: str, *, revealed: bool) -> Step:
    """For a nested stack, `path` starts inside it. Raises `NoSuchValueError`."""
    root = stack.root
    if root.revision is None or stack.deleted_at:
        raise NoSuchValueError(f"{stack} has been deleted, and its values with it.")
    path = f"{stack.address}.{path}" if stack.address else path
    state = rows.load_state(root.pk)
    if root.origin:
        _mark_untold(state)
    return trace(root.revision.load(), state, path, settings.LIMITS, secrets_of(root), revealed=revealed)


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
