"""A stack's operations. The chosen `operation` shows how it differs from the one before."""

from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Min, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.blueprint import Blueprint
from orchweb.engine.state import Action
from orchweb.hot.bundle import OPERATOR
from orchweb.hot.diagnostics import Diagnostic
from orchweb.hot.problems import Severity
from orchweb.stacks import reports
from orchweb.stacks.models import Cause, Operation, Revision, Stack
from orchweb.web.access import on_stack
from orchweb.web.editing.differences import Difference
from orchweb.web.editing.patches import Patch, PatchError
from orchweb.web.editing.versions import Version
from orchweb.web.pages import page
from orchweb.web.polling import of_stack, polled

PAGE_SIZE = 25


@dataclass(frozen=True)
class Entry:
    operation: Operation
    cause: Diagnostic | None
    files: int
    parameters: int
    """How many differ from those of the operation before."""


def _operations(stack: Stack) -> QuerySet[Operation]:
    """Newest first. The handling of a signal is no operation to a user."""
    listed = stack.operations.exclude(action=Action.SIGNAL).defer("adopted")
    return listed.select_related("user", "revision").order_by("-pk")


def _chosen(request: HttpRequest, stack: Stack) -> Operation:
    found, asked = _operations(stack), request.GET.get("operation", "")
    if asked:
        found = found.filter(pk=int(asked) if asked.isdecimal() and len(asked) < 19 else 0)
    if (operation := found.first()) is None:
        raise Http404
    return operation


def _difference(stack: Stack, operation: Operation, *, revealed: bool = False) -> Difference:
    secrets, before = reports.secrets_of(stack), _operations(stack).filter(pk__lt=operation.pk).first()
    old = before.revision.load() if before else Blueprint({}, "")
    return Difference(Version(old, secrets), Version(operation.revision.load(), secrets), revealed=revealed)


def _entries(shown: list[Operation], before: Operation | None) -> list[Entry]:
    errors = Cause.objects.filter(operation__in=shown, severity=Severity.ERROR)
    firsts = errors.order_by().values("operation_id").annotate(first=Min("pk")).values("first")
    causes = {cause.operation_id: cause.diagnostic for cause in Cause.objects.filter(pk__in=firsts)}
    earlier = [one.revision for one in shown[1:]] + [before.revision if before else Revision(files={})]
    entries = []
    for operation, old in zip(shown, earlier, strict=True):
        new = operation.revision
        files = {name for name, _ in old.files.items() ^ new.files.items() if not name.startswith(OPERATOR)}
        names = old.parameters | new.parameters
        parameters = sum(old.parameters.get(name) != new.parameters.get(name) for name in names)
        entries.append(Entry(operation, causes.get(operation.pk), len(files), parameters))
    return entries


def _spelt(took: timedelta) -> str:
    minutes, seconds = divmod(took.total_seconds(), 60)
    return f"{minutes:.0f} min {int(seconds)} s" if minutes else f"{seconds:.1f} s"


@polled(of_stack)
@require_safe
@on_stack
def history(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if not stack.is_root:
        return redirect("web:history", stack.root_id)
    operations, chosen = _operations(stack), _chosen(request, stack)
    number = request.GET.get("page") or operations.filter(pk__gt=chosen.pk).count() // PAGE_SIZE + 1
    shown = Paginator(operations, PAGE_SIZE).get_page(number)
    if revealed := actor.can_write and "reveal" in request.GET:
        audit.record(actor, audit.Deed.REVEALED, f"the history of {stack}")
    difference = _difference(stack, chosen, revealed=revealed)
    if (file := request.GET.get("file")) in difference.names:
        difference.names = [file]
    first_error = chosen.causes.filter(severity=Severity.ERROR).first()
    context = {
        "stack": stack,
        "page": shown,
        "entries": _entries(list(shown), operations.filter(pk__lt=shown[-1].pk).first()),
        "chosen": chosen,
        "took": chosen.ended_at and _spelt(chosen.ended_at - chosen.created_at),
        "cause": first_error and first_error.diagnostic,
        "difference": difference,
        "patch": Patch(difference) if difference and difference.old.files else None,
    }
    return page(request, actor, "web/history.html", context)


@require_safe
@on_stack
def operation_patch(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    operation = _chosen(request, stack)
    patch = Patch(_difference(stack, operation))
    return send_patch(request, actor, stack, patch, f"{stack.name}-{operation.pk}")


def send_patch(
    request: HttpRequest, actor: Membership, stack: Stack, patch: Patch, name: str
) -> HttpResponse:
    """A patch with asterisks would not apply, so one that must hold a secret has to be asked for as such."""
    try:
        if patch.holds_secrets:
            if not actor.can_write:
                raise PermissionDenied("This patch holds a secret, which a reader may not see.")
            if "reveal" not in request.GET:
                raise PatchError("This patch holds a secret. Go back, and download it with its secrets.")
            audit.record(actor, audit.Deed.REVEALED, f"a patch of {stack}")
        text = patch.write(f"A change to the stack {stack.name}.", request.GET.get("folder", ""))
    except PatchError as refusal:
        return page(request, actor, "web/notice.html", {"title": "No patch", "text": str(refusal)}, 400)
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.patch")}
    return HttpResponse(text.encode(errors="replace"), "text/x-diff; charset=utf-8", headers=headers)
