"""Keeps what is entered on New stack, for a reload, Back or the next sign-in.

The form may hold secrets, so the browser stores none of it: the server does, encrypted, for that member only.
"""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.web.forms.new_stack import StackForm
from orchweb.web.forms.parameters import PREFIX
from orchweb.web.models import SavedForm

MOST_EACH = 10


def _current() -> QuerySet[SavedForm]:
    return SavedForm.objects.filter(saved_at__gte=timezone.now() - SavedForm.KEPT_FOR).order_by("-saved_at")


def find(actor: Membership, key: UUID) -> SavedForm | None:
    """In any of the user's projects, since a new sign-in starts in the first."""
    return _current().filter(member__user=actor.user_id, key=key).select_related("member__project").first()


def latest_unsent(actor: Membership) -> SavedForm | None:
    latest = _current().filter(member=actor).defer("files").first()
    return None if latest is None or latest.has_made_stack else latest


def save(
    actor: Membership,
    key: UUID,
    data: Mapping[str, Any],
    files: Mapping[str, str] | None,
    *,
    has_made_stack: bool = False,
) -> None:
    """Without `files`, those that were saved before stay."""
    fields = {
        name: text for name, text in data.items() if name in StackForm.base_fields or name.startswith(PREFIX)
    }
    values = {"fields": fields, "has_made_stack": has_made_stack} | (
        {} if files is None else {"files": dict(files)}
    )
    if not SavedForm.objects.filter(member=actor, key=key).update(**values, saved_at=timezone.now()):
        SavedForm.objects.update_or_create(member=actor, key=key, defaults=values)
        latest = _current().filter(member=actor).values_list("pk", flat=True)[:MOST_EACH]
        SavedForm.objects.filter(member=actor).exclude(pk__in=list(latest)).delete()
        SavedForm.forget_old()


def exists(actor: Membership, key: UUID) -> bool:
    return SavedForm.objects.filter(member=actor, key=key).exists()
