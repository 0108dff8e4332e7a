"""What makes a web server an orchweb server, under `orchweb serve` and `manage.py runserver` alike."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn
from urllib.parse import urlsplit

from django.conf import settings

from orchweb import config
from orchweb.cli.errors import reading_settings
from orchweb.cli.local import Address, announced
from orchweb.stacks.worker import EmbeddedWorker

_LOOPBACK_OF_WILDCARD = {"0.0.0.0": "127.0.0.1", "0": "127.0.0.1", "::": "::1"}


@contextmanager
def hosting(host: str, port: int) -> Iterator[Address]:
    """Answer to an address, run the worker, and let commands find it. The caller must be `sole_server`."""
    worker = EmbeddedWorker()
    with reading_settings():
        address = _adopt(host, port)
        worker.start(alone=True)
    try:
        with announced(address):
            yield address
    finally:
        worker.stop()


def _adopt(host: str, port: int) -> Address:
    reachable = _LOOPBACK_OF_WILDCARD.get(host, host)
    url = f"http://{_bracketed(reachable)}:{port}"
    settings.EXPOSED |= host not in ("127.0.0.1", "::1", "localhost")
    settings.PUBLIC_URL = settings.PUBLIC_URL or url
    names = [reachable, _host_of(settings.PUBLIC_URL)]
    if host in _LOOPBACK_OF_WILDCARD and not config.words("ORCHWEB_ALLOWED_HOSTS"):
        names.append("*")
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, *map(_bracketed, names)]
    return Address(url, settings.PUBLIC_URL)


def _host_of(public_url: str) -> str:
    with suppress(ValueError):
        if (parts := urlsplit(public_url)).scheme in ("http", "https") and parts.hostname:
            return parts.hostname
    raise ValueError(f"ORCHWEB_PUBLIC_URL must be an http or https URL, not {public_url!r}.")


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def interrupt_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def leave(status: int) -> NoReturn:
    """A normal exit would wait for the worker's threads. Their runs go on from the last commit next time."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
