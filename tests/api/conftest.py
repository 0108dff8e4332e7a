import threading

import pytest
from django.core.wsgi import get_wsgi_application
from waitress import create_server

from orchweb.accounts.models import Role
from tests.api.support import Api


@pytest.fixture
def api(member):
    return Api(member)


@pytest.fixture
def reader(join, member):
    return Api(join(member.project, Role.READER))


@pytest.fixture
def outsider(join):
    return Api(join())


@pytest.fixture(scope="session")
def live(backend):
    """The URL of a real server on loopback, which shares the tests' database and worker."""
    server = create_server(get_wsgi_application(), host="127.0.0.1", port=0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield f"http://127.0.0.1:{server.effective_port}"
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    thread.join()
