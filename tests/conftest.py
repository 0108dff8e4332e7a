"""Tests run against a real SQLite file and the real embedded worker.

The worker's threads cannot see inside a test's transaction, so nothing is rolled back between tests.
Each test works in a project of its own instead.
"""

import os
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from orchweb.accounts.models import Membership, Project, Role
from orchweb.stacks.worker import EmbeddedWorker
from tests.support import Stacks


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything has been installed, as in CI, a skip hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which CI_NO_SKIPS forbids: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def backend(django_db_blocker):
    with django_db_blocker.unblock():
        call_command("migrate", verbosity=0)
        worker = EmbeddedWorker()
        worker.start(alone=True)
        yield
        worker.stop()


@pytest.fixture
def join(backend):
    """Make a new user, in a new project unless one is given."""

    def join(project=None, role=Role.MEMBER):
        user = User.objects.create_user(f"user-{uuid4().hex[:8]}")
        project = project or Project.objects.create(name=f"project-{uuid4().hex[:8]}")
        return Membership.objects.create(user=user, project=project, role=role)

    return join


@pytest.fixture
def member(join):
    return join()


@pytest.fixture
def stacks(member):
    return Stacks(member)
