"""One try of a delivery: a POST that is signed as Standard Webhooks lays down."""

import http.client
import socket
import ssl
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from functools import cache
from typing import Any

import standardwebhooks
from django.utils import timezone
from msgspec import Struct

from orchweb import config
from orchweb.webhooks.models import Delivery

TIMEOUT_SECONDS = 10


class Receipt(Struct, frozen=True):
    words: str
    """None of these are the receiver's, so a webhook is no way to read what an allowed host serves."""
    status: int | None = None

    @property
    def is_accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


@cache
def _tls(authority_file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=authority_file or None)


class _Interruptible(urllib.request.AbstractHTTPHandler):
    """A socket's timeout restarts with every byte, so only closing the socket bounds a whole try."""

    connection: http.client.HTTPConnection | None = None
    was_interrupted = False
    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def http_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(http.client.HTTPConnection, request)

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self._open(
            http.client.HTTPSConnection, request, context=_tls(config.text("REQUESTS_CA_BUNDLE"))
        )

    def _open(
        self, kind: type[http.client.HTTPConnection], request: urllib.request.Request, **tls: Any
    ) -> http.client.HTTPResponse:
        def connect(host: str, **options: Any) -> http.client.HTTPConnection:
            self.connection = kind(host, **options)
            return self.connection

        return self.do_open(connect, request, **tls)

    def interrupt(self) -> None:
        self.was_interrupted = True
        if self.connection and (opened := self.connection.sock):
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)


def post(delivery: Delivery) -> Receipt:
    if refusal := delivery.webhook.refusal:
        return Receipt(refusal)
    # With no handler for redirects or errors, every response comes back here as it is.
    opener, handler = urllib.request.OpenerDirector(), _Interruptible()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(handler)
    deadline = threading.Timer(TIMEOUT_SECONDS, handler.interrupt)
    deadline.daemon = True
    deadline.start()
    try:
        with opener.open(_signed(delivery), timeout=TIMEOUT_SECONDS) as response:
            receipt = _receipt_of(response.status)
    except (OSError, ValueError, http.client.HTTPException) as error:
        receipt = Receipt(_trouble(error))
    finally:
        deadline.cancel()
    return Receipt(_trouble(TimeoutError())) if handler.was_interrupted else receipt


def _signed(delivery: Delivery) -> urllib.request.Request:
    message_id, now = str(delivery.pk), timezone.now()
    signature = standardwebhooks.Webhook(delivery.webhook.secret).sign(message_id, now, delivery.body)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "orchweb",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }
    return urllib.request.Request(delivery.webhook.url, delivery.body.encode(), headers)


def _receipt_of(status: int) -> Receipt:
    answer = f"{status} {http.client.responses.get(status, '')}".strip()
    unfollowed = " Redirects are not followed." if 300 <= status < 400 else ""
    return Receipt(f"The answer was {answer}.{unfollowed}", status)


def _trouble(error: Exception) -> str:
    match error.reason if isinstance(error, urllib.error.URLError) else error:
        case TimeoutError():
            return f"There was no answer in {TIMEOUT_SECONDS} seconds."
        case ssl.SSLCertVerificationError(verify_message=why):
            return f"The receiver's certificate is not trusted: {why.rstrip('.')}."
        case ssl.SSLError():
            return "The receiver did not set up a TLS connection."
        case http.client.RemoteDisconnected():
            return "The receiver closed the connection with no answer."
        case OSError(strerror=why):
            return f"The connection failed: {why}." if why else "The connection failed."
    return "The receiver did not answer in HTTP."
