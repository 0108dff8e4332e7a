"""The validation of a tree of templates, on orchweb and on Heat."""

import statistics
from functools import partial
from itertools import product

from benchmarks import workloads
from benchmarks.client import Server, heading, orchweb, row, timed

_PATHS = ("/validate", "/validate?show_nested=true")
_WITH_YAQL = {"template": workloads.template({}, {"yaql": {"expression": "1 + 1"}})}


def _seconds(server: Server, path: str, workload: workloads.Workload) -> float:
    return timed(partial(server.call, "POST", path, workload.body))


def _on_new_server(path: str, workload: workloads.Workload, *, has_run_yaql: bool) -> float:
    """It has seen none of the files. A server's first yaql query starts a child process."""
    with orchweb() as server:
        if has_run_yaql:
            server.call("POST", "/validate", _WITH_YAQL)
        return _seconds(server, path, workload)


def report(workload: workloads.Workload, runs: int, heat: str | None) -> None:
    """The servers take turns, so that a machine whose speed drifts favours neither."""
    heading("Request", "orchweb has run yaql before", "orchweb", *(("Heat", "Ratio") if heat else ()))
    for path, has_run_yaql in product(_PATHS, (True, False)):
        pairs = [
            (
                _on_new_server(path, workload, has_run_yaql=has_run_yaql),
                _seconds(Server(heat), path, workload) if heat else 0,
            )
            for _ in range(runs)
        ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        beside = (f"{theirs:.3g} s", f"{theirs / ours:.3g}") if heat else ()
        row(path, "Yes" if has_run_yaql else "No", f"{ours:.3g} s", *beside)
