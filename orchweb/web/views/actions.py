"""The buttons on a stack's page."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.stacks import operations
from orchweb.stacks.models import Resource, Stack
from orchweb.web.access import on_stack, require_writer
from orchweb.web.pages import page


def _perform(
    request: HttpRequest, actor: Membership, stack: Stack, operation: Callable[[Membership, Stack], None]
) -> HttpResponse:
    require_writer(actor)
    try:
        operation(actor, stack)
    except operations.RefusedError as refusal:
        messages.error(request, str(refusal))
    return redirect("web:stack", stack.root_id)


@require_POST
@on_stack
def retry(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    return _perform(request, actor, stack, operations.retry)


@require_POST
@on_stack
def cancel(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    return _perform(request, actor, stack, partial(operations.cancel, rollback=not stack.disable_rollback))


@require_http_methods(["GET", "POST"])
@on_stack
def delete(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if not stack.is_root:
        return redirect("web:stack", stack.pk)
    if request.method == "POST":
        return _perform(request, actor, stack, operations.delete)
    require_writer(actor)
    built = Resource.objects.filter(root=stack).exclude(action="INIT").exclude(kind="template")
    counts = built.values("kind", "deletion_policy", "external").annotate(count=Count("pk")).order_by("kind")
    return page(request, actor, "web/delete.html", {"stack": stack, "counts": counts})
