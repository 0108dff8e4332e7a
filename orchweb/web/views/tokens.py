"""API tokens. Everyone has their own, and a project's admin sees them all."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import get_script_prefix
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts import audit
from orchweb.accounts.models import Deed, Membership, Token
from orchweb.web.access import in_project
from orchweb.web.forms.project import TokenForm
from orchweb.web.pages import page


def _show(request: HttpRequest, actor: Membership, status: int = 200, **context: Any) -> HttpResponse:
    live = Token.objects.revocable_by(actor).filter(expires_at__gt=timezone.now())
    shared = {"tokens": live.select_related("membership__user").order_by("-pk"), "form": TokenForm()}
    return page(request, actor, "web/tokens.html", shared | context, status)


@require_http_methods(["GET", "HEAD", "POST"])
@in_project
def token_list(request: HttpRequest, actor: Membership) -> HttpResponse:
    """A new token is in the answer itself: a redirect would have to store it somewhere."""
    if request.method != "POST":
        return _show(request, actor)
    if not (form := TokenForm(request.POST)).is_valid():
        return _show(request, actor, 400, form=form)
    with transaction.atomic():
        lifetime = timedelta(days=form.cleaned_data["days"])
        token, secret = Token.objects.issue(actor, form.cleaned_data["name"], lifetime)
        audit.record(actor, Deed.MADE_TOKEN, token.label)
    endpoint = request.build_absolute_uri(f"{get_script_prefix()}v1/{actor.project_id}")
    return _show(request, actor, made=token, secret=secret, endpoint=endpoint)


@require_POST
@in_project
@transaction.atomic
def revoke(request: HttpRequest, actor: Membership, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token.objects.revocable_by(actor), pk=token_id)
    audit.record(actor, Deed.REVOKED_TOKEN, token.label)
    token.delete()
    messages.info(request, f"Revoked the token “{token}”.")
    return redirect("web:tokens")
