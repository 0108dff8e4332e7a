"""These tests stop and start the services, so `.ci/check-services` runs them with no others beside them."""

import os

import pytest

collect_ignore_glob = [] if os.environ.get("TEST_SCALE_OUT") else ["test_*.py"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two web processes and no worker. They start at one moment, on an empty database."""
    from tests.cli.support import free_port
    from tests.system.cluster import Cluster

    variables = {"ORCHWEB_LEASE_SECONDS": "4", "ORCHWEB_RUN_SCRIPTS": "1", "ORCHWEB_STOP_SECONDS": "50"}
    variables |= {"ORCHWEB_LOG_FORMAT": "json", "ORCHWEB_LOG_LEVEL": "info"}
    with Cluster(tmp_path_factory.mktemp("cluster"), **variables) as cluster:
        cluster.other_port = free_port()
        cluster.ready(cluster.web(), cluster.web(cluster.other_port))
        cluster.sign_in()
        yield cluster


@pytest.fixture
def hire(cluster):
    """Start a worker that lasts for this test."""
    hired = []

    def hire():
        hired.extend(cluster.ready(cluster.worker()))
        return hired[-1]

    yield hire
    for worker in hired:
        worker.kill()
        worker.wait()
