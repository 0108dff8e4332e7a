"""Keeps what is entered on a form that takes files, for a reload, Back or the next sign-in.

The form may hold secrets, so the browser stores none of it: the server does, encrypted, for that member only.
Each form has a key in its address, and `js/saved-form.js` posts it with `save` after every change.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.web.access import CURRENT_PROJECT, View, require_writer
from orchweb.web.forms.files import FilesForm
from orchweb.web.models import SavedForm
from orchweb.web.uploads import packing, receiving
from orchweb.web.uploads.attachments import Attachments

MOST_EACH = 10
"""For each member, on each page."""


def key_in(request: HttpRequest) -> UUID | None:
    with suppress(ValueError):
        return UUID(request.GET.get("form", ""))
    return None


def _route_of(request: HttpRequest) -> str:
    assert request.resolver_match
    return str(request.resolver_match.url_name)


def _current(request: HttpRequest) -> QuerySet[SavedForm]:
    recent = SavedForm.objects.filter(saved_at__gte=timezone.now() - SavedForm.KEPT_FOR)
    return recent.filter(route=_route_of(request)).order_by("-saved_at")


def reopen(request: HttpRequest, actor: Membership) -> SavedForm | None:
    """In any of the user's projects, which is then entered, since a new sign-in starts in the first."""
    if not (key := key_in(request)):
        return None
    mine = _current(request).filter(member__user=actor.user_id, key=key)
    if saved := mine.select_related("member__project").first():
        request.session[CURRENT_PROJECT] = saved.member.project_id
    return saved


def entered_in(saved: SavedForm) -> tuple[Attachments, dict[str, str]]:
    """What a `FilesForm` is bound to."""
    return receiving.kept_in(saved.fields | saved.files), saved.fields


def latest_unsent(request: HttpRequest, actor: Membership) -> SavedForm | None:
    latest = _current(request).filter(member=actor).defer("files").first()
    return None if latest is None or latest.has_made_stack else latest


def save(
    request: HttpRequest,
    actor: Membership,
    fields: Mapping[str, str],
    files: Mapping[str, str] | None,
    *,
    has_made_stack: bool = False,
) -> None:
    """Without `files`, those that were saved before stay. A form with no key is not saved."""
    if not (key := key_in(request)):
        return
    values = {"route": _route_of(request), "fields": dict(fields), "has_made_stack": has_made_stack}
    values |= {} if files is None else {"files": dict(files)}
    if not SavedForm.objects.filter(member=actor, key=key).update(**values, saved_at=timezone.now()):
        SavedForm.objects.update_or_create(member=actor, key=key, defaults=values)
        latest = _current(request).filter(member=actor).values_list("pk", flat=True)[:MOST_EACH]
        SavedForm.objects.filter(member=actor, route=values["route"]).exclude(pk__in=list(latest)).delete()
        SavedForm.forget_old()


def saving(form_class: type[FilesForm], *, for_readers: bool = False) -> Callable[[View], View]:
    """Answer the posts that only `save` a view's form.

    The page leaves out files that it has saved already, and is told with a 205 if they are gone.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, actor: Membership, *arguments: Any) -> HttpResponse:
            if "save" not in (posted := request.POST):
                return view(request, actor, *arguments)
            if not for_readers:
                require_writer(actor)
            if (key := key_in(request)) is None:
                raise BadRequest("The form has no key to be saved under.")
            files = packing.pack(receiving.kept_in(posted)) if packing.FILES in posted else None
            if files is None and not SavedForm.objects.filter(member=actor, key=key).exists():
                return HttpResponse(status=HTTPStatus.RESET_CONTENT)
            save(request, actor, form_class.to_keep(posted), files)
            return HttpResponse(status=HTTPStatus.NO_CONTENT)

        return answer

    return decorate
