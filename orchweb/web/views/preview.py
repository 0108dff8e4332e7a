"""What a draft would do, and applying it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from orchweb.accounts.models import Membership
from orchweb.engine.plan.planner import preview as plan_of
from orchweb.graph import planned
from orchweb.stacks import operations
from orchweb.stacks.models import Stack
from orchweb.web.access import reveals
from orchweb.web.editing import checking
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.plans import ShownPlan
from orchweb.web.editing.refactoring import Refactoring
from orchweb.web.pages import Context, page
from orchweb.web.planned_graph import draw_planned, redraw_planned
from orchweb.web.views.common import editable, patch_to, problems_of, send_patch, workspace_of

MAX_TWINS = 20
_OUT_OF_DATE = (
    "The stack or your draft changed after that preview, so nothing was applied. This one is current."
)


@require_http_methods(["GET", "POST"])
@editable
def preview(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    workspace = workspace_of(request, actor, stack)
    if request.method == "GET":
        return page(request, actor, "web/preview.html", _context(request, actor, workspace))
    if workspace.draft.size and (refusal := _apply(actor, workspace, request.POST)):
        context = _context(request, actor, workspace) | {"not_applied": refusal}
        return page(request, actor, "web/preview.html", context, 409)
    return redirect("web:stack", stack.pk)


def _apply(actor: Membership, workspace: Workspace, form: QueryDict) -> str:
    """Only what was previewed is applied. Returns why not, if it is not."""
    stack, blueprint = workspace.stack, workspace.edited.blueprint
    if form.get("stamp") != workspace.fingerprint or workspace.overtaken_by:
        return _OUT_OF_DATE
    if mistakes := checking.editing_mistakes(workspace):
        return mistakes[0].message
    try:
        operations.update(
            actor,
            stack,
            blueprint,
            Refactoring.read(form).options,
            after=stack.operation_id,
            confirmed=form.get("confirmed"),
            uploaded=(),
        )
    except operations.RefusedError as refusal:
        return str(refusal)
    Workspace.change(actor, stack, lambda current: current.forget(workspace.draft))
    return ""


def _context(request: HttpRequest, actor: Membership, workspace: Workspace) -> Context:
    stack = workspace.stack
    refactoring = Refactoring.read(request.POST if request.method == "POST" else request.GET)
    context: Context = {"stack": stack, "workspace": workspace, "refactoring": refactoring}
    if not workspace.draft.size:
        return context
    difference = workspace.difference(revealed=reveals(request, actor, f"a draft of {stack}"))
    patch, base = patch_to(request, stack, workspace.edited)
    context |= {"difference": difference, "patch": patch, "patch_base": base, "stamp": workspace.fingerprint}
    if workspace.overtaken_by:
        return context
    result = checking.check(actor, workspace, refactoring.options)
    context |= problems_of(workspace, result)
    changes = result.refused_changes
    if result.validation:
        changes = (plan := ShownPlan(plan_of(result.validation))).changes
        graph = planned.of_validation(result.validation, stack.name, plan.changes)
        context |= {"plan": plan} | draw_planned(request, graph)
    moves = [change.suggested_move for change in changes if change.suggested_move][:MAX_TWINS]
    twins = [(move, refactoring.with_moves([move]).query) for move in moves]
    return context | {"twins": twins, "all_twins": refactoring.with_moves(moves).query}


@require_safe
def planned_graph(request: HttpRequest) -> HttpResponse:
    """A graph that this user was shown, folded anew. The answer is empty if it is no longer kept."""
    context = redraw_planned(request)
    return render(request, "web/parts/planned_graph.html", context) if context else HttpResponse(status=204)


@require_safe
@editable
def draft_patch(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    workspace = Workspace.of(actor, stack)
    if mistakes := checking.editing_mistakes(workspace):
        messages.error(request, f"There is no patch yet. {mistakes[0].message}")
        return redirect("web:preview", stack.pk)
    return send_patch(request, actor, stack, *patch_to(request, stack, workspace.edited), stack.name)
