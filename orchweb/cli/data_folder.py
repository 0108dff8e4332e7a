"""The server's lock, address and credentials, as files in the data directory for the commands to find."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, NamedTuple

from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.config import data_dir


class ServerAddress(NamedTuple):
    url: str
    """For programs on this machine."""
    public_url: str
    """For browsers and guests."""


def require_server_system() -> None:
    """A server needs the file locks, signals and process limits of POSIX."""
    if not find_spec("fcntl"):
        raise CannotRunError(
            "orchweb's server runs on Linux, and so on Windows only inside WSL. To use one from here, set "
            "OS_ENDPOINT and OS_TOKEN. validate, rehearse, test, plan, graph and lsp need none."
        )


def _lock(file: IO[str], *, alone: bool, wait: bool) -> None:
    import fcntl  # Every command loads this module, and Windows has no fcntl.

    fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | (0 if wait else fcntl.LOCK_NB))


@contextmanager
def holding_data_dir(*, alone: bool = True) -> Iterator[None]:
    """Only servers with no worker can share the folder. The kernel frees it however the process ends."""
    with reading_settings():
        lock = (data_dir() / "server.lock").open("w")
    with lock:
        try:
            _lock(lock, alone=alone, wait=False)
        except BlockingIOError:
            where = f" at {address.url}" if (address := _live_address()) else ""
            raise CannotRunError(
                f"A server{where} is already using {data_dir()}. "
                "Run `orchweb login` to sign in to it, or set ORCHWEB_DATA_DIR to another folder."
            ) from None
        yield


@contextmanager
def announced(address: ServerAddress, *, alone: bool = True) -> Iterator[None]:
    """The record counts only while it is locked, so no token goes to whatever takes a dead server's port."""
    write_record(name := "server" if alone else f"server-{os.getpid()}", address._asdict())
    with _path(name).open() as record:
        _lock(record, alone=True, wait=True)
        try:
            yield
        finally:
            _path(name).unlink(missing_ok=True)


def server_address() -> ServerAddress:
    require_server_system()
    if address := _live_address():
        return address
    raise CannotRunError(f"No server is running on {data_dir()}. Start one with `orchweb serve`.")


def _live_address() -> ServerAddress | None:
    for path in data_dir().glob("server*.json"):
        try:
            with path.open() as record:
                _lock(record, alone=False, wait=False)
        except BlockingIOError:
            if facts := read_record(path.stem):
                return ServerAddress(**facts)
        except OSError:
            pass
    return None


def write_record(name: str, facts: dict[str, str]) -> None:
    replace_file(_path(name), json.dumps(facts))


def replace_file(path: Path, text: str) -> None:
    """Replace a file atomically, with one that only its owner can read."""
    import tempfile  # Most commands only read.

    with reading_settings():
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(text)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)


def read_record(name: str) -> dict[str, str]:
    """A record that is missing or damaged is empty."""
    try:
        return dict(json.loads(_path(name).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _path(name: str) -> Path:
    return data_dir() / f"{name}.json"
