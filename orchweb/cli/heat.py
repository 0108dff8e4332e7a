"""How a command reaches another Heat: with the user's own credentials, which never leave this machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from orchweb.cli.errors import CannotRunError
from orchweb.cli.passwords import ask_password
from orchweb.cli.terminal import plain, tell
from orchweb.heat import access
from orchweb.heat.client import Heat, HeatError
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.reading import Reading


@contextmanager
def calling(afterword: str = "") -> Iterator[None]:
    try:
        yield
    except HeatError as error:
        raise CannotRunError(f"{error} {afterword}".strip()) from None


def connect(cloud: str | None, timeout: float) -> Heat:
    return access.connect_as_user(cloud, timeout, ask_password)


def read(heat: Heat, name_or_id: str) -> Reading:
    tell(plain(f"Reading {name_or_id} from {heat.endpoint}"), "")
    return fetch.read_exactly(heat, name_or_id)
