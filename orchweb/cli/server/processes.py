"""The long-running processes: a web server, a worker, or both in one."""

import gc
import logging
import resource
import signal
import socket
from contextlib import suppress
from typing import Any, NoReturn

import click
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import create_server

from orchweb.cli.data_folder import holding_data_dir
from orchweb.cli.errors import CannotRunError
from orchweb.cli.server.credentials import owner_token, sign_in_link
from orchweb.cli.server.database import prepare_database
from orchweb.cli.server.lifecycle import (
    exit_now,
    interrupt_on_sigterm,
    require_safe_host,
    running_server,
    running_worker,
)
from orchweb.cli.server.memory import collect_when_idle

THREADS = 8
OPEN_FILES = 65_536
"""Each call to a cloud holds a socket, and a few wide stacks would use up the usual 1,024."""


def serve(host: str, port: int, *, with_worker: bool) -> NoReturn:
    require_safe_host(host)
    if not with_worker:
        _require_broker("--no-worker")
    with suppress(KeyboardInterrupt), holding_data_dir(alone=with_worker), _listen(host, port) as listener:
        prepare_database()
        application = get_wsgi_application()
        get_resolver().check()  # which imports every view, so that the first request need not
        _finish_start_up()
        with running_server(host, listener.getsockname()[1], with_worker=with_worker) as address:
            server = create_server(
                application,
                sockets=[listener],
                threads=THREADS,
                ident="orchweb",
                connection_limit=500,
                asyncore_use_poll=True,
                **_proxy(),
            )
            click.echo(f"orchweb is serving at {address.public_url}, with its data in {settings.DATA_DIR}")
            if with_worker:
                owner_token()
                click.echo("Sign in with this link, which works once (`orchweb login` prints another):")
                click.echo(f"\n    {sign_in_link(address)}\n")
            else:  # The output goes to a journal, which is no place for a sign-in link.
                click.echo("`orchweb login` prints a link to sign in with.")
            server.run()
            listener.close()  # so that a proxy tries another server while the worker winds down
    exit_now(0)


def work() -> NoReturn:
    _require_broker("A separate worker")
    if not settings.PUBLIC_URL:
        raise CannotRunError("A worker gives servers the address to signal to. Set ORCHWEB_PUBLIC_URL to it.")
    with suppress(KeyboardInterrupt):
        prepare_database()
        _finish_start_up()
        with running_worker() as worker:
            click.echo(f"The worker {worker.name} is ready, with {settings.WORKER_THREADS} threads.")
            while True:
                signal.pause()
    exit_now(0)


def _finish_start_up() -> None:
    gc.collect()
    gc.freeze()  # What is loaded by now stays for good, so the collector need never look at it again.
    collect_when_idle()
    _allow_open_files()
    logging.captureWarnings(True)
    # Until now SIGTERM could just kill: nothing was under way, and an import can swallow an interrupt.
    interrupt_on_sigterm()


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    ceiling = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    with suppress(ValueError):  # macOS has a lower limit than it tells.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, ceiling), hard))


def _require_broker(subject: str) -> None:
    if not settings.BROKER_URL:
        raise CannotRunError(
            f"{subject} needs a database and a broker that processes can share. "
            "Set ORCHWEB_DATABASE_URL to PostgreSQL, and ORCHWEB_BROKER_URL to Redis or RabbitMQ."
        )


def _proxy() -> dict[str, Any]:
    """From any other peer, waitress drops these headers."""
    if not settings.TRUSTED_PROXY:
        return {}
    return {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"},
    }


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise CannotRunError(
            f"Cannot listen on {host} port {port}: {reason}. Choose another with --host or --port."
        ) from error
