"""How long a batch of stacks takes on PostgreSQL with Redis, with one worker and with two.

The batch is accepted while the workers are paused, so that the web process takes none of their time.
"""

import argparse
import os
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests import services
from tests.support import hot, resource
from tests.system.cluster import Cluster


def template(size: int) -> str:
    values = {
        f"v{number}": resource("Value", value={"list_join": ["-", ["a", str(number)]]})
        for number in range(size)
    }
    return str(hot(values))


def batch(workers: int, options: argparse.Namespace) -> list[float]:
    """The seconds of each repeat."""
    with tempfile.TemporaryDirectory(prefix="orchweb-bench-") as folder, Cluster(Path(folder)) as cluster:
        _, *crew = cluster.ready(cluster.web(), *(cluster.worker() for _ in range(workers)))
        cluster.sign_in()
        text, seconds = template(options.resources), []
        for repeat in range(options.repeats):
            for worker in crew:
                worker.send_signal(signal.SIGSTOP)
            for number in range(options.stacks):
                cluster.create(f"stack-{repeat}-{number}", text)
            began = time.time()
            for worker in crew:
                worker.send_signal(signal.SIGCONT)
            while cluster.query("SELECT 1 FROM stacks_run WHERE operation_id IS NOT NULL LIMIT 1"):
                time.sleep(0.5)
            [(ended, ok)] = cluster.query(
                "SELECT max(ended_at), bool_and(status = 'COMPLETE') FROM stacks_operation"
            )
            assert ok, cluster.logs()
            seconds.append(ended.timestamp() - began)
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stacks", type=int, default=100)
    parser.add_argument("--resources", type=int, default=100, help="in each stack")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not services.DATABASE_URL:
        script = Path(__file__).parents[1] / ".ci/services"
        os.execv(script, [script, "run", "redis", sys.executable, "-m", "benchmarks.workers", *sys.argv[1:]])
    print(f"{options.stacks} stacks of {options.resources} resources, on {os.cpu_count()} cores")
    medians = []
    for workers in (1, 2):
        medians.append(statistics.median(seconds := batch(workers, options)))
        each = ", ".join(f"{one:.2f}" for one in seconds)
        print(f"Workers: {workers}. Median {medians[-1]:.2f} s, of {each}", flush=True)
    print(f"Two workers are {medians[0] / medians[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
