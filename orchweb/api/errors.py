"""Every refusal, in the shape that Heat gives its errors, with diagnostics beside it."""

import logging
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any, TypedDict

from django.core.exceptions import SuspiciousOperation
from rest_framework import exceptions
from rest_framework.response import Response

from orchweb.accounts.sign_ins import ThrottledError
from orchweb.database import OUTAGES
from orchweb.heat import refusals, wording
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.problems import ProblemError
from orchweb.stacks import operations

logger = logging.getLogger(__name__)

MAX_FIELD_ERRORS = 20
OUTAGE_RETRY_SECONDS = 5
_REFUSALS: dict[type[operations.RefusedError], tuple[HTTPStatus, str]] = {
    operations.NameTakenError: (HTTPStatus.CONFLICT, "StackExists"),
    operations.BusyError: (HTTPStatus.CONFLICT, "ActionInProgress"),
    operations.ProtectedError: (HTTPStatus.CONFLICT, "Protected"),
    operations.UnconfirmedError: (HTTPStatus.CONFLICT, "NotConfirmed"),
    operations.UnsupportedError: (HTTPStatus.BAD_REQUEST, "NotSupported"),
    operations.ForbiddenError: (HTTPStatus.FORBIDDEN, "Forbidden"),
}


class Error(TypedDict):
    type: str
    message: str
    traceback: str | None


class Refusal(TypedDict):
    """All but `diagnostics` is as in Heat."""

    code: int
    title: str
    explanation: str
    error: Error
    diagnostics: list[dict[str, Any]]


class ApiError(Exception):
    """`error_type` is the name of the exception that Heat would raise."""

    def __init__(
        self,
        message: str,
        status: HTTPStatus = HTTPStatus.BAD_REQUEST,
        error_type: str = "",
        diagnostics: Sequence[Diagnostic] = (),
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.error_type = status, error_type or f"HTTP{status.phrase.replace(' ', '')}"
        self.diagnostics = diagnostics or [Diagnostic(Severity.ERROR, codes.BAD_REQUEST.name, message)]
        self.headers = {} if retry_after is None else {"Retry-After": str(retry_after)}

    @property
    def body(self) -> Refusal:
        return {
            "code": self.status.value,
            "title": self.status.phrase,
            "explanation": f"{self.status.description}.",
            "error": {"type": self.error_type, "message": str(self), "traceback": None},
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
        }


def not_found(entity: str, name: str) -> ApiError:
    return ApiError(wording.not_found(entity, name[:300]), HTTPStatus.NOT_FOUND, "EntityNotFound")


def outage(error: Exception) -> ApiError:
    logger.warning("The database is out of service: %s", error)
    message = "orchweb's database is down, or its disk is full. Try again later."
    return ApiError(message, HTTPStatus.SERVICE_UNAVAILABLE, retry_after=OUTAGE_RETRY_SECONDS)


def respond(error: Exception, context: Any) -> Response:
    """The exception handler of every view."""
    refusal = _as_api_error(error)
    plan = {"plan": error.plan.to_json()} if isinstance(error, operations.UnconfirmedError) else {}
    return Response({**refusal.body, **plan}, refusal.status.value, headers=refusal.headers)


def _as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case operations.RefusedError():
            diagnostics = error.diagnostics
            error_type, message = refusals.refusal(diagnostics) if diagnostics else ("Invalid", "")
            status, error_type = _REFUSALS.get(type(error), (HTTPStatus.BAD_REQUEST, error_type))
            return ApiError(message or str(error), status, error_type, diagnostics)
        case exceptions.ValidationError():
            found = list(_field_errors(error.detail, ()))[:MAX_FIELD_ERRORS]
            return ApiError(" ".join(diagnostic.message for diagnostic in found), diagnostics=found)
        case exceptions.APIException():
            return ApiError(str(error.detail), HTTPStatus(error.status_code))
        case ThrottledError():
            return ApiError(str(error), HTTPStatus.TOO_MANY_REQUESTS, retry_after=error.seconds)
        case ProblemError():
            return ApiError(error.problems[0].message)
        case SuspiciousOperation():
            return ApiError(str(error))
    if isinstance(error, OUTAGES):
        return outage(error)
    logger.error("A request to the API failed.", exc_info=error)
    message = "orchweb went wrong. The server's log has the details."
    internal = Diagnostic(Severity.ERROR, codes.INTERNAL_ERROR.name, message)
    return ApiError(message, HTTPStatus.INTERNAL_SERVER_ERROR, diagnostics=[internal])


def _field_errors(detail: Any, path: tuple[str, ...]) -> Iterator[Diagnostic]:
    """One diagnostic for each field that a serializer refused."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _field_errors(inner, path if key == "non_field_errors" else (*path, str(key)[:100]))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _field_errors(inner, path if isinstance(inner, str) else (*path, str(index)))
    else:
        where, text = ".".join(path), str(detail)[:1000]
        message = f"{where}: {text}" if where else text
        yield Diagnostic(Severity.ERROR, codes.BAD_REQUEST.name, message, path=where or None)
