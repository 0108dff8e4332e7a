"""Renders a page. A live one is polled by `static/js/live.js`, and rendered only when it has changed."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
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


def live_page(
    request: HttpRequest, actor: Membership, template: str, version: object, build: Callable[[], Context]
) -> HttpResponse:
    """`version` must change whenever what `build` reads does, and be read before it."""
    alive = Worker.any_alive()
    state = (version, alive, actor.pk, actor.role, request.get_full_path())
    etag = f'"{sha256(ascii(state).encode()).hexdigest()[:32]}"'
    # Proxies that compress make an ETag weak.
    if request.headers.get("If-None-Match", "").removeprefix("W/") == etag:
        return HttpResponseNotModified(headers={"ETag": etag})
    response = page(request, actor, template, build() | {"worker_alive": alive, "live": True})
    response["ETag"] = etag
    return response
