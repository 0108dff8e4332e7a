"""Renders a page in the frame that all share."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from orchweb.accounts.models import Membership
from orchweb.stacks.models import Worker
from orchweb.web.access import memberships

Context = dict[str, Any]


def page(
    request: HttpRequest, actor: Membership, template: str, context: Context, status: int = 200
) -> HttpResponse:
    shared = {"actor": actor, "memberships": memberships(request), "worker_alive": Worker.any_alive}
    return render(request, template, shared | context, status=status)
