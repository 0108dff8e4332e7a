"""Signing in at the operator's OpenID Connect provider. With none, its library is never imported."""

from datetime import timedelta
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from orchweb.accounts import sign_ins
from orchweb.config import OpenIdProvider

SESSION_LASTS = timedelta(hours=12)
"""orchweb does not learn that the provider has shut someone out, until they next sign in."""


def _provider() -> OpenIdProvider:
    if settings.OPENID_PROVIDER is None:
        raise Http404
    return settings.OPENID_PROVIDER


def _refuse(request: HttpRequest, text: object, status: HTTPStatus, destination: str) -> HttpResponse:
    return render(request, "web/sign_in_refused.html", {"text": text, "next": destination}, status=status)


@login_not_required
@require_GET
def begin(request: HttpRequest) -> HttpResponse:
    """A link leads here, and not a form, since the pages' policy lets no form end at another site."""
    provider = _provider()
    from orchweb.accounts.openid import Exchange, SignInError

    wanted = request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(wanted, request.get_host(), request.is_secure())
    destination, callback = (
        wanted if is_ours else "",
        request.build_absolute_uri(reverse("web:sign-in-callback")),
    )
    try:
        return HttpResponseRedirect(Exchange(request, provider).begin(callback, destination))
    except SignInError as refusal:
        return _refuse(request, refusal, refusal.status, destination)


@login_not_required
@require_GET
def finish(request: HttpRequest) -> HttpResponse:
    provider = _provider()
    from orchweb.accounts.openid import Exchange, SignInError

    exchange = Exchange(request, provider)
    onwards = HttpResponseRedirect(exchange.destination or reverse("web:stacks"))
    try:
        user = exchange.finish()
    except SignInError as refusal:
        if request.user.is_authenticated and refusal.status == HTTPStatus.BAD_REQUEST:
            return onwards  # This is a reload, or the way back from the first page.
        return _refuse(request, refusal, refusal.status, exchange.destination)
    if not user.is_active:
        sign_ins.record_failure(request, user.username)
        text = f"The account {user.username} is disabled. An administrator of orchweb can enable it."
        return _refuse(request, text, HTTPStatus.FORBIDDEN, exchange.destination)
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    request.session.set_expiry(timezone.now() + SESSION_LASTS)
    return onwards
