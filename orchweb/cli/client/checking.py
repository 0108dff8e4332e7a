"""Checks a stack for drift, and repairs it."""

import sys
from typing import NoReturn

from orchweb.cli.client.api import StackClient
from orchweb.cli.client.consent import print_plan, with_consent
from orchweb.cli.client.progress import follow
from orchweb.cli.formats import changes, print_report
from orchweb.cli.terminal import counted, plain, tell
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Report


def check(stack: StackClient, form: str) -> NoReturn:
    stack.client.require_worker()
    before = stack.latest_event()
    stack.call("POST", "/actions", {"check": None})
    _conclude(follow(stack, before), form, "CHECK_COMPLETE")


def repair(stack: StackClient, *, dry_run: bool, yes: bool, form: str) -> None:
    """Returns, having done nothing, if there is nothing that a repair could put right."""
    plan = stack.call("GET", "/plan", operation="repair")
    if dry_run:
        print_plan(plan, form)
    if not any(drift["repaired"] for change in plan["changes"] for drift in change["drift"]):
        return
    stack.client.require_worker()
    before = stack.latest_event()
    tell(*changes.summary(plan), "", *changes.listed_in(plan), "")

    def start(confirmed: str | None) -> None:
        stack.call("POST", "/repair", {}, confirmed=confirmed)

    name = plain(stack.name)
    with_consent(f"Repairing {name}", lambda: plan, start, yes=yes, form=form, question=f"Repair {name}?")
    _conclude(follow(stack, before), form, "UPDATE_COMPLETE")


def _conclude(report: Report, form: str, success: str) -> NoReturn:
    drift = [diagnostic for diagnostic in report.diagnostics if diagnostic.code == codes.DRIFT.name]
    verdict = counted(sum(diagnostic.count for diagnostic in drift), "difference") if drift else "no drift"
    print_report(report, form, verdict if drift or report.status == success else "")
    sys.exit(bool(drift) or report.status != success)
