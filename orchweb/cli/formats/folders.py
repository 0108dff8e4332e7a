"""Prints the report on a folder, with the roots that were checked and the fixes that were made."""

from collections.abc import Iterator, Sequence

from orchweb.authoring.fixes import Fix
from orchweb.authoring.project_file import Root, Standing
from orchweb.cli.formats import print_json, print_report
from orchweb.cli.terminal import counted, plain, tell
from orchweb.hot.diagnostics.report import Report
from orchweb.hot.diagnostics.spelling import listed

MAX_LISTED_ROOTS = 20


def print_folder_report(report: Report, roots: Sequence[Root], fixes: Sequence[Fix], form: str) -> None:
    if form == "json":
        return print_json(report.to_json() | {"roots": [*map(_root, roots)], "fixes": [*map(_fix, fixes)]})
    tell(*_checked(roots), *(plain(f"Fixed {fix.file}:{fix.edit.line}: {fix.title}.") for fix in fixes))
    return print_report(report, form)


def _checked(roots: Sequence[Root]) -> Iterator[str]:
    whole = [root for root in roots if root.standing is not Standing.ALONE]
    for root in whole[:MAX_LISTED_ROOTS]:
        environments = f" with {listed(root.environments)}" if root.environments else ""
        yield plain(f"Checked {root.template}{environments}.")
    if more := len(whole[MAX_LISTED_ROOTS:]):
        yield f"Checked {counted(more, 'more root')}, which --format json lists."
    if alone := len(roots) - len(whole):
        yield f"Checked {counted(alone, 'template')} that no root reaches, with no parent."


def _root(root: Root) -> dict[str, object]:
    standing = root.standing.name.lower()
    return {"template": root.template, "environments": list(root.environments), "standing": standing}


def _fix(fix: Fix) -> dict[str, object]:
    return {"file": fix.file, "line": fix.edit.line, "column": fix.edit.column, "message": f"{fix.title}."}
