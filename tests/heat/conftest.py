import os
import threading

import pytest

from orchweb.heat import client
from tests.heat.project import ProjectReplay
from tests.heat.support import Replay


@pytest.fixture
def heat(monkeypatch):
    """A replaying Heat, which the `OS_*` variables name."""
    yield from _serving(Replay, monkeypatch)


@pytest.fixture
def heat_project(monkeypatch):
    """The same, with any number of stacks."""
    yield from _serving(ProjectReplay, monkeypatch)


def _serving(server_type, monkeypatch):
    with server_type() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in [name for name in os.environ if name.startswith("OS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("OS_AUTH_TYPE", "none")
        monkeypatch.setenv("OS_ENDPOINT", server.url)
        monkeypatch.setattr(client, "PAUSES", (0, 0))
        yield server
        server.closing.set()
        server.shutdown()
    assert {method for method, path in server.requests if not path.startswith("/identity/")} <= {"GET"}
