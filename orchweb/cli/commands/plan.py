"""The command that says what files would change, with no server."""

import sys

import click

from orchweb.cli.options import (
    format_option,
    heat_timeout_option,
    os_cloud_option,
    root_option,
    template_options,
)


@click.command()
@click.option("--heat-stack", metavar="STACK", help="Compare with this stack in Heat, by its name or id.")
@os_cloud_option
@heat_timeout_option
@root_option
@template_options
@click.option(
    "--fail-on",
    type=click.Choice(["change", "destroy"]),
    help="Exit with 1 if anything would or might change, or be destroyed.",
)
@format_option("markdown")
def plan(
    heat_stack: str | None,
    os_cloud: str | None,
    timeout: float,
    template: str,
    environments: tuple[str, ...],
    parameters: dict[str, str],
    strict: bool,
    ignore: list[str],
    fail_on: str | None,
    form: str,
) -> None:
    """Say what an update with these files would do. Heat is sent nothing but GET requests.

    A parameter that is not given keeps its deployed value.
    """
    from dataclasses import replace

    from orchweb.cli.baselines import Baseline, InHeat
    from orchweb.cli.formats import plans, print_report
    from orchweb.cli.sources import LocalTree, Sources

    if not heat_stack:
        raise click.UsageError("Say what to compare the files with: --heat-stack STACK.")
    baseline: Baseline = InHeat(heat_stack, os_cloud, timeout)
    tree = LocalTree(sources := Sources(), template, environments)
    if refusal := tree.too_large():
        print_report(refusal, form)
        sys.exit(1)
    checked = baseline.plan(sources, tree, replace(tree.blueprint(parameters), strict=strict, ignore=ignore))
    checked = replace(checked, diagnostics=tuple(tree.with_hints(checked.report).diagnostics))
    plans.print_checked(checked, form, str(baseline))
    sys.exit(not checked.is_valid or plans.has(checked, fail_on))
