"""Marks a request whose answer shows a new secret, so that it is not kept for a repeat of its form."""

from django.http import HttpRequest

_INSTEAD = "orchweb.instead_of_secret"


def shown_once(request: HttpRequest, instead: str) -> None:
    """A repeat of the request is told `instead`."""
    request.META[_INSTEAD] = instead


def said_instead(request: HttpRequest) -> str | None:
    return request.META.get(_INSTEAD)
