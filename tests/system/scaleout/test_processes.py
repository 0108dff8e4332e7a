"""Promises 1 and 3, with real processes that are killed, paused and cut off."""

import json
import signal
from contextlib import contextmanager
from glob import glob
from pathlib import Path
from uuid import uuid4

import pytest

from tests import services
from tests.cli.support import MANAGE, browser
from tests.resources.infrastructure import server
from tests.resources.support import ref
from tests.support import PATIENCE, eventually, hot, resource


def chain(length):
    """Servers in a row, with pauses too short for the worker to let go of the stack."""
    resources = {}
    for step in range(length):
        resources[f"box{step}"] = server() | ({"depends_on": f"pause{step - 1}"} if step else {})
        resources[f"pause{step}"] = resource("Delay", f"box{step}", min_wait=0.3)
    return hot(resources)


def scripted(text):
    config = resource("SoftwareConfig", group="script", config=f"#!/bin/sh\n{text}\n")
    run = resource("SoftwareDeployment", config=ref("config"), server=ref("box"))
    return hot({"box": server(user_data_format="SOFTWARE_CONFIG"), "config": config, "run": run})


def create(cluster, template):
    return cluster.create(f"stack-{uuid4().hex[:8]}", template)


def interruptions(cluster, path):
    return cluster.query("SELECT interruptions FROM stacks_operation WHERE stack_id = %s", path[-36:])[0][0]


@contextmanager
def midway(cluster):
    """The block runs in the middle of a create, which must then end with one object for each server."""
    path = create(cluster, chain(8))
    eventually(
        lambda: cluster.query(
            "SELECT 1 FROM stacks_resource WHERE name = 'pause1' AND status = 'IN_PROGRESS'"
        )
    )
    yield path
    assert cluster.ended(path)["stack_status"] == "CREATE_COMPLETE"
    assert cluster.census()["server"] == 8
    cluster.insist("DELETE", path)
    assert (cluster.ended(path)["stack_status"], cluster.census()["server"]) == ("DELETE_COMPLETE", 0)


def test_work_that_is_accepted_with_no_worker_waits_for_one(cluster, hire):
    body = {"stack_name": "early", "template": hot({"one": resource("None")})}
    answer = cluster.call("POST", "/stacks", json=body, headers={"X-Request-ID": "chosen-by-the-proxy"})
    stack_id, worker = answer.json()["stack"]["id"], hire()
    assert cluster.ended(f"/stacks/early/{stack_id}")["stack_status"] == "CREATE_COMPLETE"
    assert browser().get(f"http://127.0.0.1:{cluster.other_port}/readyz").json()["worker"]
    lines = [json.loads(line) for line in cluster.logs().splitlines() if stack_id in line]
    assert any(line.get("request_id") == "chosen-by-the-proxy" for line in lines)
    assert f'CREATE_COMPLETE.", "stack_id": "{stack_id}"' in worker.log.read_text()


def test_another_worker_goes_on_from_one_that_is_killed(cluster, hire):
    first = hire()
    with midway(cluster) as path:
        first.kill()
        hire()
    assert interruptions(cluster, path) == 1


def test_sigterm_hands_a_run_over_with_no_lease_to_wait_out(cluster, hire):
    first = hire()
    with midway(cluster) as path:
        first.terminate()
        assert first.wait(PATIENCE) == 0
        assert cluster.query("SELECT lease FROM stacks_run WHERE operation_id IS NOT NULL") == [(None,)]
        hire()
    assert interruptions(cluster, path) == 0


def test_a_paused_worker_that_wakes_after_its_lease_changes_nothing(cluster, hire):
    sleeper = hire()
    with midway(cluster) as path:
        # A pause inside the simulated cloud would stop that cloud for everyone.
        with cluster.holding_ledger():
            sleeper.send_signal(signal.SIGSTOP)
        hire()
        cluster.ended(path)
        before = cluster.call("GET", f"{path}/events").json(), cluster.ledger()
        sleeper.send_signal(signal.SIGCONT)
        eventually(lambda: '"WARNING"' in sleeper.log.read_text())
        assert (cluster.call("GET", f"{path}/events").json(), cluster.ledger()) == before


def test_a_process_that_is_paused_in_a_transaction_holds_a_stack_up_only_for_a_while(cluster, hire):
    path = create(cluster, hot({"one": resource("None")}))
    script = f"""
import signal
from django.db import transaction
from orchweb.stacks.models import Run
with transaction.atomic():
    Run.objects.select_for_update().get(pk="{path[-36:]}")
    print("locked", flush=True)
    signal.pause()
"""
    with cluster.site.started(*MANAGE, "shell", "--no-imports", "-c", script):
        eventually(lambda: "locked" in cluster.site.log.read_text())
        hire()
        assert cluster.ended(path)["stack_status"] == "CREATE_COMPLETE"


def test_work_resumes_after_the_database_crashes(cluster, hire):
    hire()
    with midway(cluster):
        services.control("kill", "postgres")
        try:
            probes = [browser().get(f"{cluster.url}/{name}").status_code for name in ("livez", "readyz")]
            refusal = cluster.call("GET", "/stacks")
        finally:
            services.control("start", "postgres")
        assert (probes, refusal.status_code) == ([200, 503], 503)


def test_work_that_is_accepted_while_the_broker_is_down_is_done_when_it_is_back(cluster, hire):
    hire()
    services.control("kill", services.BROKER)
    try:
        path = create(cluster, hot({"one": resource("None")}))
    finally:
        services.control("start", services.BROKER)
    assert cluster.ended(path)["stack_status"] == "CREATE_COMPLETE"


@pytest.mark.parametrize(("ending", "state"), [(signal.SIGKILL, "FAILED"), (signal.SIGTERM, "COMPLETE")])
def test_a_script_is_never_run_twice(cluster, hire, ending, state):
    first, disks = hire(), cluster.site.data / "local-cloud/disks"
    path = create(cluster, scripted("echo once >> /root/runs; sleep 2"))
    [runs] = eventually(lambda: glob(f"{disks}/**/runs", recursive=True))  # noqa: PTH207 (pathlib stumbles on a folder that goes)
    first.send_signal(ending)
    first.wait(PATIENCE)
    hire()
    stack = cluster.ended(path)
    assert (stack["stack_status"], Path(runs).read_text()) == (f"CREATE_{state}", "once\n")
    assert ("outcome is unknown" in stack["stack_status_reason"]) == (state == "FAILED")
    cluster.call("DELETE", path)
    cluster.ended(path)


def test_workers_on_a_broker_run_a_scheduled_check(cluster, hire):
    hire(), hire()
    stack = cluster.ended(create(cluster, hot({"apart": resource("OS::Nova::ServerGroup")})))
    with cluster.holding_ledger() as ledger:
        ledger.execute("DELETE FROM objects WHERE kind = 'server group'")
        ledger.commit()
    cluster.call("PUT", "/check_schedule", json={"minutes": 60}).raise_for_status()
    try:
        eventually(lambda: cluster.stack(f"/stacks/{stack['stack_name']}/{stack['id']}")["drifted"])
    finally:
        cluster.call("DELETE", "/check_schedule").raise_for_status()
