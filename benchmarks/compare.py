"""The same stacks on orchweb and on Heat."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from benchmarks.client import Server, heading, orchweb, row
from benchmarks.workloads import Workload, flat

Times = dict[tuple[str, str], float]
Serving = Callable[[], AbstractContextManager[Server]]
_STEPS = {"flat": ("update",), "group": ("show", "list", "update")}


def _generated(serving: Serving, workloads: Sequence[Workload], runs: int) -> Iterator[Times]:
    with serving() as server:
        for workload in [*workloads] * runs:
            seconds = server.life(workload, _STEPS.get(workload.name.rstrip("0123456789"), ()))
            yield {(workload.name, step): one for step, one in seconds.items()}


def _given(serving: Serving, workload: Workload, runs: int) -> Iterator[Times]:
    """Each of orchweb's times is taken on a new server, which has seen none of the files."""
    for _ in range(runs):
        with serving() as server:
            yield {(workload.name, step): one for step, one in server.life(workload).items()}


def _medians(serving: Serving, generated: Sequence[Workload], given: Workload | None, runs: int) -> Times:
    found = defaultdict(list)
    for times in (*_generated(serving, generated, runs), *(_given(serving, given, runs) if given else ())):
        for key, seconds in times.items():
            found[key].append(seconds)
    return {key: statistics.median(seconds) for key, seconds in found.items()}


def report(
    generated: Sequence[Workload], given: Workload | None, runs: int, heat: str | None, heat_runs: int
) -> None:
    ours, theirs = _medians(orchweb, generated, given, runs), {}
    if heat:
        Server(heat).life(flat(1))
        theirs = _medians(partial(nullcontext, Server(heat)), generated, given, heat_runs)
    heading("Workload", "Operation", "orchweb", *(("Heat", "Ratio") if theirs else ()))
    for key, seconds in ours.items():
        beside = (f"{theirs[key]:.3g} s", f"{theirs[key] / seconds:.3g}") if theirs else ()
        row(*key, f"{seconds:.3g} s", *beside)
