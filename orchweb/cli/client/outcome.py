"""How a command that talks to the server ends: with a report, and the exit status that goes with it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from orchweb.cli.client.api import ApiRefusalError
from orchweb.cli.formats import print_report, text
from orchweb.hot.diagnostics.report import Report

if TYPE_CHECKING:
    from orchweb.cli.sources import LocalTree


def conclude(report: Report, form: str, *successes: str, where: str = "") -> NoReturn:
    """Any status but the `successes` is a failure, such as that of a delete which overtook the operation."""
    print_report(report, form, where)
    sys.exit(report.status not in successes)


@contextmanager
def reporting_refusals(form: str, tree: "LocalTree | None" = None) -> Iterator[None]:
    try:
        yield
    except ApiRefusalError as refusal:
        from orchweb.hot import codes

        not_about_the_stack = (codes.BAD_REQUEST.name, codes.INTERNAL_ERROR.name)
        if all(diagnostic.code in not_about_the_stack for diagnostic in refusal.diagnostics):
            raise
        # With no files there is nothing to call invalid, but scripts read that status in the JSON.
        report = Report(text.REFUSED if form == "text" and not tree else "INVALID", refusal.diagnostics)
        conclude(tree.with_hints(report) if tree else report, form)
