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
    html: Path | None,
    form: str,
) -> None:
    """Deploy templates to a simulated cloud, and print the outputs or causes.

    It needs no server, and leaves nothing behind.
    """
    from dataclasses import replace

    from orchweb.authoring.rehearsal.stack import Rehearsal
    from orchweb.cli.errors import cleaning_up
    from orchweb.cli.formats import print_report
    from orchweb.cli.sources import LocalTree, Sources
    from orchweb.cli.validation import merge_reports, with_operators

    tree = LocalTree(Sources(), template, environments)
    blueprint, bundle = with_operators(tree, parameters, strict, ignore)
    with cleaning_up(), Rehearsal(name, bundle.limits) as rehearsal:
        attempt = rehearsal.deploy(blueprint, bundle, fail=fail, rollback=rollback, run_scripts=run_scripts)
    report = tree.with_hints(attempt.report)
    if form in REPORT_FORMATS:
        print_report(replace(merge_reports([(tree, report)]), status=report.status), form)
    else:
        print_report(report, form, "a rehearsal")
    if html:
        from orchweb.cli.formats.html import write_rehearsed

        write_rehearsed(html, replace(attempt, report=report), bundle)
    sys.exit(not attempt.has_succeeded)
