"""How soon a failed stack's page shows its cause, in a real browser, and what an unchanged poll costs.

    python -m benchmarks.pages [-t FILE [-e ENV]... [--fail ADDRESS]]

Each stack is rehearsed with one staged failure. The server is then started anew for each stack, so
"first" is an opening with no layout or graph remembered, by a browser with an empty cache.
"""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import click
import django
import psutil
from playwright.sync_api import Browser, sync_playwright

from tests.cli.support import ORCHWEB, Site, write
from tests.support import hot, resource
from tests.system.browser.support import CHROMIUM_FLAGS, find_chromium

IN_A_MEMBER = 9

# It answers with the time since navigation began, once a frame with the cause and its node has been painted.
_WAIT_FOR_CAUSE = """async () => {
  const visible = (selector) => {
    const box = document.querySelector(selector)?.getBoundingClientRect();
    return box && box.top >= 0 && box.bottom <= innerHeight && box.left >= 0 && box.right <= innerWidth;
  };
  const frame = () => new Promise(requestAnimationFrame);
  while (!(visible(".cause.error h3") && visible(".canvas[style] .node.style-cause"))) {
    if (performance.now() > 60000) throw new Error("The cause never came into view.");
    await frame();
  }
  await frame();
  return performance.now() / 1000;
}"""


@dataclass(frozen=True)
class Subject:
    name: str
    options: Sequence[str | Path]
    fail: str


def generated(folder: Path, size: int) -> Iterator[Subject]:
    def chains(count: int) -> str:
        needs = {f"r{number}": f"r{number - 1}" if number % 10 else None for number in range(count)}
        return hot({name: resource("None", depends_on=other) for name, other in needs.items()})

    members = size // (IN_A_MEMBER + 1)
    group = resource("ResourceGroup", count=members, resource_def={"type": "member.yaml"})
    files = {
        "flat.yaml": chains(size),
        "grouped.yaml": hot({"group": group}),
        "member.yaml": chains(IN_A_MEMBER),
    }
    write(folder, files)
    yield Subject(f"flat-{size}", ["-t", folder / "flat.yaml"], f"r{size * 2 // 3}")
    yield Subject(f"grouped-{size}", ["-t", folder / "grouped.yaml"], f"group.{members * 2 // 3}.r4")


def given(site: Site, template: Path, environments: Sequence[Path], fail: str | None) -> Subject:
    options = ["-t", template, *(word for one in environments for word in ("-e", one))]
    if fail is None:
        nodes = json.loads(site.call("graph", *options, "--format", "json").stdout)["nodes"]
        fail = max((one["address"] for one in nodes if not one["uncertain"]), key=lambda one: one.count("."))
    return Subject(template.stem, options, fail)


def build(site: Site, subject: Subject) -> str:
    """Return the path of its page. A stack that the data directory already has is used again."""
    if not site.api("GET", f"/stacks/{subject.name}").ok:
        click.echo(f"Rehearsing {subject.name}, to fail at {subject.fail}", err=True)
        line = [ORCHWEB, "deploy", subject.name, *subject.options, "--rehearse", "--fail", subject.fail]
        done = subprocess.run(line, env=site.environ, capture_output=True, text=True, check=False)
        if "staged-failure" not in done.stdout + done.stderr:
            raise click.ClickException(
                f"It did not fail as staged.\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
            )
    return f"/stacks/{site.api('GET', f'/stacks/{subject.name}').json()['stack']['id']}/"


def openings(browser: Browser, site: Site, path: str, runs: int) -> tuple[list[float], float]:
    """The seconds that each took, and the server's CPU seconds for the first."""
    with site.serving() as process, browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.request.get(site.link)
        page, server, seconds, spent = context.new_page(), psutil.Process(process.pid), [], []
        time.sleep(1)  # The worker is still starting.
        for _ in range(runs):
            before = sum(server.cpu_times()[:4])
            page.goto(site.url + path, wait_until="commit")
            seconds.append(page.evaluate(_WAIT_FOR_CAUSE))
            spent.append(sum(server.cpu_times()[:4]) - before)
            page.goto("about:blank")
    return seconds, spent[0]


def size_and_queries(path: str) -> tuple[int, int]:
    """The stack's resources, and every query of an unchanged poll, from the first middleware on."""
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from orchweb.stacks.models import Resource

    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get())
    etag = client.get(path)["ETag"]
    with CaptureQueriesContext(connection) as queries:
        if client.get(path, headers={"If-None-Match": etag, "X-Live": "1"}).status_code != 304:
            raise click.ClickException("The page changed between two polls.")
    return Resource.objects.filter(root_id=path.split("/")[2]).count(), len(queries)


_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command(help=__doc__)
@click.option("-t", "--template", type=_FILE, help="A root template to measure, beside the generated stacks.")
@click.option("-e", "--environment", "environments", type=_FILE, multiple=True)
@click.option("--fail", metavar="ADDRESS", help="Its resource to fail. By default, the deepest.")
@click.option("--resources", type=click.IntRange(min=20), default=10_000, show_default=True)
@click.option("--runs", type=click.IntRange(min=2), default=6, show_default=True)
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep the stacks here, for next time."
)
def main(
    template: Path | None,
    environments: Sequence[Path],
    fail: str | None,
    resources: int,
    runs: int,
    keep: Path | None,
) -> None:
    if (chromium := find_chromium()) is None:
        raise click.ClickException("This needs Chromium on PATH.")
    with ExitStack() as cleanup:
        folder = keep.resolve() if keep else Path(tempfile.mkdtemp())
        folder.mkdir(parents=True, exist_ok=True)
        if not keep:
            cleanup.callback(shutil.rmtree, folder)
        site = Site(folder)
        subjects = [given(site, template, environments, fail)] if template else []
        subjects += generated(folder / "templates", resources)
        with site.serving():
            paths = [build(site, subject) for subject in subjects]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
            timings = [openings(browser, site, path, runs) for path in paths]
        os.environ.update(ORCHWEB_DATA_DIR=str(site.data), DJANGO_SETTINGS_MODULE="orchweb.settings")
        django.setup()
        click.echo("| Stack | Resources | Depth | First | Its server CPU | Later (median) | Poll's queries |")
        click.echo("| --- " * 7 + "|")
        for subject, path, ((first, *later), cpu) in zip(subjects, paths, timings, strict=True):
            size, queries = size_and_queries(path)
            times = " | ".join(f"{one:.2f} s" for one in (first, cpu, statistics.median(later)))
            click.echo(f"| {subject.name} | {size:,} | {subject.fail.count('.') + 1} | {times} | {queries} |")


if __name__ == "__main__":
    main()
