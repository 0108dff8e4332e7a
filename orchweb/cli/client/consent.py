"""Shows a plan, and asks for consent to what it destroys."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn

import click

from orchweb.cli.client.api import ApiRefusalError
from orchweb.cli.formats import changes, print_json, text
from orchweb.cli.terminal import can_ask, plain, show, tell
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity, beside

PlanJson = dict[str, Any]
"""The JSON of an `engine.plan.model.Plan`."""
NOTHING = "none"
"""The digest of no plan: the server then refuses to destroy any cloud object."""


def print_plan(plan: PlanJson, form: str, where: str = "") -> NoReturn:
    """End a dry run, which fails if the operation is sure to."""
    failures = list(map(Diagnostic.from_json, plan.get("failures", ())))
    found = failures + beside(failures, map(Diagnostic.from_json, plan.get("diagnostics", ())))
    if form == "json":
        planned = {key: plan[key] for key in ("changes", "quotas") if key in plan}
        print_json(Report("INVALID" if failures else "VALID", found).to_json() | planned)
    else:
        show([*changes.summary(plan), ""])
        for diagnostic in found:
            show([*text.diagnostic(diagnostic), ""])
        show(changes.plan(plan, where))
    sys.exit(bool(failures))


def ask(doing: str, plan: PlanJson, question: str = "") -> str:
    """Have the person at the terminal confirm what a plan destroys, or any `question`. Return its digest."""
    if lines := list(changes.losses(plan)):
        tell(f"{doing} replaces or deletes:", "", *lines, "")
    if altered := [change for change in plan["changes"] if change.get("imported") and change["properties"]]:
        tell(f"{doing} changes what it imports:", "", *changes.described(altered), "")
    for failure in plan.get("failures", ()):
        tell(*text.diagnostic(Diagnostic.from_json(failure)), "")
        question = question or "This is sure to fail. Go on anyway?"
    if lines or altered or question:
        click.confirm(question or "Go on?", abort=True, err=True)
    return str(plan.get("digest", NOTHING))


def with_consent(
    doing: str,
    plan: Callable[[], PlanJson],
    start: Callable[[str | None], object],
    *,
    yes: bool,
    form: str,
    question: str = "",
) -> None:
    """Call `start` with the digest that was confirmed: None with `yes`, and `NOTHING` with no terminal."""
    try:
        start(None if yes else ask(doing, plan(), question) if can_ask() else NOTHING)
    except ApiRefusalError as refusal:
        if refusal.plan is None:
            raise
        unconfirmed = [change for change in refusal.plan["changes"] if change["needs_consent"]]
        hint = "Run it again." if can_ask() else "If that is meant, run it again with --yes."
        if form == "json":
            from orchweb.hot import codes

            cause = Diagnostic(Severity.ERROR, codes.UNCONFIRMED.name, refusal.message, hint)
            print_json(Report("INVALID", [cause]).to_json() | {"changes": unconfirmed})
        else:
            advice = changes.suggestions(refusal.plan)
            show([f"{doing} would destroy these:", "", *changes.described(unconfirmed), *advice, ""])
        tell(plain(f"Nothing was changed. {hint}"))
        sys.exit(1)
