"""Shows a plan, and gets leave for what it destroys."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import click

from orchweb.cli.client.api import ApiRefusalError
from orchweb.cli.formats import changes, print_json, text
from orchweb.cli.terminal import can_ask, plain, show, tell
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.problems import Severity

Plan = dict[str, Any]
"""The JSON of an `engine.planning.plan.Plan`."""
NOTHING = "none"
"""The digest of no plan: the server then refuses to destroy any cloud object."""


def print_plan(plan: Plan, form: str) -> NoReturn:
    """End a dry run. It fails if the operation is sure to."""
    failures = [Diagnostic.from_json(one) for one in plan.get("failures", ())]
    doomed = {(one.code, one.file, one.line) for one in failures}
    warnings = [Diagnostic.from_json(one) for one in plan.get("diagnostics", ())]
    found = failures + [one for one in warnings if (one.code, one.file, one.line) not in doomed]
    if form == "json":
        print_json(Report("INVALID" if failures else "VALID", found).to_json() | {"changes": plan["changes"]})
    else:
        for diagnostic in found:
            show([*text.diagnostic(diagnostic), ""])
        show(changes.plan(plan))
    sys.exit(bool(failures))


def ask(doing: str, plan: Plan, question: str = "") -> str:
    """Have the person at the terminal confirm what a plan destroys, or any `question`. Return its digest."""
    if lines := list(changes.losses(plan)):
        tell(f"{doing} replaces or deletes:", "", *lines, "")
    if lines or question:
        click.confirm(question or "Go on?", abort=True, err=True)
    return str(plan.get("digest", NOTHING))


def with_consent(
    doing: str, plan: Callable[[], Plan], start: Callable[[str | None], object], *, yes: bool, form: str
) -> None:
    """Call `start` with the digest that was confirmed: None with `yes`, and `NOTHING` with no terminal."""
    try:
        start(None if yes else ask(doing, plan()) if can_ask() else NOTHING)
    except ApiRefusalError as refusal:
        if refusal.plan is None:
            raise
        needing = [change for change in refusal.plan["changes"] if change["needs_consent"]]
        hint = "Run it again." if can_ask() else "If that is meant, run it again with --yes."
        if form == "json":
            cause = Diagnostic(Severity.ERROR, codes.UNCONFIRMED.name, refusal.message, hint)
            print_json(Report("INVALID", [cause]).to_json() | {"changes": needing})
        else:
            show(
                [
                    f"{doing} would destroy these:",
                    "",
                    *(line for one in needing for line in changes.described(one)),
                    "",
                ]
            )
        tell(plain(f"Nothing was changed. {hint}"))
        sys.exit(1)
