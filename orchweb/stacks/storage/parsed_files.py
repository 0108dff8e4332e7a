"""Passes an operation's parsed files, and what yaql has answered, from validation to a task in this process.

It is only a saving: a task that finds nothing here reads the stored revision.
"""

import threading
from uuid import UUID

from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.bundle import Bundle
from orchweb.stacks.models import Operation

MAX_KEPT = 32
MAX_BYTES = 4 * 2**20
"""Of text. Parsed, it takes some twenty times as much."""

_lock = threading.Lock()
_kept: dict[UUID, tuple[int, Blueprint, Bundle]] = {}
"""For each root, the oldest first."""


def keep(root_id: UUID, revision_id: int, blueprint: Blueprint, bundle: Bundle) -> None:
    with _lock:
        _kept.pop(root_id, None)
        _kept[root_id] = revision_id, blueprint, bundle
        while len(_kept) > MAX_KEPT or sum(bundle.size for _, _, bundle in _kept.values()) > MAX_BYTES:
            del _kept[next(iter(_kept))]


def take(operation: Operation) -> tuple[Blueprint, Bundle] | None:
    with _lock:
        found = _kept.pop(operation.stack_id, None)
    return found[1:] if found and found[0] == operation.revision_id else None
