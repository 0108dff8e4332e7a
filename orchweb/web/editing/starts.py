"""What a draft starts from, and what has become of that since."""

from typing import Self

from msgspec import Struct

from orchweb.engine.apply.operation import CONVERGING
from orchweb.hot.bundle import OPERATOR
from orchweb.hot.values import Value
from orchweb.stacks.models import Operation, Revision, Stack


def running(stack: Stack) -> Revision:
    """What the stack has, or is on its way to. No check, signal or suspension changes that."""
    assert stack.revision
    return stack.revision


def options_of(revision: Revision) -> Value:
    """The parts of a revision that the editor cannot change."""
    return revision.template, revision.relative, revision.strict, revision.ignore


def are_alike(first: Revision, second: Revision) -> bool:
    """A retry stores the same again, and the operator's files are not the user's to change."""

    def contents(revision: Revision) -> Value:
        files = {name: digest for name, digest in revision.files.items() if not name.startswith(OPERATOR)}
        return files, revision.parameters, revision.environments, options_of(revision)

    return first == second or contents(first) == contents(second)


def failed_attempt(stack: Stack) -> Operation | None:
    """The stack's last change, if a rollback took its files or parameters away again."""
    latest = stack.operations.filter(action__in=CONVERGING).select_related("undoes__revision").last()
    undone = latest.undoes if latest else None
    return None if undone is None or are_alike(undone.revision, running(stack)) else undone


def rollback_past(stack: Stack, revision: Revision) -> Operation | None:
    """The rollback that took the stack from a revision, or from a later one, to an earlier one."""
    past = stack.operations.filter(undoes__revision_id__gte=revision.pk, revision_id__lt=revision.pk)
    return past.select_related("undoes__user", "revision").first()


class Start(Struct, frozen=True):
    """See the fields of `Draft`."""

    base: Revision
    running: Revision | None = None

    @classmethod
    def of(cls, stack: Stack, *, failed: bool = False) -> Self:
        attempt = failed_attempt(stack) if failed else None
        return cls(attempt.revision, running(stack)) if attempt else cls(running(stack))
