"""What the views of the editor, the preview and the history share."""

from functools import wraps

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.stacks.models import Stack
from orchweb.web.access import View, on_stack, require_writer
from orchweb.web.display.diagnostics import problem_counts
from orchweb.web.editing import checking
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.patches import Patch, PatchError
from orchweb.web.forms.parameters import ParameterForm
from orchweb.web.pages import Context, download, notice

MAX_PROBLEMS = 100


def editable(view: View) -> View:
    """As `on_stack`, for a root stack that the user can change."""

    @on_stack
    @wraps(view)
    def guarded(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
        require_writer(actor)
        if not stack.is_root:
            return redirect(reverse("web:edit", args=[stack.root_id], query={"file": stack.file}))
        if stack.origin or stack.deleted_at:
            why = f"is a read-only copy of a stack at {stack.origin}" if stack.origin else "has been deleted"
            return notice(request, actor, "This stack cannot be edited", f"{stack} {why}.", 409)
        return view(request, actor, stack)

    return guarded


def problems_of(workspace: Workspace, result: checking.CheckResult) -> Context:
    form, found = ParameterForm(workspace.edited), result.diagnostics
    return {
        "stack": workspace.stack,
        "overtaken_by": workspace.overtaken_by,
        "refusal": result.refusal,
        "problems": [(diagnostic, form.about(diagnostic)) for diagnostic in found[:MAX_PROBLEMS]],
        **problem_counts(found, MAX_PROBLEMS),
    }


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
            audit.record(actor, audit.AuditAction.REVEALED, f"a patch of {stack}")
        text = patch.write(f"A change to the stack {stack.name}.", request.GET.get("folder", ""))
    except PatchError as refusal:
        return notice(request, actor, "No patch", refusal, 400)
    return download(text, "text/x-diff", f"{name}.patch")
