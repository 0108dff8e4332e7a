"""Each job runs once, whatever happens around it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.guest import Guest, stop_scripts
from orchweb.cloud.local.hook import Job, Outcome
from orchweb.cloud.local.policy import ScriptPolicy
from tests import CHECKOUT
from tests.cloud import kinds
from tests.cloud.support import Server, Sleeper
from tests.support import PATIENCE, eventually


def test_a_guest_owns_only_its_projects_servers(cloud: LocalCloud, server: Server) -> None:
    stranger = Server(LocalCloud(cloud.directory, "beta"))
    guest = Guest(cloud, ScriptPolicy())
    assert [guest.owns(server_id) for server_id in (server.id, stranger.id, "../x")] == [True, False, False]


def test_a_deleted_server_runs_nothing(server: Server) -> None:
    server.cloud.delete(kinds.SERVER, server.id)
    assert "deleted" in str(server.run("true").refusal)
    assert not server.disk.exists()


@pytest.mark.usefixtures("sandbox")
class TestInASandbox:
    def test_repeated_calls_run_and_deliver_once(
        self, server: Server, background: ThreadPoolExecutor
    ) -> None:
        job = server.job("echo ran >> log")
        delivered = [*background.map(server.deliveries, [job] * 6), server.deliveries(job)]
        assert sum(map(len, delivered)) == 1
        assert server.stdout("cat log") == "ran\n"
        assert list((server.cloud.directory / "locks").iterdir()) == []

    def test_a_call_for_a_running_job_returns_without_waiting(
        self, server: Server, sleeper: Sleeper, background: ThreadPoolExecutor
    ) -> None:
        job = server.job(str(sleeper))
        background.submit(server.deliveries, job)
        eventually(sleeper.processes)
        assert server.deliveries(job) == []
        assert sleeper.processes()

    def test_a_server_runs_one_script_at_a_time(self, server: Server, background: ThreadPoolExecutor) -> None:
        list(background.map(server.stdout, ["echo in >> log; sleep 0.1; echo out >> log"] * 3))
        assert server.stdout("cat log").split() == ["in", "out"] * 3

    def test_a_lost_delivery_becomes_a_refusal(self, server: Server) -> None:
        def fail(outcome: Outcome) -> None:
            raise ConnectionError

        job = server.job("echo ran >> log")
        with pytest.raises(ConnectionError):
            Guest(server.cloud, ScriptPolicy()).run(job, fail)
        (outcome,) = server.deliveries(job)
        assert "unknown, and it was not run again" in str(outcome.refusal)
        assert server.deliveries(job) == []
        assert server.stdout("cat log") == "ran\n"

    def test_a_script_dies_with_its_process_and_is_not_run_again(
        self, server: Server, sleeper: Sleeper
    ) -> None:
        program = f"""
from tests.cloud.support import *
job = Job("job", {server.id!r}, "setsid {sleeper}", {{}}, [])
Guest(LocalCloud(Path({str(server.cloud.directory)!r}), "alpha"), ScriptPolicy()).run(job, print)
"""
        job = Job("job", server.id, "true", {}, [])
        with subprocess.Popen([sys.executable, "-c", program], cwd=CHECKOUT) as worker:
            try:
                eventually(sleeper.processes)
                assert server.deliveries(job) == []
            finally:
                worker.kill()
        eventually(lambda: not sleeper.processes())
        (outcome,) = server.deliveries(job)
        assert "not run again" in str(outcome.refusal)
        assert not server.cloud.disk(server.id).job_dir.exists()

    def test_deleting_a_server_kills_its_script(
        self, server: Server, sleeper: Sleeper, background: ThreadPoolExecutor
    ) -> None:
        running = background.submit(server.run, str(sleeper))
        eventually(sleeper.processes)
        LocalCloud(server.cloud.directory, "alpha").delete(kinds.SERVER, server.id)
        assert sleeper.processes() == []
        assert not server.disk.exists()
        assert running.result(PATIENCE) == Outcome.refused(
            "The server was deleted while the script was running."
        )

    def test_a_delivery_may_delete_the_server(self, server: Server) -> None:
        guest = Guest(server.cloud, ScriptPolicy())
        guest.run(server.job("true"), lambda _: server.cloud.delete(kinds.SERVER, server.id))
        assert not server.disk.exists()

    def test_shutting_down_kills_running_scripts_and_leaves_waiting_ones_for_later(
        self, server: Server, sleeper: Sleeper, background: ThreadPoolExecutor
    ) -> None:
        running = background.submit(server.run, str(sleeper))
        eventually(sleeper.processes)
        later = server.job("echo later")
        waiting = background.submit(server.deliveries, later)
        eventually(lambda: len(list(server.cloud.directory.glob("locks/job-*"))) == 2)
        stop_scripts()
        assert "shut down" in str(running.result(PATIENCE).refusal)
        assert sleeper.processes() == waiting.result(PATIENCE) == []
        assert server.deliveries(later)[0].signal["deploy_stdout"] == "later\n"
