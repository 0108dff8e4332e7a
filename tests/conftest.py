"""Tests run against a real database and the real embedded worker: on SQLite, or see `tests.services`.

The worker's threads cannot see inside a test's transaction, so nothing is rolled back between tests.
Each test works in a project of its own instead.
"""

import gc
import os
import signal

import pytest

from orchweb.cli.server.database import prepare_database
from orchweb.stacks.workers.worker import EmbeddedWorker
from tests.support import Stacks, new_member

# A shell has its background jobs ignore Ctrl-C, and the commands that tests interrupt would inherit that.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000)  # as the command does


def pytest_addoption(parser):
    parser.addoption(
        "--with-database", action="store_true", help="Leave out the tests that touch no database."
    )


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.nodeid.startswith("tests/system/"):
            item.add_marker("slow")
    if config.getoption("--with-database"):
        # Tests of the command start servers of their own.
        items[:] = [
            item
            for item in items
            if "backend" in item.fixturenames or hasattr(item.module, "Site") or "site" in item.fixturenames
        ]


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
        prepare_database()
        worker = EmbeddedWorker()
        worker.start(alone=True)
        gc.freeze()  # as a server does
        yield
        worker.stop()


@pytest.fixture
def join(backend):
    return new_member


@pytest.fixture
def member(join):
    return join()


@pytest.fixture
def stacks(member):
    return Stacks(member)
