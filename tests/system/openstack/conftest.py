"""These tests run a real `orchweb serve` against the real services, and judge by the cloud's own lists."""

import pytest

from tests.cloud.openstack.support import HOSTS, REAL, real_cloud
from tests.system.openstack.support import Census, CloudSite

collect_ignore_glob = [] if REAL else ["*test_*.py"]  # in the folders below too


@pytest.fixture
def cloud(monkeypatch):
    for name, value in HOSTS.items():
        monkeypatch.setenv(name, value)
    return real_cloud()


@pytest.fixture
def census(cloud):
    return Census(cloud)


@pytest.fixture
def site(tmp_path):
    site = CloudSite(tmp_path)
    with site.serving():
        site.add_cloud()
        yield site
    assert "Traceback" not in site.log.read_text()
