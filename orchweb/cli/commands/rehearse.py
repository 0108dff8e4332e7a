"""The command that deploys templates to a cloud which exists only while it runs."""

import sys
from pathlib import Path

import click

from orchweb.cli.options import (
    REPORT_FORMATS,
    fail_option,
    format_option,
    html_option,
    root_option,
    template_options,
)


def _stack_name(_context: click.Context, _option: click.Parameter, name: str) -> str:
    from orchweb.engine.state import bad_stack_name

    if problem := bad_stack_name(name):
        raise click.BadParameter(f"{problem.message} {problem.hint}")
    return name


@click.command()
@root_option
@template_options
@fail_option
@click.option("--rollback", is_flag=True, help="Undo the create if it fails.")
@click.option("--run-scripts", is_flag=True, help="Really run the deployments' scripts, in the sandbox.")
@click.option(
    "--name", default="rehearsal", show_default=True, callback=_stack_name, help="The stack's name."
)
@click.option(
    "--reveal", "revealed", is_flag=True, help="Print the secrets in outputs. A page never has them."
)
@html_option
@format_option(*REPORT_FORMATS)
def rehearse(
    template: str,
    environments: tuple[str, ...],
    parameters: dict[str, str],
    strict: bool,
    ignore: list[str],
    fail: tuple[str, ...],
    rollback: bool,
    run_scripts: bool,
    name: str,
    revealed: bool,
    html: Path | None,
    form: str,
) -> None:
    """Deploy templates to a simulated cloud, and print the outputs or causes.

    It needs no server, and leaves nothing behind.
    """
    from msgspec.structs import replace

    from orchweb.authoring.rehearsal.stack import Rehearsal
    from orchweb.cli.errors import cleaning_up
    from orchweb.cli.formats import print_report
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.cli.validation import only_root, renamed, with_operators
    from orchweb.hot.diagnostics.report import Report
    from orchweb.hot.values import reveal

    own, root = only_root(sources := Sources(), template, environments)
    if own.errors:
        print_report(Report.of_validation(list(own.diagnostics)), form)
        sys.exit(1)
    tree, values = LocalTree(sources, root.template, root.environments), {**root.parameters, **parameters}
    blueprint, bundle = with_operators(tree, values, *own.rules(strict, ignore))
    with cleaning_up(), Rehearsal(name, bundle.limits) as rehearsal:
        attempt = rehearsal.deploy(blueprint, bundle, fail=fail, rollback=rollback, run_scripts=run_scripts)
    masked = report = tree.with_hints(attempt.report)
    if revealed and attempt.validation.is_valid:
        report = replace(masked, outputs=rehearsal.store.latest_report(reveal).outputs)
    if form in REPORT_FORMATS:
        placed = (replace(found, file=found.file or tree.template) for found in report.diagnostics)
        print_report(
            Report(report.status, [renamed(each, tree.from_working_directory) for each in placed]), form
        )
    else:
        print_report(report, form, "a rehearsal")
    if html:
        from orchweb.cli.formats.html import write_rehearsed

        write_rehearsed(html, replace(attempt, report=masked), bundle)
    sys.exit(not attempt.has_succeeded)
