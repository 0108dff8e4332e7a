"""A receiver of webhooks on loopback."""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks

from orchweb.webhooks import operations

CREDENTIAL = "T0ken-in-the-path"


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict[str, str]
    body: bytes

    def verified(self, secret):
        return standardwebhooks.Webhook(secret).verify(self.body, self.headers)


class Receiver(ThreadingHTTPServer):
    """It gives its `answers` in turn, and then 204. An answer is a status, or a function of the handler."""

    def __init__(self, authority):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.received, self.released = [], [], threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{authority.secure(self) if authority else f'http://{self.host}'}/hook/{CREDENTIAL}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers.pop(0) if self.server.answers else 204
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, body))
        with suppress(ConnectionError):
            answer(self) if callable(answer) else self.reply(answer)

    def do_GET(self):
        self.do_POST()

    def reply(self, status):
        self.send_response(status, "The receiver's own words")
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


def held(handler):
    handler.server.released.wait()
    handler.reply(204)


@contextmanager
def receiving(authority=None):
    with Receiver(authority) as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.released.set()
            receiver.shutdown()


def remove_webhooks(admin):
    """The workers would go on trying their deliveries."""
    for webhook in admin.project.webhooks.all():
        operations.remove(admin, webhook)
