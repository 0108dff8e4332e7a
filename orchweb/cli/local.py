"""What the server and the commands on its machine leave for each other in the data directory."""

import fcntl
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.config import data_dir


@dataclass(frozen=True)
class Address:
    url: str
    """For programs on this machine."""
    public_url: str
    """For browsers and guests."""


@contextmanager
def sole_server() -> Iterator[None]:
    """Hold the data directory. The kernel lets go of it however the process ends."""
    with reading_settings():
        lock = (data_dir() / "server.lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            where = f" at {address.url}" if (address := _live_address()) else ""
            raise CannotRunError(
                f"A server{where} is already using {data_dir()}. "
                "Run `orchweb login` to sign in to it, or set ORCHWEB_DATA_DIR to another folder."
            ) from None
        yield


@contextmanager
def announced(address: Address) -> Iterator[None]:
    """The record counts only while it is locked, so no token goes to whatever takes a dead server's port."""
    remember("server", asdict(address))
    with _path("server").open() as record:
        fcntl.flock(record, fcntl.LOCK_EX)
        yield


def server_address() -> Address:
    if address := _live_address():
        return address
    raise CannotRunError(f"No server is running on {data_dir()}. Start one with `orchweb serve`.")


def _live_address() -> Address | None:
    try:
        with _path("server").open() as record:
            fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return Address(**recall("server"))
    except OSError:
        pass
    return None


def remember(name: str, facts: dict[str, str]) -> None:
    """Replace a record at one stroke, with a file that only its owner can read."""
    with tempfile.NamedTemporaryFile("w", dir=data_dir(), delete=False) as draft:
        json.dump(facts, draft)
    Path(draft.name).replace(_path(name))


def recall(name: str) -> dict[str, str]:
    """A record that is missing or damaged is empty."""
    try:
        return dict(json.loads(_path(name).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _path(name: str) -> Path:
    return data_dir() / f"{name}.json"
