"""These tests boot the image in TEST_GUEST_IMAGE. `.ci/check-guest` builds one, and runs them."""

import os
from pathlib import Path
from wsgiref.simple_server import make_server

import pytest
from django.core.wsgi import get_wsgi_application

from orchweb.accounts.models import Role
from orchweb.stacks import operations
from tests.cloud.openstack.stand_in import serving
from tests.system.guest.support import BootingCloud, GuestStacks

collect_ignore_glob = [] if os.environ.get("TEST_GUEST_IMAGE") else ["test_*.py"]


@pytest.fixture
def cloud(backend, settings, monkeypatch, tmp_path):
    with serving(make_server("127.0.0.1", 0, get_wsgi_application())) as orchweb:
        settings.PUBLIC_URL, settings.LOOPBACK_GUESTS = f"http://127.0.0.1:{orchweb.server_port}", True
        settings.GRACE_SECONDS = 600  # The agent runs scripts one by one, and every failure is wanted.
        image = Path(os.environ["TEST_GUEST_IMAGE"])
        with serving(BootingCloud(image, tmp_path, orchweb.server_port)) as booting:
            monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", booting.host)
            yield booting


@pytest.fixture
def stacks(join, cloud):
    admin = join(role=Role.ADMIN)
    account = operations.add_cloud(admin, cloud.clouds_yaml())
    return GuestStacks(admin, cloud, operations.Options(cloud=account.name))
