"""Times operations through Heat's API, as a client that polls sees them."""

import json
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import click
import psutil

from benchmarks.workloads import Json, Workload, flat
from tests.cli.support import Site

Measured = TypeVar("Measured")
LONGEST_SECONDS = 3_600
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def timed(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


@dataclass(frozen=True)
class Server:
    endpoint: str
    token: str = "unused"
    process: psutil.Process | None = None
    data: Path | None = None

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json",
            "X-Auth-Token": self.token,
        }
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(self.endpoint + path, data, headers, method=method)
        try:
            with _DIRECT.open(request, timeout=LONGEST_SECONDS) as answer:
                return json.load(answer) if method in ("GET", "POST") else {}
        except urllib.error.HTTPError as error:
            raise click.ClickException(f"{method} {request.full_url}: {error.read(2_000)!r}") from None

    def start(self, workload: Workload, **fields: object) -> str:
        """Return the new stack's path."""
        name = f"{workload.name}-{uuid4().hex[:8]}"
        made = self.call("POST", "/stacks", {"stack_name": name, **workload.body, **fields})
        return f"/stacks/{name}/{made['stack']['id']}"

    def wait(self, path: str, action: str) -> None:
        """Polls come every 10 ms, or every fiftieth of the time so far if that is longer."""
        began = time.monotonic()
        while (stack := self.call("GET", f"{path}?resolve_outputs=false")["stack"])[
            "stack_status"
        ] != f"{action}_COMPLETE":
            if stack["stack_status"].endswith("FAILED") or time.monotonic() - began > LONGEST_SECONDS:
                raise click.ClickException(
                    f"{path} is {stack['stack_status']}: {stack['stack_status_reason']}"
                )
            time.sleep(max(0.01, (time.monotonic() - began) / 50))

    def life(
        self,
        workload: Workload,
        steps: tuple[str, ...] = (),
        measure: Callable[[Callable[[], object]], Measured] = timed,
        **fields: object,
    ) -> dict[str, Measured]:
        """The measure of its create, of its delete, and between them of any of show, list and update."""
        path, shown = "", {}

        def create() -> None:
            nonlocal path
            self.wait(path := self.start(workload, **fields), "CREATE")

        measured = {"create": measure(create)}
        first_show = measure(lambda: shown.update(self.call("GET", path)["stack"]))
        if "show" in steps:  # Heat resolves the outputs for the first show, and keeps them.
            measured["first show"] = first_show
        if {one["output_key"]: one["output_value"] for one in shown["outputs"]}.get("out") != workload.output:
            raise click.ClickException(f"{self.endpoint} gave {workload.name} the wrong output.")
        actions: dict[str, Callable[[], object]] = {
            "show": lambda: self.call("GET", path),
            "list": lambda: self.call("GET", f"{path}/resources?nested_depth=5"),
            "update": lambda: (self.call("PUT", path, workload.body), self.wait(path, "UPDATE")),
            "delete": lambda: (self.call("DELETE", path), self.wait(path, "DELETE")),
        }
        return measured | {step: measure(actions[step]) for step in (*steps, "delete")}


@contextmanager
def serving(site: Site) -> Iterator[Server]:
    with site.serving() as process:
        exports = site.exports()
        yield Server(exports["OS_ENDPOINT"], exports["OS_TOKEN"], psutil.Process(process.pid), site.data)


@contextmanager
def orchweb(**variables: str) -> Iterator[Server]:
    """A new `orchweb serve` with its default settings, which has seen one stack of one resource."""
    with (
        tempfile.TemporaryDirectory(prefix="orchweb-bench-") as folder,
        serving(Site(Path(folder), embedded=True, **variables)) as server,
    ):
        server.life(flat(1), ("show", "list", "update"))
        yield server


def row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def heading(*names: str) -> None:
    click.echo()
    row(*names)
    row(*["---"] * len(names))
