"""Lets the objects of a run wait for their builds together. To show one server, Nova asks Neutron twice."""

import time
from contextlib import suppress

from orchweb.cloud.protocol import CloudError, ObjectKind
from orchweb.resources.cloud_types.step import StepContext

LIST_SECONDS = 1
"""For how long one list answers for all."""
_BUILD = "BUILD"


def is_under_way(step: StepContext, kind: ObjectKind) -> bool:
    """Whether a recent list has the object as being built. One that it lacks has to be read by itself."""
    memo, period = step.context.memo, time.monotonic() // LIST_SECONDS

    def read() -> set[str]:
        memo.forget((_BUILD, kind, period - 1))
        with suppress(CloudError):
            return {found["id"] for found in step.cloud.objects(kind, status=_BUILD)}
        return set()

    return step.context.on_real_cloud and step.id in memo.answer((_BUILD, kind, period), read)
