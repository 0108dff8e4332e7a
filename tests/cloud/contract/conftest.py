"""Every test here runs on the local cloud, and on the real services too when they are there."""

from uuid import uuid4

import pytest

from orchweb.cloud.local import LocalCloud
from tests.cloud.contract.support import Tenant
from tests.cloud.openstack.support import HOSTS, REAL, real_cloud


@pytest.fixture(params=["local", "openstack"] if REAL else ["local"])
def cloud(request, tmp_path, monkeypatch):
    for name, value in HOSTS.items():
        monkeypatch.setenv(name, value)
    return LocalCloud(tmp_path, uuid4().hex) if request.param == "local" else real_cloud()


@pytest.fixture
def tenant(cloud):
    tenant = Tenant(cloud)
    yield tenant
    tenant.clean_up()
