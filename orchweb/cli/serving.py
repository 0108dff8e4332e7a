"""The web server and the worker, in one process."""

import socket
from contextlib import suppress
from typing import NoReturn

import click
from django.conf import settings
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection
from waitress.server import create_server

from orchweb.cli.credentials import owner_token, sign_in_link
from orchweb.cli.errors import CannotRunError
from orchweb.cli.hosting import hosting, interrupt_on_sigterm, leave
from orchweb.cli.local import sole_server

THREADS = 8


def serve(host: str, port: int) -> NoReturn:
    interrupt_on_sigterm()
    with suppress(KeyboardInterrupt), sole_server(), _listen(host, port) as listener:
        _migrate()
        with hosting(host, listener.getsockname()[1]) as address:
            server = create_server(
                get_wsgi_application(), sockets=[listener], threads=THREADS, ident="orchweb"
            )
            owner_token()
            click.echo(f"orchweb is serving at {address.public_url}, with its data in {settings.DATA_DIR}")
            click.echo("Sign in with this link, which works once (`orchweb login` prints another):")
            click.echo(f"\n    {sign_in_link(address)}\n")
            server.run()
    leave(0)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError: a name that cannot be encoded
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise CannotRunError(
            f"Cannot listen on {host} port {port}: {reason}. Choose another with --host or --port."
        ) from error


def _migrate() -> None:
    try:
        call_command("migrate", verbosity=0, interactive=False)
    except DatabaseError as error:
        name = connection.settings_dict["NAME"]
        raise CannotRunError(f"Cannot use the database {name}: {error}") from error
