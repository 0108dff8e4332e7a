"""The same stack by Heat and by orchweb, on the real services of `.ci/peers/openstack up heat`."""

import os
import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from benchmarks.client import Server, heading, orchweb, row, timed
from benchmarks.workloads import hosts
from tests.cloud.openstack.support import HOSTS
from tests.system.judge.tenants import User

Cost = tuple[float, int, int]
"""Seconds, the engine's requests, and those that the services sent each other meanwhile."""
_STEPS = {"create": "Create", "update": "Unchanged update", "delete": "Delete"}


def _cost(log: Path, action: Callable[[], object]) -> Cost:
    with log.open() as lines:
        lines.seek(0, os.SEEK_END)
        seconds = timed(action)
        senders = [sender for sender, service, *_ in map(str.split, lines) if not service.startswith("heat.")]
    return seconds, senders.count("client"), senders.count("service")


def report(runs: int) -> None:
    if not (clouds_yaml := os.environ.get("TEST_CLOUDS_YAML")):
        raise click.UsageError("Set TEST_CLOUDS_YAML to the clouds.yaml of `.ci/peers/openstack up heat`.")
    log, demo = Path(clouds_yaml).parents[1] / "log/requests.log", User("demo")
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)

    def note_life(engine: str, server: Server, **fields: object) -> None:
        for step, cost in server.life(hosts(10), ("update",), partial(_cost, log), **fields).items():
            costs[_STEPS[step], engine].append(cost)

    for _ in range(runs):
        with orchweb(**HOSTS) as ours:  # It ends before Heat's turn, or it would watch Heat's stack.
            ours.call("POST", "/clouds", {"name": "demo", "clouds_yaml": demo.clouds_yaml})
            note_life("orchweb", ours, cloud="demo")
        note_life("Heat", Server(demo.heat.url, demo.heat.token))
    heading("Operation", "Engine", "Time", "Its requests", "Requests between services")
    for key, found in sorted(costs.items()):
        seconds, own, between = map(statistics.median_low, zip(*found, strict=True))
        row(*key, f"{seconds:.3g} s", own, between)
