"""The exchange with an OpenID Connect provider: the code flow, with PKCE. Only a sign-in imports this."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.contrib.auth.models import User
from django.http import HttpRequest

from orchweb.accounts import identities
from orchweb.accounts.models import LONGEST_SUBJECT_CLAIM
from orchweb.config import OpenIdProvider

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
_LATEST_DESTINATION = "openid-next"
_callers = threading.BoundedSemaphore(4)
"""A provider that hangs must leave the other web threads to those who are signed in."""


class SignInError(Exception):
    """The text is for the person who is signing in."""

    def __init__(self, text: str, status: HTTPStatus) -> None:
        super().__init__(text)
        self.status = status


class Exchange:
    """One request's part in a sign-in.

    Nothing of the provider is cached, so a browser is sent only to one that has just answered, and its new
    keys count at once.
    """

    def __init__(self, request: HttpRequest, provider: OpenIdProvider) -> None:
        self._request, self._provider = request, provider
        self._client: Any = OAuth().register(
            "openid",
            client_id=provider.client_id,
            client_secret=provider.client_secret or None,
            issuer=provider.issuer,
            server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={
                "scope": "openid profile email",
                "code_challenge_method": "S256",
                "default_timeout": TIMEOUT_SECONDS,
            },
        )
        self._begun = self._client.framework.get_state_data(request.session, request.GET.get("state"))

    @property
    def destination(self) -> str:
        """Where the sign-in was to lead. An answer whose state is spent or missing gets the latest."""
        return str(self._begun["next"] if self._begun else self._request.session.get(_LATEST_DESTINATION, ""))

    def begin(self, callback_url: str, destination: str) -> str:
        """Return the address of the provider's page."""
        with self._calling():
            asked = self._client.create_authorization_url(callback_url)
        self._client.save_authorize_data(self._request, redirect_uri=callback_url, next=destination, **asked)
        self._request.session[_LATEST_DESTINATION] = destination
        return str(asked["url"])

    def finish(self) -> User:
        """The user whom the provider vouches for, active or not."""
        self._require_consent()
        issuer = self._provider.issuer
        with self._calling():
            audience = {"aud": {"essential": True, "values": [self._provider.client_id]}}
            token = self._client.authorize_access_token(self._request, claims_options=audience)
            subject = (token.get("userinfo") or {}).get("sub")
            if not (
                isinstance(subject, str)
                and subject.isprintable()
                and 0 < len(subject) <= LONGEST_SUBJECT_CLAIM
            ):
                raise ValueError("There is no ID token with a usable subject.")
            if user := identities.known_user(issuer, subject):
                return user
            claims = self._profile(token)
        return identities.new_user(issuer, subject, claims)

    def _require_consent(self) -> None:
        """Anyone can write a link to the callback, so its words are shown only for this browser's sign-in."""
        answer = self._request.GET
        if error := answer.get("error"):
            said = answer.get("error_description") or f"{error.replace('_', ' ')}."
            words = f" It said: {said[:300]}" if self._begun else ""
            raise SignInError(f"{self._provider.name} refused the sign-in.{words}", HTTPStatus.FORBIDDEN)
        if not self._begun:
            text = "This sign-in has expired, has been used already, or was begun in another browser."
            raise SignInError(text, HTTPStatus.BAD_REQUEST)

    def _profile(self, token: Mapping[str, Any]) -> dict[str, Any]:
        """Some providers keep names out of the ID token."""
        claims = dict(token["userinfo"])
        if "preferred_username" in claims or "userinfo_endpoint" not in self._client.server_metadata:
            return claims
        return dict(self._client.userinfo(token=token)) | claims

    @contextmanager
    def _calling(self) -> Iterator[None]:
        name = self._provider.name
        silent = SignInError(f"{name} is not answering. Try again in a moment.", HTTPStatus.BAD_GATEWAY)
        if not _callers.acquire(timeout=1):
            raise silent
        try:
            yield
        except (AuthlibBaseError, OSError, ValueError, RuntimeError, TypeError, AttributeError) as error:
            logger.warning("A sign-in at %s failed: %s", self._provider.issuer, error)
            if _is_outage(error):
                raise silent from None
            text = (
                f"{name} gave an answer that orchweb cannot accept. The server's log tells its operator why."
            )
            raise SignInError(text, HTTPStatus.BAD_GATEWAY) from None
        finally:
            _callers.release()


def _is_outage(error: Exception) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response is not None and error.response.status_code >= 500
    is_unreachable = isinstance(error, requests.ConnectionError | requests.Timeout)
    return is_unreachable and not isinstance(error, requests.exceptions.SSLError)
