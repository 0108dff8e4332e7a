"""Commands about stacks in someone else's Heat. Neither needs an orchweb server."""

import sys
from pathlib import Path

import click

from orchweb.cli.errors import reading_settings
from orchweb.cli.options import environment_option, format_option, html_option, parameter_option


@click.command("inspect")
@click.argument("stack")
@click.option(
    "--os-cloud", metavar="NAME", envvar="OS_CLOUD", help="A cloud in clouds.yaml. Else OS_* is used."
)
@click.option("-t", "--template", metavar="FILE", help="The root template in your checkout, for real lines.")
@environment_option
@click.option("--save", is_flag=True, help="Store a read-only copy on the orchweb server.")
@click.option("--follow", is_flag=True, help="If the stack is in progress, show its events until it ends.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=30,
    show_default=True,
    help="How long to wait for each of Heat's answers.",
)
@html_option
@format_option()
def inspect_stack(
    stack: str,
    os_cloud: str | None,
    template: str | None,
    environments: tuple[str, ...],
    save: bool,
    follow: bool,
    timeout: float,
    html: Path | None,
    form: str,
) -> None:
    """Explain a stack in another Heat, by its name or id. Heat is sent nothing but GET requests."""
    from orchweb.cli import inspecting
    from orchweb.cli.formats import print_report, text

    if environments and not template:
        raise click.UsageError("An environment needs its root template. Name that with -t FILE.")
    visit = inspecting.Visit(os_cloud, timeout, template, environments)
    inspection = visit.run(stack, save=save, follow=follow)
    print_report(report := inspection.report, form)
    if html:
        visit.write_page(html, inspection)
    sys.exit(2 if visit.is_unsaved else text.is_failure(report.status))


@click.command()
@click.argument("reason")
@click.option("-t", "--template", metavar="FILE", required=True, help="The root template.")
@environment_option
@parameter_option
@format_option()
def locate(
    reason: str, template: str, environments: tuple[str, ...], parameters: dict[str, str], form: str
) -> None:
    """Turn a status reason from a ticket or a log into a trace. For REASON, - reads standard input.

    It exits with 1 if the reason leads to no line.
    """
    from orchweb.cli.formats import print_report
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.engine.blueprint import Blueprint
    from orchweb.foreign import locate as locating
    from orchweb.hot.collect import as_text
    from orchweb.hot.limits import Limits

    with reading_settings():
        limits = Limits.from_environ()
    tree = LocalTree(Sources(limits), template, environments)
    plan = Blueprint(tree.bundle.files, tree.template, tree.environments, parameters)
    report = locating.locate(plan, as_text(sys.stdin.buffer.read()) if reason == "-" else reason, limits)
    print_report(tree.with_hints(report), form)
    sys.exit(not locating.is_located(report))
