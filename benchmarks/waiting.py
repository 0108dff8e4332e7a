"""What waiting costs: for a slow cloud, for signals, and for nothing at all."""

import time

import psutil

from benchmarks import workloads
from benchmarks.client import Server, heading, orchweb, row, timed
from tests.cloud.openstack.stand_in import StandIn, serving
from tests.support import eventually

RESOURCES = 200
STACKS = 1_000
SAMPLE_SECONDS = 30
NETWORK = {"type": "OS::Neutron::Net"}
SERVER = {"type": "OS::Nova::Server", "properties": {"flavor": "m1.tiny", "image": "debian"}}
TIMER = {"type": "OS::Heat::TestResource", "properties": {"action_wait_secs": {"create": 1}}}


def _chains(definition: workloads.Json, length: int, count: int = RESOURCES) -> workloads.Workload:
    needs = {number: [f"r{number - 1}"] if number % length else [] for number in range(count)}
    resources = {f"r{number}": definition | {"depends_on": others} for number, others in needs.items()}
    return workloads.workload("slow", workloads.template(resources))


def _create(server: Server, workload: workloads.Workload, cloud: str) -> float:
    return timed(lambda: server.wait(server.start(workload, cloud=cloud), "CREATE"))


def _in_chains(server: Server, name: str, definition: workloads.Json, cloud: str, each: float = 1) -> None:
    for length in (10, 4, 1):
        seconds = _create(server, _chains(definition, length), cloud)
        path = length * each
        row(f"{name}, in chains of {length}", f"{path:g} s", f"{seconds:.2f} s", f"{seconds / path:.2f}")


def slow_resources() -> None:
    """The networks are on a stand-in for Neutron, over HTTP. The server has signed in to it before."""
    with serving(StandIn()) as cloud, orchweb(ORCHWEB_CLOUD_HOSTS=cloud.host) as server:
        server.call("POST", "/clouds", {"clouds_yaml": cloud.clouds_yaml()})
        _create(server, _chains(NETWORK, 1, count=1), "far")

        heading(f"{RESOURCES} resources of a second each", "Critical path", "Create", "Ratio")
        _in_chains(server, "TestResource", TIMER, "local")
        cloud.build_seconds = 1
        _in_chains(server, "Networks that are BUILD for a second", NETWORK, "far")
        cloud.build_seconds = 1.1  # The first poll comes after a second, and so misses these.
        _in_chains(server, "Networks that are BUILD for 1.1 s", NETWORK, "far", cloud.build_seconds)
        cloud.build_seconds, cloud.answer_seconds = 0, 1
        _in_chains(server, "Networks whose create is answered after a second", NETWORK, "far")

        heading(f"{RESOURCES} resources on the local cloud, which builds at once", "Create")
        for name, definition in (("Networks", NETWORK), ("Servers", SERVER)):
            row(name, f"{_create(server, _chains(definition, 1), 'local'):.2f} s")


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
