"""Runs operations from the admin console, on the stacks that were ticked."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from orchweb.accounts.models import Membership, Role
from orchweb.engine.plan.model import Plan
from orchweb.engine.protection import described
from orchweb.stacks import operations
from orchweb.stacks.models import Resource, Stack
from orchweb.stacks.operations.guard import require_writer

MAX_LISTED = 200


def _actor(request: HttpRequest, stack: Stack) -> Membership:
    user = request.user
    assert isinstance(user, User)
    above_all = Membership(user=user, project=stack.project, role=Role.ADMIN)
    return above_all if user.is_superuser else user.memberships.get(project=stack.project)


def _status(stack: Stack) -> str:
    return f"The stack {stack} is {stack.state}."


def _report(request: HttpRequest, stack: Stack, refusal: operations.RefusedError) -> None:
    """The console capitalises a message, so none begins with a name."""
    messages.error(request, f"Stack {stack}: {refusal}")


def protection_of(stack: Stack) -> str:
    return f"Protected in {stack}: {described(stack.protected)}."


def run_on_each(
    request: HttpRequest,
    stacks: Iterable[Stack],
    operation: Callable[[Membership, Stack], None],
    outcome: Callable[[Stack], str] = _status,
) -> None:
    for stack in stacks:
        try:
            operation(_actor(request, stack), stack)
        except operations.RefusedError as refusal:
            _report(request, stack, refusal)
        else:
            messages.success(request, outcome(stack))


def run_once_confirmed(
    request: HttpRequest,
    ticked: QuerySet[Any],
    stacks: Iterable[Stack],
    verb: str,
    planner: Callable[[Membership, Stack], Plan],
    operation: Callable[..., None],
    *,
    always_ask: bool = False,
) -> HttpResponse | None:
    """Show the plans first, if one destroys a cloud object. `stacks` are what the `ticked` rows stand for."""
    if "confirmed" in request.POST:
        run_on_each(
            request,
            (stack for stack in stacks if f"plan-{stack.pk}" in request.POST),
            lambda actor, stack: operation(actor, stack, confirmed=request.POST[f"plan-{stack.pk}"]),
        )
        return None
    plans: dict[Stack, Plan] = {}
    for stack in stacks:
        try:
            require_writer(actor := _actor(request, stack), stack)
            plans[stack] = planner(actor, stack)
        except operations.RefusedError as refusal:
            _report(request, stack, refusal)
    if not any(always_ask or plan.needs_consent for plan in plans.values()):
        run_on_each(
            request, plans, lambda actor, stack: operation(actor, stack, confirmed=plans[stack].digest)
        )
        return None
    context = {
        "title": f"{verb} these stacks?",
        "verb": verb,
        "action": request.POST["action"],
        "plans": [(stack, plan, plan.losses) for stack, plan in plans.items()],
        "ticked": ticked.values_list("pk", flat=True),
        "checkbox": ACTION_CHECKBOX_NAME,
        "max_listed": MAX_LISTED,
    }
    return TemplateResponse(request, "admin/confirm_plans.html", admin.site.each_context(request) | context)


def roots_of(rows: QuerySet[Stack] | QuerySet[Resource]) -> QuerySet[Stack]:
    return Stack.objects.filter(pk__in=rows.values_list("root", flat=True))


def retry_roots(request: HttpRequest, rows: QuerySet[Stack] | QuerySet[Resource]) -> HttpResponse | None:
    return run_once_confirmed(request, rows, roots_of(rows), "Retry", operations.plan_retry, operations.retry)
