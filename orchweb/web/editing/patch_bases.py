"""The files that a patch can start from. A user's checkout most likely has those that were last uploaded."""

from copy import copy
from functools import cached_property

from django.db.models import Q, QuerySet

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.state import Action
from orchweb.stacks.models import Operation, Stack

MAX_CHOICES = 100


def _bringing_files(stack: Stack) -> QuerySet[Operation]:
    """Newest first. Any other operation runs with the revision of one of these."""
    actions = (Action.CREATE, Action.ADOPT, Action.UPDATE, Action.RESTORE)
    found = stack.operations.filter(action__in=actions).select_related("user", "revision")
    return found.defer("adopted").order_by("-pk")


def _uploads(stack: Stack) -> QuerySet[Operation]:
    return _bringing_files(stack).filter(Q(revision__uploaded__isnull=True) | ~Q(revision__uploaded=[]))


class PatchBase:
    """`operation` is the one that was `chosen`, or else the last upload `before` the patch's end."""

    def __init__(self, stack: Stack, chosen: Operation | None, before: Operation | None = None) -> None:
        self._stack = stack
        uploads = _uploads(stack)
        self.last_upload = (uploads.filter(pk__lt=before.pk) if before else uploads).first()
        operation = chosen or self.last_upload or stack.operations.first()
        assert operation
        self.operation = operation
        end = before.revision if before and before.action == Action.UPDATE else None
        self.ends_in_upload = bool(end and end.uploaded is None and not end.upload_assumed)

    def load(self) -> Blueprint:
        """An upload of only some files leaves the others as they were uploaded before."""
        revision = copy(self.operation.revision)
        if revision.uploaded:
            files: dict[str, str | None] = {}
            for upload in _uploads(self._stack).filter(revision_id__lte=revision.pk).iterator(20):
                sent = upload.revision
                names = sent.files if sent.uploaded is None else sent.uploaded
                files = {name: sent.files.get(name) for name in names} | files
                if sent.uploaded is None:
                    break
            revision.files = {name: digest for name, digest in files.items() if digest}
        return revision.load()

    @cached_property
    def choices(self) -> list[Operation]:
        """A retry, or a change of parameters alone, has no files of its own to offer."""
        recent = list(_bringing_files(self._stack).defer("revision__parameters")[:MAX_CHOICES])
        found = {
            operation
            for operation, earlier in zip(recent, [*recent[1:], None], strict=False)
            if not earlier or earlier.revision.files != operation.revision.files
        }
        found |= {self.operation, self.last_upload or self.operation}
        return sorted(found, key=lambda operation: -operation.pk)
