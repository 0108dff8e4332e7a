"""What the views of the editor, the preview and the history share."""

from functools import wraps

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.stacks import reports
from orchweb.stacks.models import Operation, Stack
from orchweb.web.access import View, on_stack, require_writer
from orchweb.web.display.diagnostics import problem_counts
from orchweb.web.editing import checking
from orchweb.web.editing.assistance import fix_titles
from orchweb.web.editing.differences import Difference
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.patch_bases import PatchBase
from orchweb.web.editing.patches import Patch, PatchError
from orchweb.web.editing.starts import Start
from orchweb.web.editing.versions import Version
from orchweb.web.forms.parameters import ParameterForm
from orchweb.web.pages import Context, download, notice

MAX_PROBLEMS = 100


def editable(view: View) -> View:
    """As `on_stack`, for a root stack that the user can change. A draft outlasts the delete of its stack."""

    @on_stack
    @wraps(view)
    def guarded(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
        require_writer(actor)
        if not stack.is_root:
            return redirect(reverse("web:edit", args=[stack.root_id], query={"file": stack.file}))
        if stack.origin:
            why = f"{stack} is a read-only copy of a stack at {stack.origin}."
            return notice(request, actor, "This stack cannot be edited", why, 409)
        return view(request, actor, stack)

    return guarded


def workspace_of(request: HttpRequest, actor: Membership, stack: Stack) -> Workspace:
    """Until there is a draft, `from=failed` shows the change that was rolled back, not what is running."""
    return Workspace.of(actor, stack, Start.of(stack, failed=request.GET.get("from") == "failed"))


def operation_named(operations: QuerySet[Operation], asked: str) -> Operation:
    return get_object_or_404(operations, pk=int(asked) if asked.isdecimal() and len(asked) < 19 else 0)


def problems_of(workspace: Workspace, result: checking.CheckResult) -> Context:
    form, found = ParameterForm(workspace.edited), result.diagnostics
    return {
        "stack": workspace.stack,
        "workspace": workspace,
        "refusal": result.refusal,
        "problems": [
            (diagnostic, form.about(diagnostic), fix_titles(workspace.edited, diagnostic))
            for diagnostic in found[:MAX_PROBLEMS]
        ],
        **problem_counts(found, MAX_PROBLEMS),
    }


def patch_to(
    request: HttpRequest, stack: Stack, version: Version, operation: Operation | None = None
) -> tuple[Patch, PatchBase]:
    """To the version of a draft or an `operation`, from the operation that the request names as `base`."""
    asked = request.GET.get("base")
    base = PatchBase(stack, operation_named(stack.operations.all(), asked) if asked else None, operation)
    return Patch(Difference(Version(base.load(), reports.secrets_of(stack)), version)), base


def send_patch(
    request: HttpRequest, actor: Membership, stack: Stack, patch: Patch, base: PatchBase, name: str
) -> HttpResponse:
    """A patch with asterisks would not apply, so one that must hold a secret has to be asked for as such."""
    try:
        if patch.holds_secrets:
            if not actor.can_write:
                raise PermissionDenied("This patch holds a secret, which a reader may not see.")
            if "reveal" not in request.GET:
                raise PatchError("This patch holds a secret. Go back, and download it with its secrets.")
            audit.record(actor, audit.AuditAction.REVEALED, f"a patch of {stack}")
        title = (
            f"A change to the stack {stack.name}, from its files of {base.operation.created_at:%F %T} UTC."
        )
        text = patch.write(title, request.GET.get("folder", ""))
    except PatchError as refusal:
        return notice(request, actor, "No patch", refusal, 400)
    return download(text, "text/x-diff", f"{name}.patch")
