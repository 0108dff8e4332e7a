"""Promise 4: no stack starves the others, and a full disk fails cleanly."""

import resource as limits
import threading

import pytest
from django.utils import timezone

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.guest import Guest
from orchweb.cloud.local.hook import Outcome
from orchweb.resources.heat.value import Value
from orchweb.stacks.models import Run
from tests.cli.support import Site, browser
from tests.resources.infrastructure import server, volume
from tests.resources.support import ref
from tests.support import PATIENCE, eventually, hot, resource


@pytest.fixture
def gate():
    gate = threading.Event()
    yield gate
    gate.set()


def test_a_stack_that_never_stops_computing_holds_up_no_other(stacks, monkeypatch, gate):
    def spin(kind, resource, context):
        begun.set()
        while not gate.is_set():
            sum(range(1000))

    begun = threading.Event()
    monkeypatch.setattr(Value, "create", spin)
    huge = stacks.start(hot({"endless": resource("Value", value=1)}))
    assert begun.wait(PATIENCE)
    assert stacks.create(hot({"one": resource("None")})).state == "CREATE_COMPLETE"
    gate.set()
    assert stacks.wait(huge).state == "CREATE_COMPLETE"


def test_a_stack_whose_cloud_calls_all_hang_holds_up_no_other(stacks, monkeypatch, gate):
    create, hanging = LocalCloud.create, []

    def hang(cloud, kind, fields, token):
        if fields["size"] == 2:
            hanging.append(token)
            gate.wait()
        return create(cloud, kind, fields, token)

    monkeypatch.setattr(LocalCloud, "create", hang)
    slow = stacks.start(hot({f"disk{number}": volume(size=2) for number in range(20)}))
    eventually(lambda: len(hanging) == 20)
    assert stacks.create(hot({"disk": volume()})).state == "CREATE_COMPLETE"
    gate.set()
    assert stacks.wait(slow).state == "CREATE_COMPLETE"


def test_one_stacks_endless_scripts_leave_room_for_anothers(stacks, settings, monkeypatch, gate):
    def run(guest, job, deliver):
        if job.script == "endless":
            running.append(job.id)
            gate.wait()
        deliver(Outcome.refused("It had its turn."))

    def scripted(text, servers):
        resources = {"config": resource("SoftwareConfig", group="script", config=text)}
        for box in map("box{}".format, range(servers)):
            resources[box] = server(user_data_format="SOFTWARE_CONFIG")
            resources[f"on-{box}"] = resource("SoftwareDeployment", config=ref("config"), server=ref(box))
        return hot(resources)

    settings.WORKER_THREADS, running = 4, []
    monkeypatch.setattr(Guest, "run", run)
    greedy = stacks.start(scripted("endless", 4))
    eventually(lambda: len(running) >= 2 and greedy.deployments.count() == 4)
    assert "It had its turn." in stacks.create(scripted("quick", 1)).reason
    assert len(running) == 2
    gate.set()
    stacks.wait(greedy)


def test_more_stacks_can_wait_than_there_are_threads(stacks, settings):
    waiting = hot({"waiter": resource("SoftwareDeployment", server="elsewhere")})
    several = [stacks.start(waiting) for _ in range(settings.WORKER_THREADS + 4)]
    resting = Run.objects.filter(stack__in=several, lease=None, wake_at__gt=timezone.now())
    eventually(lambda: resting.filter(stack__all_resources__status="IN_PROGRESS").count() == len(several))
    assert stacks.create(hot({"one": resource("None")})).state == "CREATE_COMPLETE"


def test_a_full_disk_refuses_new_work_and_loses_none_that_was_accepted(tmp_path):
    """The kernel refuses this server's writes, as it would on a full disk."""
    site = Site(tmp_path, embedded=True, ORCHWEB_LEASE_SECONDS="2")
    template = hot({"pause": resource("Delay", min_wait=1), "disk": volume() | {"depends_on": "pause"}})

    def create(name):
        return site.api("POST", "/stacks", json={"stack_name": name, "template": template})

    def states():
        return {one["stack_name"]: one["stack_status"] for one in site.api("GET", "/stacks").json()["stacks"]}

    with site.serving() as server:
        assert create("accepted").status_code == 201
        _, hard = limits.prlimit(server.pid, limits.RLIMIT_FSIZE, (4096, limits.RLIM_INFINITY))
        refusal = create("refused")
        assert (refusal.status_code, "disk is full" in refusal.text) == (503, True)
        eventually(
            lambda: "will be tried again" in site.log.read_text() or "out of service" in site.log.read_text()
        )
        assert (list(states()), browser().get(f"{site.url}/livez").status_code) == (["accepted"], 200)
        limits.prlimit(server.pid, limits.RLIMIT_FSIZE, (hard, hard))
        eventually(lambda: states() == {"accepted": "CREATE_COMPLETE"})
        assert create("refused").status_code == 201
    assert "Traceback" not in site.log.read_text()
