"""The same stacks on orchweb and on Heat."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from benchmarks.client import Server, heading, row, timed
from benchmarks.workloads import Workload

Times = dict[tuple[str, str], float]
_STEPS = {"flat": ("update",), "group": ("show", "list", "update")}


def measure(server: Server, generated: Sequence[Workload], given: Workload | None, runs: int) -> Times:
    """Medians. A `given` tree is timed once, since only once are its files new to the server."""
    found = defaultdict(list)
    for workload in [*generated] * runs:
        for step, seconds in server.life(
            workload, _STEPS.get(workload.name.rstrip("0123456789"), ())
        ).items():
            found[workload.name, step].append(seconds)
    times = {key: statistics.median(seconds) for key, seconds in found.items()}
    if given:
        for step, query in (("validate", ""), ("validate, show_nested", "?show_nested=true")):
            times[given.name, step] = timed(
                lambda path=f"/validate{query}": server.call("POST", path, given.body)
            )
        times |= {(given.name, step): seconds for step, seconds in server.life(given).items()}
    return times


def report(ours: Times, theirs: Times) -> None:
    heading("Workload", "Operation", "orchweb", *(("Heat", "Ratio") if theirs else ()))
    for key, seconds in ours.items():
        beside = (f"{theirs[key]:.3g} s", f"{theirs[key] / seconds:.3g}") if theirs else ()
        row(*key, f"{seconds:.3g} s", *beside)
