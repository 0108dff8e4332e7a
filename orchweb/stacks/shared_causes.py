"""Groups failed stacks, our own and copies alike, by their first errors."""

from uuid import UUID

from django.core.cache.backends.locmem import LocMemCache
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from msgspec import Struct

from orchweb.engine.state import Action, Status
from orchweb.hot.likeness import Likeness, group_alike
from orchweb.stacks.models import Cause, Stack

FAILED = Q(status=Status.FAILED) | Q(action=Action.ROLLBACK)
MAX_STACKS = 1_000
"""Only so many of the newest failed stacks are compared."""

_LIKENESSES = LocMemCache(__name__, {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 5 * MAX_STACKS}})
"""By the id of a cause, which is masked already. Decrypting them all would slow every poll of the list."""


class SharedCause(Struct, frozen=True):
    likeness: Likeness
    stacks: dict[UUID, str]
    """The names of two or more stacks, by their ids, newest first."""


def shared_causes(roots: QuerySet[Stack]) -> list[SharedCause]:
    """The cause of most stacks comes first."""
    failed = roots.filter(FAILED).order_by("-created_at", "-pk")
    explained = Coalesce("operation__undoes_id", "operation_id")
    stacks = list(failed.values_list(explained, "pk", "name")[:MAX_STACKS])
    firsts = Cause.objects.first_errors([operation_id for operation_id, *_ in stacks])
    cause_ids = {operation_id: str(pk) for operation_id, pk in firsts.values_list("operation_id", "pk")}
    found: dict[str, Likeness] = _LIKENESSES.get_many(cause_ids.values())
    unseen = Cause.objects.filter(pk__in=set(cause_ids.values()) - found.keys())
    _LIKENESSES.set_many(new := {str(cause.pk): Likeness.of(cause.diagnostic) for cause in unseen})
    found |= new
    groups = group_alike(
        (likeness, (stack_id, name))
        for operation_id, stack_id, name in stacks
        if (likeness := found.get(cause_ids.get(operation_id, "")))
    )
    return [SharedCause(likeness, dict(members)) for likeness, members in groups if len(members) > 1]
