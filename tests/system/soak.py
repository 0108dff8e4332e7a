"""Creates, replaces and deletes many stacks while processes are killed at random. Run it by `make soak`.

After each of the three rounds no stack may be stuck or failed, and the local cloud's ledger must hold
exactly one object for each resource.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg

from tests import services
from tests.support import hot, resource
from tests.system.cluster import Cluster

EACH = {"network": 1, "subnet": 1, "port": 1, "server": 1, "volume": 1}
"""The objects of one stack. Its server makes the port."""
STUCK_SECONDS = 120
"""A round fails if no stack ends for this long."""
VICTIMS = ["worker"] * 9 + ["web", "broker", "database"]


def stack_of(zone):
    node = {
        "box": resource(
            "OS::Nova::Server",
            image="debian",
            flavor="m1.tiny",
            availability_zone=zone,
            networks=[{"subnet": {"get_param": "subnet"}}],
        ),
        "settle": resource("Delay", "box", min_wait=0.5),
        "disk": resource("OS::Cinder::Volume", size=1, availability_zone=zone) | {"depends_on": "settle"},
    }
    main = {
        "net": resource("OS::Neutron::Net"),
        "subnet": resource("OS::Neutron::Subnet", network={"get_resource": "net"}, cidr="10.9.0.0/24"),
        "node": resource("node.yaml", subnet={"get_resource": "subnet"}),
    }
    return {
        "template": hot(main),
        "files": {"node.yaml": hot(node, parameters={"subnet": {"type": "string"}})},
    }


class Killer(threading.Thread):
    """Deals from a shuffled pack, so that even a short soak kills one of everything."""

    def __init__(self, cluster, options):
        super().__init__(daemon=True)
        self.cluster, self.pause, self.chance = cluster, options.every, random.Random(options.seed)
        self.processes = {
            "web": [cluster.web()],
            "worker": [cluster.worker() for _ in range(options.workers)],
        }
        cluster.ready(*self.processes["web"], *self.processes["worker"])
        self.kills, self.enough = Counter(), threading.Event()

    def run(self):
        while True:
            for victim in self.chance.sample(VICTIMS, len(VICTIMS)):
                if self.enough.wait(self.pause * self.chance.uniform(0.5, 1.5)):
                    return
                while self._revive():  # One that is still starting would be in the middle of nothing.
                    time.sleep(0.2)
                self._kill(victim)
                self.kills[victim] += 1
                self._revive()

    def _kill(self, victim):
        if victim in self.processes:
            process = self.chance.choice(self.processes[victim])
            process.kill()
            process.wait()
        else:
            name = services.BROKER if victim == "broker" else "postgres"
            services.control("kill", name)
            services.control("start", name)

    def _revive(self):
        """As a supervisor would. A process also exits if it starts while the database is down.

        Return whether any is still starting.
        """
        for role, processes in self.processes.items():
            processes[:] = [one if one.poll() is None else getattr(self.cluster, role)() for one in processes]
        return not all(one.log.stat().st_size for some in self.processes.values() for one in some)


def wait_until_idle(cluster):
    fewest, since = None, time.monotonic()
    while fewest != 0:
        time.sleep(1)
        with suppress(psycopg.OperationalError):
            [(busy,)] = cluster.query("SELECT count(*) FROM stacks_run WHERE operation_id IS NOT NULL")
            if fewest is None or busy < fewest:
                fewest, since = busy, time.monotonic()
        if time.monotonic() - since > STUCK_SECONDS:
            return


def steadily(cluster, statement):
    while True:
        with suppress(psycopg.OperationalError):
            return cluster.query(statement)
        time.sleep(0.5)


def judge(cluster, action, stacks):
    """Count what is wrong."""
    roots = "SELECT action || '_' || status FROM stacks_stack WHERE parent_id IS NULL"
    states = Counter(state for (state,) in steadily(cluster, roots))
    known = {
        one
        for (one,) in steadily(
            cluster, "SELECT physical_id FROM stacks_resource WHERE kind ~ 'Nova|Neutron|Cinder'"
        )
    }
    ledger, census = cluster.ledger(), cluster.census()
    wanted = Counter({kind: count * stacks * (action != "DELETE") for kind, count in EACH.items()})
    stuck = sum(count for state, count in states.items() if state.endswith("IN_PROGRESS"))
    return {
        "stuck": stuck,
        "failed": stacks - stuck - states[f"{action}_COMPLETE"],
        "duplicated": sum(count - 1 for count in Counter(token for _, _, token in ledger if token).values()),
        "leaked": (census - wanted).total(),
        "missing": max((wanted - census).total(), len(known - {one for _, one, _ in ledger})),
    }


def soak(cluster, options):
    killer, names = Killer(cluster, options), [f"soak-{number}" for number in range(options.stacks)]
    cluster.sign_in()

    def ask(method, path, accepted, **body):
        answer = cluster.insist(method, path, json=body or None)
        assert answer.status_code in accepted, answer.text

    def path_of(name):
        found = cluster.insist("GET", f"/stacks/{name}", allow_redirects=False)
        return f"/stacks/{name}/{found.headers.get('Location', 'gone').rpartition('/')[2]}"

    # A request whose answer was lost is sent again, and then finds its work begun or done.
    rounds = {
        "CREATE": lambda name: ask("POST", "/stacks", (201, 409), stack_name=name, **stack_of("one")),
        "UPDATE": lambda name: ask("PUT", path_of(name), (202,), **stack_of("two")),
        "DELETE": lambda name: ask("DELETE", path_of(name), (204, 404)),
    }
    killer.start()
    try:
        for action, request in rounds.items():
            began = time.monotonic()
            with ThreadPoolExecutor(4) as clients:
                list(clients.map(request, names))
            wait_until_idle(cluster)
            faults, objects = judge(cluster, action, options.stacks), len(cluster.ledger())
            print(f"{action}: {time.monotonic() - began:.0f} s, {objects} objects, {faults}", flush=True)
            if any(faults.values()):
                print(
                    steadily(
                        cluster, "SELECT name, reason FROM stacks_stack WHERE status <> 'COMPLETE' LIMIT 9"
                    )
                )
                return False
    finally:
        killer.enough.set()
        killer.join()
    [(takeovers,)] = steadily(cluster, "SELECT sum(interruptions) FROM stacks_operation")
    print(f"Kills: {dict(killer.kills)}. Operations were taken over from a lost worker {takeovers} times.")
    return takeovers > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stacks", type=int, default=200)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--every", type=float, default=4, help="the mean of the seconds between kills")
    parser.add_argument("--seed", type=int, default=random.randrange(1_000_000))
    options = parser.parse_args()
    print(f"Soak on {services.BROKER}: {vars(options)}", flush=True)
    with (
        tempfile.TemporaryDirectory(prefix="orchweb-soak-") as folder,
        Cluster(Path(folder), ORCHWEB_LEASE_SECONDS="8") as cluster,
    ):
        passed = False
        try:
            passed = soak(cluster, options)
        finally:
            if not passed:
                print(cluster.logs()[-20_000:], file=sys.stderr)
    sys.exit(0 if passed else "The soak failed.")


if __name__ == "__main__":
    main()
