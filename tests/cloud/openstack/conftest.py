import pytest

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
