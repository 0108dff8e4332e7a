"""A client of a Heat's API, with no way to send anything but a GET."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import requests
from keystoneauth1.exceptions import ClientException, EndpointNotFound, Unauthorized
from keystoneauth1.noauth import NoAuth
from keystoneauth1.session import Session

from orchweb.cloud.openstack.transport import RetryPolicy, TimedOutError, error_in
from orchweb.cloud.protocol import CloudError, PassingError
from orchweb.heat.inspection.reading import Json, entries, items, text
from orchweb.hot.loading.loader import parse_json

PAUSES = RetryPolicy().pauses
_OPTIONS: dict[str, Any] = {"raise_exc": False, "redirect": False, "log": False}
_REFUSALS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "Heat refused the credentials",
    HTTPStatus.FORBIDDEN: "Heat forbids these credentials that request",
}
_WHOLE_ADDRESS = (
    "The address should end in /v1/ and the project's id, as in https://heat.example.com:8004/v1/PROJECT_ID."
)


class HeatError(Exception):
    """Something could not be read. The text is for users."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message if message.endswith((".", "?")) else f"{message}.")
        self.status = status


class CredentialsError(HeatError):
    """Keystone refused to sign in."""


class NoHeatError(HeatError):
    """The cloud's catalogue has no Heat."""


def retry_policy(timeout: float) -> RetryPolicy:
    """A request that timed out is not repeated: Heat is still working on the first."""
    return RetryPolicy(timeout, PAUSES, repeats_timeouts=False, create_timeout=timeout)


@contextmanager
def as_heat_errors() -> Iterator[None]:
    try:
        yield
    except Unauthorized:
        message = "Keystone refused the credentials (status 401)."
        raise CredentialsError(message, HTTPStatus.UNAUTHORIZED) from None
    except EndpointNotFound as error:
        raise NoHeatError(f"The cloud's catalogue has no Heat: {error}") from None
    except (CloudError, ClientException, OSError) as error:
        raise HeatError(str(error)) from None


def stack_path(name: str, stack_id: str) -> str:
    return f"/stacks/{quote(name, safe='')}/{quote(stack_id, safe='')}"


class Heat:
    """Every request goes to `endpoint`. Links and redirects are read for their names, and never followed."""

    def __init__(self, session: Session, endpoint: str) -> None:
        self.endpoint, self._session = endpoint.rstrip("/"), session
        self.requests = 0
        self.unanswered = 0
        """How many requests failed in a way that may pass."""
        self._counting = threading.Lock()

    @property
    def is_open(self) -> bool:
        """Whether the Heat is being read with no credentials."""
        return isinstance(self._session.auth, NoAuth)

    def get(self, path: str, **query: Any) -> Json:
        return self._body(self._send(path, query))

    def find(self, name_or_id: str) -> tuple[str, str]:
        """The name and the id of a stack."""
        name, _, stack_id = name_or_id.partition("/")
        try:
            path = stack_path(name, stack_id) if stack_id else f"/stacks/{quote(name, safe='')}"
            response = self._send(path, {"resolve_outputs": "false"})
        except HeatError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            self._require_stacks()
        else:
            steps = urlsplit(response.headers.get("Location", "")).path.split("/")
            if response.is_redirect and steps[-3:-2] == ["stacks"]:
                return unquote(steps[-2]), unquote(steps[-1])
            body = self._body(response)  # `/stacks/detail` is a list, and a proxy may follow the redirect.
            for stack in map(entries, (body.get("stack"), *items(body.get("stacks")))):
                if stack.get("id") and name in (stack.get("stack_name"), stack["id"]):
                    return text(stack.get("stack_name")), text(stack["id"])
        hint = "" if stack_id else " One that has been deleted is found only by its id."
        raise HeatError(f"There is no stack {name_or_id} at {self.endpoint}.{hint}", HTTPStatus.NOT_FOUND)

    def _require_stacks(self) -> None:
        """A 404 is about a stack only if the address has stacks at all."""
        try:
            response = self._send("/stacks", {"limit": 1})
        except HeatError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                raise self.wrong_address() from None
        else:
            self._body(response)

    def wrong_address(self) -> HeatError:
        return HeatError(f"Heat's API is not at {self.endpoint}. {_WHOLE_ADDRESS}")

    def _send(self, path: str, query: dict[str, Any]) -> requests.Response:
        return self._exchange(partial(self._session.get, params=query), path)

    def _exchange(self, call: Callable[..., requests.Response], path: str) -> requests.Response:
        with self._counting:
            self.requests += 1
        try:
            return self._answer_to(call, path)
        except HeatError as error:
            with self._counting:
                self.unanswered += error.status in (None, HTTPStatus.UNAUTHORIZED)
            raise

    def _answer_to(self, call: Callable[..., requests.Response], path: str) -> requests.Response:
        headers = {"Accept": "application/json"}
        with as_heat_errors():
            try:
                response = call(self.endpoint + path, headers=headers, **_OPTIONS)
            except TimedOutError:
                raise HeatError(f"Heat did not answer within {self._session.timeout:g} seconds.") from None
            except PassingError as error:
                raise HeatError(
                    f"{error.tries} tries failed: {error}" if error.tries > 1 else str(error)
                ) from None
        if failure := error_in(response):
            refusal = _REFUSALS.get(response.status_code)
            raise HeatError(f"{refusal}: {failure}" if refusal else str(failure), response.status_code)
        return response

    def _body(self, response: requests.Response) -> Json:
        with suppress(ValueError, RecursionError):
            if response.status_code == HTTPStatus.OK and isinstance(body := parse_json(response.text), dict):
                return body
        raise HeatError(
            f"The answer from {self.endpoint} is not one of Heat's (status {response.status_code}). "
            f"{_WHOLE_ADDRESS}"
        )
