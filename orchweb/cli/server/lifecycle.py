"""Starting and stopping, as `orchweb serve`, `orchweb worker` and `manage.py runserver` share them."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NoReturn

from django.conf import settings

from orchweb import config
from orchweb.cli.data_folder import ServerAddress, announced
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.stacks.workers.worker import EmbeddedWorker

_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "0": "127.0.0.1", "::": "::1"}


def require_safe_host(host: str) -> None:
    """Refuse to listen where other machines can connect, until the operator has said how they do."""
    if config.is_loopback(host):
        return
    if host in _LOOPBACK_OF_WILDCARD and not settings.EXPOSED:
        raise CannotRunError(
            f"To listen on {host}, the server must know its own name. Set ORCHWEB_PUBLIC_URL to the https "
            "address of its TLS proxy or, on a network that you trust, to its http address with "
            "ORCHWEB_ALLOW_HTTP=1."
        )
    with reading_settings():
        config.require_tls()
    if settings.BEHIND_TLS and not config.address("ORCHWEB_TRUSTED_PROXY"):
        raise CannotRunError(f"To listen on {host}, set ORCHWEB_TRUSTED_PROXY to the TLS proxy's IP address.")


@contextmanager
def running_server(host: str, port: int, *, with_worker: bool = True) -> Iterator[ServerAddress]:
    """Answer to an address, run the worker, and let commands find it. The caller holds the data directory."""
    address = _answer_to(host, port)
    with running_worker() if with_worker else nullcontext(), announced(address, alone=with_worker):
        yield address


@contextmanager
def running_worker() -> Iterator[EmbeddedWorker]:
    worker = EmbeddedWorker()
    worker.start(alone=not settings.DATABASE_URL)
    try:
        yield worker
    finally:
        worker.stop()


def _answer_to(host: str, port: int) -> ServerAddress:
    reachable = config.bracketed(_LOOPBACK_OF_WILDCARD.get(host, host))
    url = f"http://{reachable}:{port}"
    settings.EXPOSED |= not config.is_loopback(host)
    settings.PUBLIC_URL = settings.PUBLIC_URL or url
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, reachable]
    return ServerAddress(settings.PUBLIC_URL if settings.BEHIND_TLS else url, settings.PUBLIC_URL)


def interrupt_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def exit_now(status: int) -> NoReturn:
    """A normal exit would wait for a thread that outstayed the worker, whose run resumes later."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
