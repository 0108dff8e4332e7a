"""The buttons on a stack's page. Those that may destroy something first show a page that names it."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.engine.state import Action
from orchweb.stacks import operations
from orchweb.stacks.models import Resource, Stack
from orchweb.web.access import on_stack, require_writer
from orchweb.web.editing.drafts import Workspace, last_tried
from orchweb.web.editing.plans import Losses, Plan
from orchweb.web.pages import Context, page

_OVERTAKEN = "Another operation began after that page was shown, so nothing was done."


def _perform(
    request: HttpRequest, actor: Membership, stack: Stack, operation: Callable[[Membership, Stack], None]
) -> HttpResponse:
    """A confirmation names the operation that it was `after`, and holds only until there is another."""
    require_writer(actor)
    try:
        if request.POST.get("after", str(stack.operation_id)) != str(stack.operation_id):
            raise operations.BusyError(_OVERTAKEN)
        operation(actor, stack)
    except operations.RefusedError as refusal:
        messages.error(request, str(refusal))
    return redirect("web:stack", stack.root_id)


def _confirm(
    request: HttpRequest, actor: Membership, stack: Stack, template: str, describe: Callable[[], Context]
) -> HttpResponse:
    require_writer(actor)
    if stack.is_root and not stack.origin and not stack.deleted_at:
        try:
            return page(request, actor, template, {"stack": stack, **describe()})
        except operations.RefusedError as refusal:
            messages.error(request, str(refusal))
    return redirect("web:stack", stack.pk)


@require_http_methods(["GET", "POST"])
@on_stack
def retry(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    def describe() -> Context:
        plan = Plan(operations.plan_update(actor, stack, last_tried(stack).load()))
        return {"plan": plan, "losses": plan.losses, "has_draft": Workspace.of(actor, stack).draft.size}

    if request.method == "POST":
        return _perform(request, actor, stack, operations.retry)
    return _confirm(request, actor, stack, "web/retry.html", describe)


@require_http_methods(["GET", "POST"])
@on_stack
def cancel(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    def describe() -> Context:
        if not (stack.in_progress and stack.action in (Action.CREATE, Action.UPDATE)):
            raise operations.UnsupportedError(f"There is nothing to cancel: {stack} is {stack.state}.")
        made = Resource.objects.filter(root=stack, acted_in=stack.operation_id, action=Action.CREATE)
        return {"losses": Losses.of_rows(made)}

    if request.method == "POST":
        chosen = request.POST.get("rollback")
        rollback = chosen == "yes" if chosen else not stack.disable_rollback
        return _perform(request, actor, stack, partial(operations.cancel, rollback=rollback))
    return _confirm(request, actor, stack, "web/cancel.html", describe)


@require_POST
@on_stack
def check(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    return _perform(request, actor, stack, operations.check)


@require_http_methods(["GET", "POST"])
@on_stack
def delete(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if request.method == "POST" and stack.is_root:
        return _perform(request, actor, stack, operations.delete)
    built = Resource.objects.filter(root=stack)
    return _confirm(request, actor, stack, "web/delete.html", lambda: {"losses": Losses.of_rows(built)})
