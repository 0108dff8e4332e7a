"""The one session through which every request to a cloud or a Heat passes: signing in, redirects and all."""

import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import openstack  # noqa: F401  (see the package)
import requests
from keystoneauth1.session import Session
from msgspec import Struct
from openstack.exceptions import HttpException, raise_from_response
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from orchweb.cloud.openstack.account import Account, refusal
from orchweb.cloud.openstack.sign_in import AuthorityAdapter, plugin_for
from orchweb.cloud.protocol import MAX_CALLS, CloudError, ConflictError, NotFoundError, PassingError
from orchweb.hot.secrets.echoes import without_payloads
from orchweb.hot.values import leaves

LONGEST_ERROR = 2_000


class RetryPolicy(Struct, frozen=True):
    """Times in seconds. A longer wait than these is the engine's, which holds no thread for it."""

    timeout: float = 60
    pauses: tuple[float, ...] = (0.25, 1)
    """Between the tries of a call that is safe to repeat."""
    repeats_timeouts: bool = True
    longest_pause: float = 5
    longest_retry_after: float = 600
    create_timeout: float = 300
    """A cloud goes on with a POST that is given up on, and a server's twin would unplug its ports."""
    late_create: float = 15
    """How long a create that got no answer is given to show up, before it may be sent again."""


def error_in(response: requests.Response) -> CloudError | None:
    """A refusal, in the cloud's own words."""
    try:
        raise_from_response(response)
    except HttpException as error:
        status = response.status_code
        error_type = {404: NotFoundError, 409: ConflictError}.get(status, CloudError)
        if _is_throttled(response) or (status >= 500 and status != 501):
            error_type = PassingError
        sent = _texts_sent(response.request)
        words = without_payloads(error.details or "", sent)
        if response.headers.get("Content-Type", "").startswith("text/plain"):
            words = " ".join(without_payloads(response.text, sent).split()) or words
        request_id = error.request_id or response.headers.get("X-Compute-Request-Id", "")
        return error_type(f"{_shortened(words)} (status {status})", request_id)
    return None


def _texts_sent(request: requests.PreparedRequest | None) -> list[str]:
    with suppress(TypeError, ValueError):
        body = json.loads(getattr(request, "body", ""))
        return [leaf for leaf in leaves(body) if isinstance(leaf, str)]
    return []


def _shortened(words: str) -> str:
    """The reason may be at either end. No word is split, since part of a secret would not be recognised."""
    if len(words) <= LONGEST_ERROR:
        return words
    half = LONGEST_ERROR // 2
    return f"{words[:half].rpartition(' ')[0]} … {words[-half:].partition(' ')[2]}"


def _is_throttled(response: requests.Response) -> bool:
    """Cinder says 413 for both a quota and a rate limit, and gives the quota no time to wait."""
    return response.status_code == 429 or (response.status_code == 413 and _retry_after(response) > 0)


def _retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


class UnansweredError(PassingError):
    """The request may have been carried out, or may yet be."""


class TimedOutError(UnansweredError):
    pass


def open_session(
    auth: Any, policy: RetryPolicy, *, guarded: bool = True, hosts: Sequence[str] = (), **tls: Any
) -> Session:
    """Only a command on the user's own machine may go unguarded, and call any host."""
    transport = HttpTransport(policy, guarded, hosts)
    return Session(auth=auth, session=transport, timeout=policy.timeout, app_name="orchweb", **tls)


def session_for(account: Account, policy: RetryPolicy) -> Session:
    """keystoneauth signs in on first use, renews a token that is about to expire, and retries after a 401."""
    session = open_session(plugin_for(account), policy, hosts=account.hosts, verify=account.verify)
    if account.cacert:
        session.mount("https://", AuthorityAdapter(account.cacert))
    return session


def catalogue_of(session: Any) -> Any:
    return session.auth.get_access(session).service_catalog


class HttpTransport(requests.Session):
    """Raises the protocol's errors. The SDK would take its own for a reason to guess at an address."""

    def __init__(self, policy: RetryPolicy, guarded: bool, hosts: Sequence[str]) -> None:
        super().__init__()
        self._policy, self._guarded, self._hosts = policy, guarded, hosts
        self._quiet_until: dict[str, float] = {}
        self._environments: dict[tuple[object, ...], Any] = {}
        self.auth = lambda request: request  # With none, requests would send what is in the server's .netrc.
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(pool_maxsize=MAX_CALLS))

    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        """Find each host's proxy once. requests would go through the whole environment for each call."""
        key = (*urlsplit(url)[:2], repr(proxies), stream, verify, cert)
        if key not in self._environments:
            self._environments[key] = super().merge_environment_settings(url, proxies, stream, verify, cert)
        return self._environments[key]

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        if self._guarded and (reason := refusal(request.url or "", self._hosts)):
            raise CloudError(reason)
        pauses = list(self._policy.pauses)
        while True:
            try:
                return self._send_once(request, options)
            except PassingError as error:
                error.tries += len(self._policy.pauses) - len(pauses)
                if not (pauses and self._may_repeat(request, error)):
                    raise
            time.sleep(pauses.pop(0))

    def _may_repeat(self, request: requests.PreparedRequest, error: PassingError) -> bool:
        if isinstance(error, TimedOutError) and not self._policy.repeats_timeouts:
            return False
        is_soon = self._quiet_for(request) <= self._policy.longest_pause
        return is_soon and (_is_safe(request) or not isinstance(error, UnansweredError))

    def _quiet_for(self, request: requests.PreparedRequest) -> float:
        return max(self._quiet_until.get(_host(request), -math.inf) - time.monotonic(), 0)

    def _send_once(self, request: requests.PreparedRequest, options: dict[str, Any]) -> requests.Response:
        host = _host(request)
        if (quiet := self._quiet_for(request)) > self._policy.longest_pause:
            raise PassingError(f"{host} has asked for a pause in requests.")
        if quiet:
            time.sleep(quiet)
        if request.method == "POST" and not _is_safe(request):
            options = options | {"timeout": self._policy.create_timeout}
        start = time.monotonic()
        try:
            response = super().send(request, **options)
        except requests.RequestException as error:
            if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise CloudError(f"The certificate of {host} is not trusted: {_root_cause(error)}") from None
            error_type = (
                TimedOutError if time.monotonic() - start >= self._policy.timeout else UnansweredError
            )
            raise error_type(f"{host} did not answer: {_root_cause(error)}") from None
        if not isinstance(failure := error_in(response), PassingError):
            return response
        if seconds := min(_retry_after(response), self._policy.longest_retry_after):
            self._quiet_until[host] = time.monotonic() + seconds
        raise failure if _is_throttled(response) else UnansweredError(str(failure), failure.request_id)


def _is_safe(request: requests.PreparedRequest) -> bool:
    return request.method == "GET" or request.path_url.endswith("/auth/tokens")


def _host(request: requests.PreparedRequest) -> str:
    return urlsplit(request.url or "").netloc


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(error) or type(error).__name__
