"""Commands that inspect a stack in another Heat, or its status reason. Neither needs an orchweb server."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orchweb.cli.options import (
    environment_option,
    format_option,
    heat_timeout_option,
    html_option,
    os_cloud_option,
    parameter_option,
    root_option,
)
from orchweb.cli.terminal import show

if TYPE_CHECKING:
    from orchweb.cli.inspection import InspectionRequest


@click.command("inspect")
@click.argument("stack", required=False)
@click.option("--all", "every", is_flag=True, help="Report on every stack of the project, grouped by cause.")
@click.option("--failed", is_flag=True, help="With --all, leave out the stacks that have not failed.")
@os_cloud_option
@click.option("-t", "--template", metavar="FILE", help="The root template in your checkout, for real lines.")
@environment_option
@click.option("--save", is_flag=True, help="Store a read-only copy on the orchweb server.")
@click.option("--follow", is_flag=True, help="If the stack is in progress, show its events until it ends.")
@heat_timeout_option
@html_option
@format_option()
def inspect_stack(
    stack: str | None,
    every: bool,
    failed: bool,
    os_cloud: str | None,
    template: str | None,
    environments: tuple[str, ...],
    save: bool,
    follow: bool,
    timeout: float,
    html: Path | None,
    form: str,
) -> None:
    """Explain a stack in another Heat, by its name or id, or --all. Heat is sent nothing but GET requests."""
    from orchweb.cli.formats import print_report, text
    from orchweb.cli.inspection import InspectionRequest

    if every == bool(stack):
        raise click.UsageError("Name one stack, or give --all.")
    if every and (template or environments or follow or html):
        raise click.UsageError(
            "-t, -e, --follow and --html are about one stack, so they do not go with --all."
        )
    if failed and not every:
        raise click.UsageError("--failed goes with --all.")
    if environments and not template:
        raise click.UsageError("An environment needs its root template. Name that with -t FILE.")
    request = InspectionRequest(os_cloud, timeout, template, environments)
    if save:
        request.save_copies()
    if not stack:
        sys.exit(_inspect_all(request, failed, form))
    inspection = request.run(stack, follow=follow)
    print_report(report := inspection.report, form)
    if html:
        request.write_page(html, inspection)
    sys.exit(2 if request.is_unsaved else text.is_failure(report.status))


def _inspect_all(request: "InspectionRequest", only_failed: bool, form: str) -> int:
    """Return the exit status."""
    from orchweb.cli.formats import print_json, project, text
    from orchweb.cli.project_inspection import ProjectInspection

    stacks = ProjectInspection(request).run(only_failed=only_failed)
    if form == "json":
        print_json(project.as_json(stacks))
    else:
        show(project.as_text(stacks))
    if request.is_unsaved or any(stack.problem for stack in stacks):
        return 2
    return any(text.is_failure(stack.report.status) for stack in stacks)


@click.command("locate")
@click.argument("reason")
@root_option
@environment_option
@parameter_option
@format_option()
def locate_reason(
    reason: str, template: str, environments: tuple[str, ...], parameters: dict[str, str], form: str
) -> None:
    """Turn a status reason from a ticket or a log into a trace. For REASON, - reads standard input.

    It exits with 1 if the reason leads to no line.
    """
    from orchweb.cli.formats import print_report
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.heat.locate import is_located, locate
    from orchweb.hot.collect import as_text

    tree = LocalTree(Sources(), template, environments)
    pasted = as_text(sys.stdin.buffer.read()) if reason == "-" else reason
    report = locate(tree.blueprint(parameters), pasted, tree.bundle.limits)
    print_report(tree.with_hints(report), form)
    sys.exit(not is_located(report))
