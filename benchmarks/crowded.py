"""What is slow once the database holds a million resources.

Creating them would take a quarter of an hour, so one stack is created and its rows are copied.
"""

import sqlite3
import statistics
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import requests

from benchmarks import workloads
from benchmarks.client import Server, heading, row, serving, timed
from tests.cli.support import Site, browser

COPIES = 10_000
STACK = workloads.group(10, each=9)
_TABLES = ("stack", "resource", "event", "output", "run", "operation")


def _in_copy(table: str, column: str, kind: str) -> str:
    """The SQL for a column's value in copy number `n`."""
    if kind == "char(32)":  # a UUID
        return f"""iif("{column}" IS NULL, NULL, printf('%06x', n) || substr("{column}", 1, 26))"""
    if column in ("operation_id", "acted_in") or (table, column) == ("operation", "id"):
        return f'"{column}" + n'
    if column == "id":
        return "NULL"
    return "name || '-' || n" if (table, column) == ("stack", "name") else f'"{column}"'


def _copy_the_stack(file: Path) -> None:
    numbers = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA cache_size = -1000000")
        for table in _TABLES:
            columns = database.execute("SELECT name, type FROM pragma_table_info(?)", [f"stacks_{table}"])
            values = ", ".join(_in_copy(table, *column) for column in columns)
            database.execute(f"CREATE TEMP TABLE one_{table} AS SELECT * FROM stacks_{table}")
            copies = f"{numbers} SELECT {values} FROM numbers CROSS JOIN one_{table}"
            with database:
                database.execute(f"INSERT INTO stacks_{table} {copies}", [COPIES])


def _requests(site: Site, server: Server, stack: str) -> dict[str, Callable[[], object]]:
    session = browser()
    session.get(site.link)

    def page(path: str) -> None:
        if (answer := session.get(site.url + path, allow_redirects=False)).status_code != 200:
            raise requests.HTTPError(f"{path} gave {answer.status_code}.")

    return {
        "Create another such stack": lambda: server.wait(server.start(STACK), "CREATE"),
        "List its nested resources": partial(server.call, "GET", f"{stack}/resources?nested_depth=5"),
        "Its page": partial(page, f"/stacks/{stack.rpartition('/')[2]}/"),
        "The first 20 stacks, by the API": partial(server.call, "GET", "/stacks?limit=20"),
        "All stacks, by the API": partial(server.call, "GET", "/stacks"),
        "The dashboard's list": partial(page, "/"),
        "The admin console's resources": partial(page, "/admin/stacks/resource/"),
        "The admin console's events": partial(page, "/admin/stacks/event/"),
    }


def _medians(site: Site, stack: str, runs: int) -> dict[str, float]:
    with serving(site) as server:
        return {
            name: statistics.median(timed(request) for _ in range(runs))
            for name, request in _requests(site, server, stack).items()
        }


def report(runs: int) -> None:
    seconds = []
    for is_crowded in (False, True):
        with tempfile.TemporaryDirectory(prefix="orchweb-bench-") as folder:
            site = Site(Path(folder), embedded=True)
            with serving(site) as server:
                server.wait(stack := server.start(STACK), "CREATE")
            [file] = site.data.glob("*.sqlite3")
            if is_crowded:
                _copy_the_stack(file)
            seconds.append(_medians(site, stack, runs))
            size = file.stat().st_size
    heading("Request", "One stack of 101 resources", f"{COPIES:,} more, in {size / 2**30:.1f} GiB")
    for name in seconds[0]:
        row(name, *(f"{one[name]:.2g} s" for one in seconds))
