"""The report on all of a project's stacks, in which a cause that several share is shown once."""

from collections.abc import Iterator, Sequence
from typing import Any

from click import style
from msgspec import Struct

from orchweb.cli.formats import text
from orchweb.cli.formats.listing import columns
from orchweb.cli.terminal import counted, plain
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.likeness import Likeness, group_alike


class StackReport(Struct, frozen=True):
    name: str
    id: str
    report: Report
    problem: str = ""
    """Why the stack was not read, so that the report rests on its status reason alone."""


Failure = tuple[StackReport, Diagnostic]


def _causes(stacks: Sequence[StackReport]) -> list[tuple[Likeness, list[Failure]]]:
    errors = ((stack, found) for stack in stacks for found in stack.report.diagnostics if found.is_error)
    return group_alike((Likeness.of(error), (stack, error)) for stack, error in errors)


def _names(failures: list[Failure]) -> list[str]:
    return list({stack.id: stack.name for stack, _ in failures}.values())


def as_json(stacks: Sequence[StackReport]) -> dict[str, Any]:
    return {
        "stacks": [
            {"stack_name": stack.name, "id": stack.id, "problem": stack.problem or None}
            | stack.report.to_json()
            for stack in stacks
        ],
        "causes": [
            likeness.to_json({stack.id: stack.name for stack, _ in failures})
            for likeness, failures in _causes(stacks)
        ],
    }


def as_text(stacks: Sequence[StackReport]) -> Iterator[str]:
    """The causes come last, where they stay on the screen, and that of most stacks last of all."""
    if stacks:
        yield from columns(("NAME", "STATUS", "FINDINGS"), map(_row, sorted(stacks, key=_rank)))
        yield ""
    causes = _causes(stacks)
    for _, failures in reversed(causes):
        yield from _cause(failures)
        yield ""
    unread: dict[str, list[str]] = {}
    for stack in stacks:
        if stack.problem:
            unread.setdefault(stack.problem, []).append(stack.name)
    yield from (plain(f"Not read: {listed(names)}. {problem}") for problem, names in unread.items())
    failed = sum(text.is_failure(stack.report.status) for stack in stacks)
    outcome = f": {failed} failed, from {counted(len(causes), 'cause')}" if failed else ", and none failed"
    yield counted(len(stacks), "stack") + outcome * bool(stacks)


def _rank(stack: StackReport) -> tuple[bool, str]:
    return text.is_failure(stack.report.status), stack.name


def _row(stack: StackReport) -> list[str]:
    found = stack.report.diagnostics
    remarks = [text.tally(found)]
    if warned := sorted({remark.code for remark in found if remark.severity is Severity.WARNING}):
        remarks.append(f"({plain(listed(warned, 3))})")
    findings = "not read" if stack.problem else " ".join(remarks)
    return [plain(stack.name), text.status(stack.report.status), findings]


def _cause(failures: list[Failure]) -> Iterator[str]:
    (first, error), *others = failures
    names = _names(failures)
    heading = f"{len(names)} stacks failed alike, such as {first.name}" if len(names) > 1 else first.name
    yield style(plain(f"{heading}:"), bold=True, underline=True)
    yield from text.diagnostic(error)
    for stack, alike in others:
        place = f"{alike.file}:{alike.line}" if alike.file else ""
        yield plain(f"  also in {stack.name}   {alike.resource or ''}   {place}".rstrip())
