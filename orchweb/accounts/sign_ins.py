"""Records sign-ins, and refuses them after too many failures.

The failures are counted in the audit trail, so every web process sees the same ones.
"""

import math
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from ipaddress import IPv6Address, ip_network
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from orchweb.accounts.models import AuditAction, AuditEntry

WINDOW = timedelta(minutes=15)
TRIES = 10
"""For one name from one address. A stranger elsewhere cannot lock a user out with so few."""
TRIES_IN_ALL = 100
"""For one name from anywhere, and for one address with any names."""
FAILURES_KEPT = timedelta(days=90)
LINK = ""
"""The name that a sign-in link is tried with."""


class ThrottledError(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        minutes = math.ceil(self.seconds / 60)
        plural = "s" if minutes > 1 else ""
        super().__init__(f"Too many sign-ins have failed. Try again in {minutes} minute{plural}.")


def admit(request: HttpRequest, name: str) -> None:
    """Raise `ThrottledError` if a sign-in may not be tried now. Such a try is not counted."""
    recent = AuditEntry.objects.filter(time__gt=timezone.now() - WINDOW)
    failures = recent.filter(deed=AuditAction.FAILED_SIGN_IN)
    pair = {"address": _address(request), "claim": _claim(name)}
    last_success = recent.filter(deed=AuditAction.SIGNED_IN, **pair).aggregate(pk=Max("pk", default=0))["pk"]
    rules = [
        (failures.filter(**pair, pk__gt=last_success), TRIES),
        (failures.filter(address=pair["address"]), TRIES_IN_ALL),
    ]
    if name != LINK:
        rules.append((failures.filter(claim=pair["claim"]), TRIES_IN_ALL))
    if blocking := [entry.time for counted, most in rules for entry in counted[most - 1 : most]]:
        raise ThrottledError(max(blocking) + WINDOW - timezone.now())


def record_failure(request: HttpRequest, name: str) -> None:
    """A name that is no user's is not kept, since it may be a password in the wrong box."""
    is_known = User.objects.filter(username=name).exists()
    _record(request, AuditAction.FAILED_SIGN_IN, name if is_known else "", name)
    failures = AuditEntry.objects.filter(deed=AuditAction.FAILED_SIGN_IN)
    failures.filter(time__lt=timezone.now() - FAILURES_KEPT).delete()


def record_success(request: HttpRequest, user: User, **_: Any) -> None:
    _record(request, AuditAction.SIGNED_IN, user.username, user.username)


def record_new_password(request: HttpRequest, user: User) -> None:
    _record(request, AuditAction.CHANGED_PASSWORD, user.username, user.username)


def _record(request: HttpRequest, action: AuditAction, username: str, tried_as: str) -> None:
    route = request.resolver_match.route if request.resolver_match else ""  # The path may hold a secret.
    AuditEntry.objects.create(
        username=username,
        deed=action,
        subject=route and f"at /{route}",
        address=_address(request),
        claim=_claim(tried_as),
    )


def _claim(name: str) -> str:
    return salted_hmac("orchweb.sign-in", name, algorithm="sha256").hexdigest()


def _address(request: HttpRequest) -> str:
    """The client's address, which a trusted proxy's header may give. An IPv6 host has a whole /64."""
    address: str = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        return str(IPv6Address(address).ipv4_mapped or ip_network((address, 64), strict=False))
    return address[:64]


class ThrottleBackend:
    """The first authentication backend, so that no way of checking a password passes it by."""

    def authenticate(self, request: HttpRequest | None, username: str = "", **credentials: Any) -> None:
        if request:
            admit(request, username)


class ThrottleMiddleware(MiddlewareMixin):
    """Answers a throttled sign-in, on the dashboard and in the admin console alike."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, ThrottledError):
            return None
        response = render(request, "web/throttled.html", {"text": error}, status=HTTPStatus.TOO_MANY_REQUESTS)
        response["Retry-After"] = error.seconds
        return response


def on_logout(request: HttpRequest, user: User | None, **_: Any) -> None:
    if user:
        _record(request, AuditAction.SIGNED_OUT, user.username, user.username)


def on_login_failed(credentials: dict[str, Any], request: HttpRequest | None = None, **_: Any) -> None:
    if request:
        record_failure(request, credentials.get("username", ""))
