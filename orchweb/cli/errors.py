"""How a command gives up."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from orchweb.cli.terminal import plain
from orchweb.config import ConfigError, data_dir


class CannotRunError(click.ClickException):
    """Bad usage, a bad setting or no server: nothing was learnt about the stack."""

    exit_code = 2

    def format_message(self) -> str:
        return plain(self.message)


@contextmanager
def reading_settings() -> Iterator[None]:
    """A bad `ORCHWEB_*` variable raises a `ValueError` that names it."""
    try:
        yield
    except ValueError as error:
        raise CannotRunError(str(error)) from error
    except OSError as error:
        raise CannotRunError(f"Cannot use {error.filename or data_dir()}: {error.strerror}.") from error


@contextmanager
def cleaning_up() -> Iterator[None]:
    """A rehearsal's scripts have disks to remove, so a CI job's SIGTERM ends the block as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except ConfigError as error:
        raise CannotRunError(str(error)) from error
    finally:
        signal.signal(signal.SIGTERM, before)
