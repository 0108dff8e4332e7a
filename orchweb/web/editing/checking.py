"""What stands in the way of a draft."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from orchweb.accounts.models import Membership
from orchweb.engine.validate import Validation
from orchweb.hot.diagnostics import Diagnostic
from orchweb.hot.places import split_lines
from orchweb.hot.problems import Severity
from orchweb.hot.values import MASK
from orchweb.stacks import operations
from orchweb.web.editing import merging, placeholders
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.versions import spell

_DAMAGED = "This is not a whole placeholder of one of the stack's secrets."
_ASTERISKS = "These asterisks are how pages mask a secret, and not its value."
_REMEDY = "Undo the edit to keep the secret, or type its new value."


@dataclass(frozen=True)
class Verdict:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    validation: Validation | None = None
    """Set if the draft can be applied."""
    refusal: str = ""
    """Why it cannot, if that is no fault of its files."""


def check(actor: Membership, workspace: Workspace) -> Verdict:
    if found := slips(workspace):
        return Verdict(found)
    try:
        validation = operations.plan_update(actor, workspace.stack, workspace.edited.blueprint)
    except operations.RefusedError as refusal:
        return Verdict(refusal.diagnostics, refusal="" if refusal.diagnostics else str(refusal))
    return Verdict(validation.diagnostics, validation)


def slips(workspace: Workspace) -> list[Diagnostic]:
    """Mistakes of editing, which validation would take for ordinary text."""
    found = [one for name, text in workspace.draft.files.items() if text for one in _in_file(workspace, name)]
    for name, value in workspace.draft.parameters.items():
        if placeholders.PLACEHOLDER.search(spell(value)) or spell(value).strip() == MASK:
            path = f"parameters.{name}"
            found.append(Diagnostic(Severity.ERROR, "masked-secret", _ASTERISKS, _REMEDY, path=path))
    return found


def _in_file(workspace: Workspace, name: str) -> Iterator[Diagnostic]:
    text, original = workspace.draft.files[name], workspace.base.text(name) or ""
    for line in placeholders.damaged_lines(text, original):
        yield Diagnostic(Severity.ERROR, "masked-secret", _DAMAGED, _REMEDY, name, line)
    innocent = set(split_lines(original))
    for line, written in enumerate(split_lines(text), 1):
        if written not in innocent and written.partition(":")[2].strip(" '\"") == MASK:
            yield Diagnostic(Severity.ERROR, "masked-secret", _ASTERISKS, _REMEDY, name, line)
    if line := next(merging.marked_lines(text), 0):
        message, hint = "You and someone else changed these lines.", "Keep one version, and remove the marks."
        yield Diagnostic(Severity.ERROR, "merge-conflict", message, hint, name, line)
