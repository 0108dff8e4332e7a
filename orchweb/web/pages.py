"""The responses that views give: a page, a notice, a question or a download."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header

from orchweb.accounts.models import Membership
from orchweb.graph.text import printable
from orchweb.stacks.models import Worker
from orchweb.web.access import View, memberships

Context = dict[str, Any]


def page(
    request: HttpRequest, actor: Membership, template: str, context: Context, status: int = 200
) -> HttpResponse:
    shared = {"actor": actor, "memberships": memberships(request), "worker_alive": Worker.any_alive}
    return render(request, template, shared | context, status=status)


def notice(request: HttpRequest, actor: Membership, title: str, text: object, status: int) -> HttpResponse:
    return page(request, actor, "web/notice.html", {"title": title, "text": str(text)}, status)


def ask(
    request: HttpRequest, actor: Membership, question: str, loss: str, answer: str, back: str
) -> HttpResponse:
    """Before what cannot be undone. The button `answer` posts to the same address."""
    context = {"question": question, "loss": loss, "answer": answer, "back": back}
    return page(request, actor, "web/ask.html", context)


def may_be_gone(subject: str, listed_at: str) -> Callable[[View], View]:
    """For a view that removes a `subject`. One that the user may not see is answered as a gone one."""

    def decorate(view: View) -> View:
        @wraps(view)
        def explained(request: HttpRequest, **arguments: Any) -> HttpResponse:
            try:
                return view(request, **arguments)
            except Http404:
                context = {"subject": subject, "back": reverse(listed_at)}
                return render(request, "web/gone.html", context, status=404)

        return explained

    return decorate


def download(content: str, content_type: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, printable(name))}
    return HttpResponse(content, f"{content_type}; charset=utf-8", headers=headers)
