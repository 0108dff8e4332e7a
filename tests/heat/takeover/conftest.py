import os

import pytest

from orchweb.cli.client import taking_over
from orchweb.heat import client
from tests.heat.takeover.support import releasing


@pytest.fixture
def heat(monkeypatch):
    """Unlike the Heat of the other tests, this one takes writes. The `OS_*` variables name it."""
    with releasing() as server:
        for variable in [variable for variable in os.environ if variable.startswith("OS_")]:
            monkeypatch.delenv(variable)
        monkeypatch.setenv("OS_ENDPOINT", server.url)
        monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", server.root.removeprefix("http://"))
        monkeypatch.setattr(client, "PAUSES", ())
        monkeypatch.setattr(taking_over, "PAUSE", 0.01)
        yield server
