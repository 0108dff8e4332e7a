"""Checks whether a draft can be applied."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.accounts.models import Membership
from orchweb.engine.plan.model import PlannedChange
from orchweb.engine.plan.validate import Validation
from orchweb.hot import codes
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import split_lines
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import MASK, Value
from orchweb.stacks import operations
from orchweb.stacks.reports import occurrences
from orchweb.web.cache import cached
from orchweb.web.display.values import format_value
from orchweb.web.editing import line_merging, placeholders
from orchweb.web.editing.differences import lines_of
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.versions import Version

MAX_FAILURES = 5
_CLOUD_SECONDS = 60
"""A check asks the cloud about names, and its answers may change."""
_DAMAGED = "This is not a whole placeholder of one of the stack's secrets."
_ASTERISKS = "These asterisks are how pages mask a secret, and not its value."
_REMEDY = "Undo the edit to keep the secret, or type its new value."
_SAME_LINES = "You and someone else changed these lines.", "Keep one version, and remove the marks."
_CONFLICTS = {
    line_merging.CLOSES + line_merging.DROPPED: (
        "You changed this file, and the stack no longer uses it.",
        "Copy your edit to where it now belongs, and remove the file. To keep the file, remove the marks.",
    ),
    line_merging.OPENS + line_merging.DROPPED: (
        "You removed this file, and someone else changed it.",
        "Remove the file again, or press Revert to keep their version.",
    ),
}


class CheckResult(Struct, frozen=True):
    diagnostics: list[Diagnostic] = field(default_factory=list)
    validation: Validation | None = None
    """Set if the draft can be applied."""
    refusal: str = ""
    """Why the draft cannot be applied, if that is no fault of its files."""
    refused_changes: Sequence[PlannedChange] = ()
    """The plan's, if protection forbids it."""


def check(actor: Membership, workspace: Workspace, options: operations.Options | None = None) -> CheckResult:
    if workspace.stack.deleted_at:
        return CheckResult(refusal="The stack has been deleted, so nothing can be applied to it.")
    if found := editing_mistakes(workspace):
        return CheckResult(found)
    try:
        validation = operations.plan_update(actor, workspace.stack, workspace.edited.blueprint, options)
    except operations.ProtectedError as refusal:
        return CheckResult(refusal.diagnostics, refused_changes=refusal.changes)
    except operations.RefusedError as refusal:
        return CheckResult(refusal.diagnostics, refusal="" if refusal.diagnostics else str(refusal))
    return CheckResult(validation.diagnostics, validation)


def recheck(actor: Membership, workspace: Workspace) -> CheckResult:
    """Only the findings. Going from file to file of a large stack does not validate it again."""
    key = f"{workspace.fingerprint}-{workspace.stack.root.run.version}"
    return cached(
        key, lambda: replace(check(actor, workspace), validation=None, refused_changes=()), _CLOUD_SECONDS
    )


def syntax_mark(version: Version, name: str) -> dict[str, Value] | None:
    """The commonest mistake while typing needs only its own file, and so need not wait for a check."""
    try:
        if version.is_parsed(name):
            version.bundle.document(name)
    except ProblemError as error:
        problem = error.problems[0]
        if source := problem.source:
            return {"line": source.range.line, "column": source.range.column, "message": problem.message}
    return None


def failures(workspace: Workspace) -> list[Diagnostic]:
    """Why the last operation failed, at the lines where the draft now has that source."""

    def moved(error: Diagnostic) -> Diagnostic:
        if not (error.file and error.line) or error.file not in workspace.draft.files:
            return error
        old, new = (lines_of(version.text(error.file)) for version in (workspace.base, workspace.edited))
        line = line_merging.kept_lines(old, new).get(error.line - 1)
        return replace(error, line=None if line is None else line + 1)

    causes = [] if workspace.overtaken_by or workspace.omitted_attempt else occurrences(workspace.stack)
    errors = [cause for cause in causes if cause.is_error]
    return [moved(error) for error in summarise(errors)[:MAX_FAILURES]]


def editing_mistakes(workspace: Workspace) -> list[Diagnostic]:
    """Mistakes of editing, which validation would take for ordinary text."""
    files = workspace.draft.files
    found = [mistake for name, text in files.items() if text for mistake in _in_file(workspace, name)]
    for name, value in workspace.draft.parameters.items():
        if placeholders.PLACEHOLDER.search(format_value(value)) or format_value(value).strip() == MASK:
            path = f"parameters.{name}"
            found.append(Diagnostic(Severity.ERROR, codes.MASKED_SECRET.name, _ASTERISKS, _REMEDY, path=path))
    return found


def _in_file(workspace: Workspace, name: str) -> Iterator[Diagnostic]:
    text, original = workspace.draft.files[name], workspace.base.text(name) or ""
    for line in placeholders.damaged_lines(text, original):
        yield Diagnostic(Severity.ERROR, codes.MASKED_SECRET.name, _DAMAGED, _REMEDY, name, line)
    unchanged = set(split_lines(original))
    for line, written in enumerate(split_lines(text), 1):
        if written not in unchanged and written.partition(":")[2].strip(" '\"") == MASK:
            yield Diagnostic(Severity.ERROR, codes.MASKED_SECRET.name, _ASTERISKS, _REMEDY, name, line)
    if line := next(line_merging.marked_lines(text), 0):
        message, hint = next((said for mark, said in _CONFLICTS.items() if mark in text), _SAME_LINES)
        yield Diagnostic(Severity.ERROR, "merge-conflict", message, hint, name, line)
