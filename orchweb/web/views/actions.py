"""The buttons on a stack's page. A button that may destroy something first shows a page that names it."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.engine.plan.model import Plan
from orchweb.engine.state import Action
from orchweb.stacks import operations
from orchweb.stacks.models import Stack
from orchweb.web.access import on_stack, require_writer
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.plans import ShownPlan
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


def _shown(request: HttpRequest, plan: Plan) -> Context:
    """With a link for each resource whose delete has failed, which gives up on it or takes that back."""
    shown, given_up = ShownPlan(plan), request.GET.getlist("give_up")
    stuck = [
        (address, address in given_up, urlencode({"give_up": sorted({*given_up} ^ {address})}, doseq=True))
        for address in shown.losses.stuck
    ]
    return {"plan": shown, "losses": shown.losses, "stuck": stuck, "given_up": given_up}


def _as_confirmed(
    request: HttpRequest, operation: Callable[..., None]
) -> Callable[[Membership, Stack], None]:
    form = request.POST
    return partial(operation, confirmed=form.get("confirmed"), give_up=form.getlist("give_up"))


@require_http_methods(["GET", "POST"])
@on_stack
def retry(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    def describe() -> Context:
        plan = operations.plan_retry(actor, stack, request.GET.getlist("give_up"))
        return _shown(request, plan) | {"has_draft": Workspace.of(actor, stack).draft.size}

    if request.method == "POST":
        return _perform(request, actor, stack, _as_confirmed(request, operations.retry))
    return _confirm(request, actor, stack, "web/retry.html", describe)


@require_http_methods(["GET", "POST"])
@on_stack
def cancel(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    def describe() -> Context:
        if not (stack.in_progress and stack.action in (Action.CREATE, Action.UPDATE)):
            raise operations.UnsupportedError(f"There is nothing to cancel: {stack} is {stack.state}.")
        try:
            return _shown(request, operations.plan_rollback(actor, stack))
        except operations.RefusedError as refusal:
            return {"no_rollback": str(refusal)}

    if request.method == "POST":
        chosen = request.POST.get("rollback")
        rollback = chosen == "yes" if chosen else not stack.disable_rollback
        stop = partial(operations.cancel, rollback=rollback, confirmed=request.POST.get("confirmed"))
        return _perform(request, actor, stack, stop)
    return _confirm(request, actor, stack, "web/cancel.html", describe)


@require_http_methods(["GET", "POST"])
@on_stack
def repair(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    def describe() -> Context:
        return _shown(request, operations.plan_repair(actor, stack))

    if request.method == "POST":
        confirmed = request.POST.get("confirmed", "")
        return _perform(request, actor, stack, partial(operations.repair, confirmed=confirmed))
    return _confirm(request, actor, stack, "web/repair.html", describe)


@require_POST
@on_stack
def check(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    return _perform(request, actor, stack, operations.check)


@require_http_methods(["GET", "POST"])
@on_stack
def delete(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    def describe() -> Context:
        return _shown(request, operations.plan_delete(actor, stack, request.GET.getlist("give_up")))

    if request.method == "POST" and stack.action == Action.DELETE and (stack.in_progress or stack.deleted_at):
        require_writer(actor)
        messages.info(request, f"{stack} {'has been' if stack.deleted_at else 'is being'} deleted already.")
        return redirect("web:stack", stack.root_id)
    if request.method == "POST" and stack.is_root:
        return _perform(request, actor, stack, _as_confirmed(request, operations.delete))
    return _confirm(request, actor, stack, "web/delete.html", describe)
