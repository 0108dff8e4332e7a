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
@click.option("--from", "revision", metavar="REV", help="Compare with the files of this git revision.")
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
    revision: str | None,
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
    """Say what an update with these files would do.

    With --from, it needs nothing but git. With --heat-stack, Heat is sent nothing but GET requests, and a
    parameter that is not given keeps its deployed value.
    """
    from msgspec.structs import replace

    from orchweb.cli.baselines import Baseline, InHeat
    from orchweb.cli.formats import plans, print_report
    from orchweb.cli.sources import LocalTree, Sources

    if (revision is None) == (not heat_stack):
        raise click.UsageError("Say what to compare the files with: either --from REV or --heat-stack STACK.")
    sources, values = Sources(), dict[str, object](parameters)
    baseline: Baseline
    if revision is None:
        baseline = InHeat(str(heat_stack), os_cloud, timeout)
    else:
        from orchweb.cli.revisions import InGit

        baseline = in_git = InGit(revision, sources, template, environments, parameters)
        environments, values = in_git.root.environments, dict(in_git.root.parameters)
        strict, ignore = in_git.project_file.rules(strict, ignore)
    tree = LocalTree(sources, template, environments)
    if refusal := tree.too_large():
        print_report(refusal, form)
        sys.exit(1)
    checked = baseline.plan(sources, tree, replace(tree.blueprint(values), strict=strict, ignore=ignore))
    checked = replace(checked, diagnostics=tuple(tree.with_hints(checked.report).diagnostics))
    if form == "markdown":  # Whoever reads a comment does not know which folder the root is in.
        checked = plans.renamed_plan(checked, tree.from_working_directory)
    plans.print_checked(checked, form, str(baseline))
    sys.exit(not checked.is_valid or plans.has(checked, fail_on))
