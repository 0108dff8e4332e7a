"""The command that runs a repository's test files."""

import sys
from pathlib import Path

import click

from orchweb.cli.options import format_option


@click.command("test")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Also write the results as JUnit XML.",
)
@format_option("github", "junit")
def run_tests(paths: tuple[Path, ...], junit: Path | None, form: str) -> None:
    """Run each *.test.yaml at or below the paths, by default this folder.

    Each file rehearses one stack. It needs no server, and leaves nothing behind.
    """
    from contextlib import closing

    from orchweb.authoring.project import LocalProject
    from orchweb.authoring.testing.discovery import results_of
    from orchweb.cli.errors import cleaning_up
    from orchweb.cli.formats import test_results
    from orchweb.cli.sources import Sources

    project, results = LocalProject(Path.cwd(), Sources()), []
    with cleaning_up(), closing(results_of(paths or [Path()], project)) as running:
        for result in running:
            test_results.print_progress(result, form)
            results.append(result)
    test_results.print_results(results, form)
    if junit:
        test_results.write_junit(junit, results)
    sys.exit(not test_results.have_passed(results))
