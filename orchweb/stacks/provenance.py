"""Traces a stored stack's values. Unlike a report, this loads and evaluates its templates."""

from django.conf import settings

from orchweb.engine.provenance import NoSuchValueError, Step, trace
from orchweb.stacks import rows
from orchweb.stacks.models import Stack
from orchweb.stacks.reports import secrets_of


def trace_value(stack: Stack, path: str, *, revealed: bool) -> Step:
    """For a nested stack, `path` starts inside it. Raises `NoSuchValueError`."""
    root = stack.root
    if root.revision is None or stack.deleted_at:
        raise NoSuchValueError(f"{stack} has been deleted, and its values with it.")
    path = f"{stack.address}.{path}" if stack.address else path
    state = rows.load_state(root.pk)
    return trace(root.revision.load(), state, path, settings.LIMITS, secrets_of(root), revealed=revealed)
