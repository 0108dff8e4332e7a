"""Stacks of someone else's Heat."""

from django.http import HttpRequest, HttpResponse

from orchweb.accounts.models import Membership
from orchweb.web.access import in_project
from orchweb.web.pages import page


@in_project
def inspect(request: HttpRequest, actor: Membership) -> HttpResponse:
    return page(request, actor, "web/notice.html", {"title": "Inspect a Heat stack"})
