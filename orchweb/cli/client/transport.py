"""Carries a request to the server. No redirect is followed, so the token goes nowhere else."""

import ipaddress
import os
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple
from urllib.parse import urlsplit

CONNECT_SECONDS = 10
ANSWER_SECONDS = 600
"""The server validates a whole tree before it answers."""


class Reply(NamedTuple):
    status: int
    reason: str
    content: bytes


Transport = Callable[[str, str, Mapping[str, str], bytes | None], Reply]
"""Takes a method, a URL, headers and a body. Raises one of `FAILURES`."""
FAILURES = (OSError, ValueError, HTTPException)


def transport_to(endpoint: str, *, is_local: bool = False) -> Transport:
    """`is_local` if it is known to be on this machine, whichever of the machine's addresses it has."""
    is_local = is_local or _is_this_machine(endpoint)
    if is_local and endpoint.startswith("http://"):
        return _directly
    return _by_session(uses_proxies=not is_local)  # A proxy's loopback is not ours.


def _directly(method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Reply:
    """With no proxy and no certificate to see to, `requests` would only add a third to a command's time."""
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.hostname or "", parts.port or 80, CONNECT_SECONDS)) as connection:
        connection.connect()
        connection.sock.settimeout(ANSWER_SECONDS)
        with suppress(BrokenPipeError, ConnectionResetError):  # A body may be refused before it is all sent.
            connection.request(method, parts._replace(scheme="", netloc="").geturl(), body, headers)
        response = connection.getresponse()
        return Reply(response.status, response.reason, response.read())


def _by_session(*, uses_proxies: bool) -> Transport:
    import requests

    session = requests.Session()
    session.verify, session.trust_env = os.environ.get("OS_CACERT") or True, uses_proxies

    def send(method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Reply:
        timeout = CONNECT_SECONDS, ANSWER_SECONDS
        response = session.request(
            method, url, headers=headers, data=body, timeout=timeout, allow_redirects=False
        )
        return Reply(response.status_code, response.reason, response.content)

    return send


def _is_this_machine(url: str) -> bool:
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        if host.rpartition(".")[2] == "localhost":
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified
