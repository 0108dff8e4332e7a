from wsgiref.simple_server import make_server

import pytest
from django.core.wsgi import get_wsgi_application

from orchweb.accounts.models import Role
from orchweb.stacks import operations
from tests.cloud.openstack.stand_in import StandIn, serving


@pytest.fixture
def member(join):
    """Only a project's admin may add a cloud."""
    return join(role=Role.ADMIN)


@pytest.fixture
def stand_in(monkeypatch):
    with serving(StandIn()) as server:
        monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", server.host)
        yield server


@pytest.fixture
def far(member, stand_in):
    """The options that put a stack on the stand-in."""
    return operations.Options(cloud=operations.add_cloud(member, stand_in.clouds_yaml()).name)


@pytest.fixture
def public(backend, settings):
    """Serves orchweb at the address that guests are given."""
    with serving(make_server("127.0.0.1", 0, get_wsgi_application())) as server:
        settings.PUBLIC_URL = f"http://127.0.0.1:{server.server_port}"
        yield
