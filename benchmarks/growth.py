"""How time, memory and the database grow from 1,000 resources to 10,000."""

import sqlite3
import statistics
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks import workloads
from benchmarks.client import Server, heading, orchweb, row

SIZES = (1_000, 10_000)
MIB = 2**20
_SHAPES: dict[str, Callable[[int], workloads.Workload]] = {
    "Flat": workloads.flat,
    "Chained": workloads.chain,
    "Nested": lambda size: workloads.group(size // 10, each=9),
}


def _peak_bytes(server: Server) -> int:
    assert server.process
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def _database_bytes(server: Server) -> int:
    """SQLite keeps the pages that a delete frees, so this is the most that it has held."""
    assert server.data
    [file] = server.data.glob("*.sqlite3")
    with closing(sqlite3.connect(file)) as database:
        return int(
            database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()[0]
        )


def _costs(workload: workloads.Workload) -> dict[str, float]:
    with orchweb() as server:
        memory, disk = _peak_bytes(server), _database_bytes(server)
        seconds = server.life(workload, ("list", "update"))
        return {f"{step}, s": one for step, one in seconds.items()} | {
            "added memory, MiB": (_peak_bytes(server) - memory) / MIB,
            "added database, MiB": (_database_bytes(server) - disk) / MIB,
        }


def report(runs: int) -> None:
    """Each run has a new server, so that the peak of its memory is that stack's.

    The sizes take turns, so that a drift in the machine's speed touches both.
    """
    heading("Shape", "Cost", *(f"{size:,}" for size in SIZES), "Ratio")
    for name, shape in _SHAPES.items():
        samples = [[_costs(shape(size)) for size in SIZES] for _ in range(runs)]
        for cost in samples[0][0]:
            small, large = (statistics.median(run[at][cost] for run in samples) for at in (0, 1))
            row(name, cost, f"{small:.3g}", f"{large:.3g}", f"{large / small:.1f}")
