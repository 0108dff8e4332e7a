"""Who is asking. A view is given the membership that it acts as."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.stacks.models import Stack

# Keys in the session
CURRENT_PROJECT = "project"
_LAST_REVEAL = "revealed"

View = Callable[..., HttpResponse]


def memberships(request: HttpRequest) -> QuerySet[Membership]:
    mine = Membership.objects.filter(user_id=request.user.pk or 0)
    return mine.select_related("project", "user").order_by("project__name")


def in_project(view: View) -> View:
    """Call `view(request, actor)`, in the project that a form or link was shown in, or else the last."""

    @wraps(view)
    def scoped(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not (mine := {member.project_id: member for member in memberships(request)}):
            return render(request, "web/no_project.html", status=403)
        chosen = request.session.get(CURRENT_PROJECT, "")
        # Another tab may have entered another project since the form was shown.
        if (shown_in := request.POST.get("project") or request.GET.get("project")) and shown_in != chosen:
            if shown_in not in mine:
                raise Http404
            request.session[CURRENT_PROJECT] = chosen = shown_in
        return view(request, mine.get(chosen) or next(iter(mine.values())), **arguments)

    return scoped


def on_stack(view: View) -> View:
    """Call `view(request, actor, stack)`. A link to a stack works in any of the user's projects."""

    @wraps(view)
    def scoped(request: HttpRequest, stack_id: UUID) -> HttpResponse:
        actor = get_object_or_404(memberships(request), project__stacks=stack_id)
        # Opening a stack enters its project. A poll from another tab must not.
        if "X-Live" not in request.headers and request.session.get(CURRENT_PROJECT) != actor.project_id:
            request.session[CURRENT_PROJECT] = actor.project_id
        stacks = Stack.objects.visible_to(actor).select_related("root__run")
        return view(request, actor, get_object_or_404(stacks, pk=stack_id))

    return scoped


def require_writer(actor: Membership) -> None:
    if not actor.can_write:
        raise PermissionDenied(f"You are a reader in the project {actor.project}, so you cannot change it.")


def reveals(request: HttpRequest, actor: Membership, subject: str) -> bool:
    """Whether to show the secrets of `subject`, which is audited once, and not at every poll."""
    if not (actor.can_write and "reveal" in request.GET):
        return False
    if "If-None-Match" not in request.headers or request.session.get(_LAST_REVEAL) != subject:
        audit.record(actor, audit.AuditAction.REVEALED, subject)
        request.session[_LAST_REVEAL] = subject
    return True
