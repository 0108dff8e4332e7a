"""The ways to print a report."""

import json

import click

from orchweb.cli.formats import github, text
from orchweb.cli.terminal import show, tell, write_utf8
from orchweb.hot.diagnostics.report import Report


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def print_report(report: Report, form: str, where: str = "") -> None:
    """The last line says `where` the stack is. After JSON, that line goes to standard error."""
    match form:
        case "json":
            print_json(report.to_json())
        case "sarif":
            from orchweb.cli.formats import sarif  # It needs every code, and so the language.

            print_json(sarif.log(report))
        case "github":
            write_utf8()
            click.echo("\n".join([*map(github.annotation, report.diagnostics), text.summary(report)]))
        case _:
            show(text.report(report, where))
    if where and form == "json":
        tell(text.summary(report, where))
