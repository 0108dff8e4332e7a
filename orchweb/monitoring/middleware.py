"""Gives each request an id, logs it and counts it."""

import logging
import re
import time
from collections.abc import Callable
from http import HTTPMethod
from uuid import uuid4

from django.http import HttpRequest, HttpResponse

from orchweb import logs
from orchweb.monitoring.metrics import REQUESTS

logger = logging.getLogger("orchweb.requests")

_ID = re.compile(r"[A-Za-z0-9._-]{8,128}")


class Observer:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        """A path can hold a credential, so a request is known by its route."""
        given, began = request.META.get("HTTP_X_REQUEST_ID", ""), time.perf_counter()
        request_id = given if _ID.fullmatch(given) else f"req-{uuid4()}"
        with logs.about(request_id=request_id):
            response = self._get_response(request)
            seconds, match = time.perf_counter() - began, request.resolver_match
            method = request.method if request.method in HTTPMethod.__members__ else "other"
            route, status = f"/{match.route}" if match else "other", response.status_code
            REQUESTS.labels(method, route, status).observe(seconds)
            stack = match.kwargs.get("stack_id") if match else None
            facts = {"stack_id": stack} if stack and _ID.fullmatch(str(stack)) else {}
            with logs.about(**facts, status=status, seconds=round(seconds, 4)):
                logger.info("%s %s", method, route)
        response["X-Request-ID"] = response["X-OpenStack-Request-ID"] = request_id
        return response
