"""`make bench`. docs/performance.md has the figures, and says how to read them."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from benchmarks import cloud, compare, crowded, editing, growth, rehearsing, validation, waiting, workloads

PARTS = ("compare", "validate", "editing", "rehearse", "growth", "waiting", "idle", "crowded", "cloud")
_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--heat", envvar="HEAT_URL", metavar="URL", help="The endpoint of a Heat that needs no token.")
@click.option("--runs", type=click.IntRange(min=1), default=3, show_default=True)
@click.option("--heat-runs", type=click.IntRange(min=1), default=1, show_default=True)
@click.option(
    "-w", "--workload", "names", multiple=True, default=["flat100", "chain100", "nested5", "group100"]
)
@click.option("-t", "--template", type=_FILE, help="A root template to compare on too.")
@click.option("-e", "--environment", "environments", type=_FILE, multiple=True)
@click.option("--child", "children", multiple=True, help="A nested template to edit, by its path from -t.")
def main(
    parts: Sequence[str],
    heat: str | None,
    runs: int,
    heat_runs: int,
    names: Sequence[str],
    template: Path | None,
    environments: Sequence[Path],
    children: Sequence[str],
) -> None:
    """Time a new orchweb server. With no PARTS, run all but crowded (2 GiB on disk) and cloud."""
    parts = parts or [part for part in PARTS if part not in ("crowded", "cloud")]
    click.echo(f"On {os.cpu_count()} cores, at a load of {os.getloadavg()[0]:.1f}.")
    given = template and workloads.on_disk(template, environments)
    if "compare" in parts:
        try:
            generated = list(map(workloads.named, names))
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        compare.report(generated, given, runs, heat, heat_runs)
    if "validate" in parts:
        validation.report(given or workloads.group(100), runs, heat)
    if "editing" in parts:
        editing.report(template, environments, children, runs)
    if "rehearse" in parts:
        rehearsing.report(template, environments, runs)
    if "growth" in parts:
        growth.report(runs)
    if "waiting" in parts:
        waiting.slow_resources()
    if "idle" in parts:
        waiting.at_rest()
    if "crowded" in parts:
        crowded.report(runs)
    if "cloud" in parts:
        cloud.report(runs)


main()
