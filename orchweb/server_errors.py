"""Answers a request that ended in an exception, wherever it was raised: in a view or in middleware."""

import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from orchweb.api import errors
from orchweb.database import OUTAGES


def answer(request: HttpRequest) -> HttpResponse:
    """Pages are rendered without the request, whose user and messages would need the database."""
    if not isinstance(error := sys.exception(), OUTAGES):
        return HttpResponse(render_to_string("500.html"), status=HTTPStatus.INTERNAL_SERVER_ERROR)
    refusal = errors.outage(error)
    if "text/html" in request.headers.get("Accept", ""):
        return HttpResponse(render_to_string("503.html"), status=refusal.status, headers=refusal.headers)
    return JsonResponse(refusal.body, status=refusal.status, headers=refusal.headers)
