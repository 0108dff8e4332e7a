"""Answers the polls of `static/js/live.js`. A poll that finds no change costs three queries in all.

A page's ETag is a keyed hash of its stacks' versions and of everything that access to it rests on: the
session's user, that user's password and flags, and their memberships. Only a view that has checked access
gives one out. So a match means that the same check would come out the same, and it is answered with no
content. Anything else goes through the whole check again.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from django.utils.crypto import constant_time_compare, salted_hmac

from orchweb.accounts.models import Membership
from orchweb.inspections.models import Watch
from orchweb.stacks.models import Run, Worker
from orchweb.web.access import CURRENT_PROJECT, View

_ACCESS = ("pk", "role", "project_id", "user__password", "user__is_active", "user__is_staff")


def of_project() -> QuerySet[Run]:
    """Only roots have runs. Saying so lets the database pass over nested stacks by an index."""
    return Run.objects.filter(stack__parent=None)


def of_stack(stack_id: UUID) -> QuerySet[Run]:
    return Run.objects.filter(pk=stack_id)


def polled(runs: Callable[..., QuerySet[Run]]) -> Callable[[View], View]:
    """Make a page live, as the outermost decorator. `runs` gives its runs, from the URL's arguments."""

    def decorate(view: View) -> View:
        @wraps(view)
        def answer(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if request.method not in ("GET", "HEAD") or SESSION_KEY not in request.session:
                return view(request, **arguments)
            project = None if arguments else request.session.get(CURRENT_PROJECT)
            etag = _etag(request, runs(**arguments), project)
            # Proxies that compress make an ETag weak.
            if constant_time_compare(request.headers.get("If-None-Match", "").removeprefix("W/"), etag):
                return HttpResponseNotModified(headers={"ETag": etag})
            request.etag = etag  # type: ignore[attr-defined]  # The page carries it, for its first poll.
            response = view(request, **arguments)
            if response.status_code == 200:
                response["ETag"] = etag
            return response

        return answer

    return decorate


def _etag(request: HttpRequest, runs: QuerySet[Run], project: str | None) -> str:
    """The state is read before the page is made, so a change in between shows at the next poll."""
    shown = runs.filter(stack__project_id=OuterRef("project_id")).values("stack__project_id")
    watches = Watch.objects.filter(cloud__project_id=OuterRef("project_id")).values("cloud__project_id")
    standing = (
        Membership.objects.filter(user_id=request.session[SESSION_KEY])
        .order_by("pk")
        .values_list(
            *_ACCESS,
            Subquery(shown.annotate(total=Count("pk")).values("total")),
            Subquery(shown.annotate(total=Sum("version")).values("total")),
            Subquery(watches.annotate(total=Sum("version")).values("total")),
            Exists(Worker.living()),
        )
    )
    state = (list(standing), request.session.get(HASH_SESSION_KEY), project, request.get_full_path())
    return f'"{salted_hmac("orchweb.page", ascii(state), algorithm="sha256").hexdigest()[:32]}"'
