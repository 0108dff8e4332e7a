"""A stack's operations. The chosen `operation` shows how it differs from the one before."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe
from msgspec import Struct

from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.state import Action
from orchweb.hot.bundle import OPERATOR
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.stacks import reports
from orchweb.stacks.models import Operation, Revision, Stack
from orchweb.web.access import on_stack, reveals
from orchweb.web.display.diagnostics import first_errors
from orchweb.web.editing.differences import Difference
from orchweb.web.editing.versions import Version
from orchweb.web.pages import page
from orchweb.web.polling import of_stack, polled
from orchweb.web.views.common import operation_named, patch_to, send_patch

PAGE_SIZE = 25


class HistoryRow(Struct, frozen=True):
    operation: Operation
    cause: Diagnostic | None
    files: int
    parameters: int
    """How many files and parameters differ from those of the operation before."""


def _operations(stack: Stack) -> QuerySet[Operation]:
    """Newest first. The handling of a signal is no operation to a user."""
    listed = stack.operations.exclude(action=Action.SIGNAL).defer("adopted")
    return listed.select_related("user", "cancelled_by", "revision").order_by("-pk")


def _chosen(request: HttpRequest, stack: Stack) -> Operation:
    found, asked = _operations(stack), request.GET.get("operation", "")
    if (operation := operation_named(found, asked) if asked else found.first()) is None:
        raise Http404
    return operation


def _difference(stack: Stack, operation: Operation, *, revealed: bool = False) -> Difference:
    secrets, before = reports.secrets_of(stack), _operations(stack).filter(pk__lt=operation.pk).first()
    old = before.revision.load() if before else Blueprint({}, "")
    return Difference(Version(old, secrets), Version(operation.revision.load(), secrets), revealed=revealed)


def _entries(shown: list[Operation], before: Operation | None) -> list[HistoryRow]:
    causes = first_errors([operation.pk for operation in shown])
    oldest = before.revision if before else Revision(files={})
    earlier = [*(operation.revision for operation in shown[1:]), oldest]
    entries = []
    for operation, old in zip(shown, earlier, strict=True):
        new = operation.revision
        files = {name for name, _ in old.files.items() ^ new.files.items() if not name.startswith(OPERATOR)}
        names = old.parameters | new.parameters
        parameters = sum(old.parameters.get(name) != new.parameters.get(name) for name in names)
        entries.append(HistoryRow(operation, causes.get(operation.pk), len(files), parameters))
    return entries


@polled(of_stack)
@require_safe
@on_stack
def history(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if not stack.is_root:
        return redirect("web:history", stack.root_id)
    operations, chosen = _operations(stack), _chosen(request, stack)
    number = request.GET.get("page") or operations.filter(pk__gt=chosen.pk).count() // PAGE_SIZE + 1
    shown = Paginator(operations, PAGE_SIZE).get_page(number)
    difference = _difference(stack, chosen, revealed=reveals(request, actor, f"the history of {stack}"))
    if (file := request.GET.get("file")) in difference.names:
        difference.names = [file]
    context = {
        "stack": stack,
        "page": shown,
        "entries": _entries(list(shown), operations.filter(pk__lt=shown[-1].pk).first()),
        "chosen": chosen,
        "took": chosen.ended_at and (chosen.ended_at - chosen.created_at).total_seconds(),
        "cause": first_errors([chosen.pk]).get(chosen.pk),
        "difference": difference,
    }
    patch, base = patch_to(request, stack, difference.new, chosen)
    if not stack.origin and (len(base.choices) > 1 or not patch.is_empty):
        context |= {"patch": patch, "patch_base": base}
    return page(request, actor, "web/history.html", context)


@require_safe
@on_stack
def operation_patch(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    operation = _chosen(request, stack)
    version = Version(operation.revision.load(), reports.secrets_of(stack))
    return send_patch(
        request, actor, stack, *patch_to(request, stack, version, operation), f"{stack.name}-{operation.pk}"
    )
