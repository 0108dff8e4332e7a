"""What waiting costs: for a slow cloud, for signals, and for nothing at all."""

import time
from typing import Any

import psutil

from benchmarks import workloads
from benchmarks.client import Server, heading, orchweb, row, timed
from tests.openstack.stand_in import StandIn, serving
from tests.support import eventually

RESOURCES = 200
STACKS = 1_000
SAMPLE_SECONDS = 30


class SlowCloud(StandIn):
    """Each network is BUILD for a second."""

    request_queue_size = RESOURCES

    def add(self, plural: str, **fields: Any) -> dict[str, Any]:
        return super().add(plural, **fields, status="BUILD", ready_at=time.monotonic() + 1)

    def answer(self, method: str, path: str, query: Any, token: str, body: Any) -> Any:
        if method == "GET" and path.endswith("/networks"):  # It is asked for a token that none has yet.
            return 200, {"networks": []}, {}
        network = self.things["networks"].get(path.rpartition("/")[2])
        if network and network["ready_at"] <= time.monotonic():
            network["status"] = "ACTIVE"
        return super().answer(method, path, query, token, body)


def _chains(definition: workloads.Json, length: int) -> workloads.Workload:
    needs = {number: [f"r{number - 1}"] if number % length else [] for number in range(RESOURCES)}
    resources = {f"r{number}": definition | {"depends_on": others} for number, others in needs.items()}
    return workloads.workload("slow", workloads.template(resources))


def slow_resources() -> None:
    heading(f"{RESOURCES} resources of a second each", "Critical path", "Create", "Ratio")
    timer = {"type": "OS::Heat::TestResource", "properties": {"action_wait_secs": {"create": 1}}}
    with serving(SlowCloud()) as cloud, orchweb(ORCHWEB_CLOUD_HOSTS=cloud.host) as server:
        server.call("POST", "/clouds", {"clouds_yaml": cloud.clouds_yaml()})
        kinds = (
            ("Networks over HTTP", {"type": "OS::Neutron::Net"}, "far"),
            ("TestResource", timer, "local"),
        )
        for name, definition, where in kinds:
            for length in (10, 4, 1):
                chains = _chains(definition, length)
                seconds = timed(
                    lambda one=chains, at=where: server.wait(server.start(one, cloud=at), "CREATE")
                )
                row(
                    f"{name}, in chains of {length}",
                    f"{length} s",
                    f"{seconds:.2f} s",
                    f"{seconds / length:.2f}",
                )


def _at_rest(server: Server, state: str) -> None:
    assert server.process
    family: list[psutil.Process] = [server.process, *server.process.children(recursive=True)]
    before = sum(sum(one.cpu_times()[:2]) for one in family)
    time.sleep(SAMPLE_SECONDS)
    share = (sum(sum(one.cpu_times()[:2]) for one in family) - before) / SAMPLE_SECONDS
    memory = sum(one.memory_info().rss for one in family) / 2**20
    row(state, f"{share:.1%}", f"{memory:.0f} MiB", f"{server.life(workloads.flat(1))['create']:.3f} s")


def at_rest() -> None:
    heading("Server", "Of a core", "Memory", "A new stack's create")
    awaited = {"type": "OS::Heat::SoftwareDeployment", "properties": {"server": "elsewhere"}}
    waiter = workloads.workload("waiting", workloads.template({"deployment": awaited}))
    with orchweb() as server:
        _at_rest(server, "Idle")
        for _ in range(STACKS):
            server.start(waiter)
        eventually(lambda: len(server.call("GET", "/software_deployments")["software_deployments"]) == STACKS)
        time.sleep(2)  # The last tasks stay on for a second, in case of a signal.
        _at_rest(server, f"With {STACKS:,} stacks waiting for signals")
