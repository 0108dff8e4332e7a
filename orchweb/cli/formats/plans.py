"""The ways to print what `orchweb plan` found."""

import re
from collections.abc import Callable, Iterable, Iterator

import click
from msgspec.structs import replace

from orchweb.cli.formats import changes, print_json, text
from orchweb.cli.terminal import counted, plain, show, write_utf8
from orchweb.cli.validation import renamed
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import CheckedPlan

BLOCK_CHARACTERS = 20_000
"""Three such blocks fit into a comment on a pull request."""


def has(checked: CheckedPlan, finding: str | None) -> bool:
    """Whether the plan would or might `change` or `destroy` anything."""
    if finding == "destroy":
        return any(change.destroys for change in checked.plan.changes)
    return finding == "change" and any(
        change.action is not ChangeAction.KEEP for change in checked.plan.changes
    )


def renamed_plan(checked: CheckedPlan, rename: Callable[[str], str]) -> CheckedPlan:
    moved = (
        replace(change, lines=tuple(replace(line, file=rename(line.file)) for line in change.lines))
        for change in checked.plan.changes
    )
    diagnostics = tuple(renamed(diagnostic, rename) for diagnostic in checked.diagnostics)
    return CheckedPlan(replace(checked.plan, changes=tuple(moved)), diagnostics)


def print_checked(checked: CheckedPlan, form: str, baseline: str) -> None:
    if form == "json":
        return print_json(checked.to_json())
    if form == "markdown":
        write_utf8()
    return show((_markdown if form == "markdown" else _text)(checked, plain(baseline)))


def _is_refused(checked: CheckedPlan) -> bool:
    return not (checked.is_valid or checked.plan.changes)


def _diagnostics(checked: CheckedPlan) -> Iterator[str]:
    for diagnostic in checked.diagnostics:
        yield from (*text.diagnostic(diagnostic), "")


def _text(checked: CheckedPlan, baseline: str) -> Iterator[str]:
    if _is_refused(checked):
        yield from text.report(checked.report)
    else:
        planned = checked.to_json()
        yield from (*changes.summary(planned), "", *_diagnostics(checked))
        yield from changes.plan(planned, f"against {baseline}")


def _markdown(checked: CheckedPlan, baseline: str) -> Iterator[str]:
    """All that a user or a Heat wrote goes into code, where it can be neither a link, a mention nor HTML."""
    planned, ticks = checked.to_json(), _ticks(baseline, 1)
    yield (
        "### No plan, as the files are not valid"
        if _is_refused(checked)
        else f"### {click.unstyle(next(changes.summary(planned)))}"
    )
    yield from ("", f"Compared with {ticks} {baseline} {ticks}.")
    if lost := sum(loss.holds_data and not loss.retained for _, loss in checked.plan.losses):
        yield from ("", f"**This would or might destroy the data of {counted(lost, 'resource')}.**")
    if not (checked.is_valid or _is_refused(checked)):
        yield from ("", "**The update is sure to fail.**")
    yield from _block(
        "diff", changes.described(change for change in planned["changes"] if change["change"] != "keep")
    )
    yield from _block("text", list(changes.suggestions(planned))[1:])
    yield from _block("text", _diagnostics(checked))


def _ticks(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def _block(language: str, lines: Iterable[str]) -> Iterator[str]:
    if content := "\n".join(map(click.unstyle, lines)).rstrip():
        shown = (
            content if len(content) <= BLOCK_CHARACTERS else content[:BLOCK_CHARACTERS].rpartition("\n")[0]
        )
        fence = _ticks(shown, 3)
        yield from ("", fence + language, *shown.split("\n"), fence)
        if left_out := content.count("\n") - shown.count("\n"):
            yield from ("", f"And {counted(left_out, 'more line')}, which `--format text` prints.")
