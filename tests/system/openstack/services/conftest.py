"""The services that the peer runs as extras. orchweb runs in the tests' own process, which is quicker."""

from pathlib import Path
from uuid import uuid4

import pytest

from orchweb.resources.swift import mailboxes
from orchweb.stacks import operations
from tests.cloud.openstack.conftest import member as member
from tests.cloud.openstack.conftest import public as public
from tests.cloud.openstack.support import REAL


@pytest.fixture
def far(member, cloud, monkeypatch):
    """The options that put a stack on the real cloud."""
    monkeypatch.setattr(mailboxes, "POLLS", (0.5, 0.5))
    return operations.Options(cloud=operations.add_cloud(member, Path(REAL).read_text(), entry="demo").name)


@pytest.fixture
def name():
    return f"test-{uuid4().hex[:12]}"
