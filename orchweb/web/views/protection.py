"""The page that lists, adds and lifts a stack's protections."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from orchweb.accounts.models import Membership
from orchweb.stacks import operations
from orchweb.stacks.models import Stack
from orchweb.web.access import on_stack, require_writer
from orchweb.web.pages import page

MAX_SUGGESTIONS = 500


@require_http_methods(["GET", "POST"])
@on_stack
def protection(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if request.method == "POST":
        require_writer(actor)
        try:
            if "lift" in request.POST:
                operations.unprotect(actor, stack, [request.POST["lift"]])
            else:
                whole = "whole" in request.POST
                operations.protect(actor, stack, () if whole else [request.POST.get("address", "").strip()])
        except operations.RefusedError as refusal:
            messages.error(request, str(refusal))
        return redirect("web:protection", stack.root_id)
    if not stack.is_root or stack.origin or stack.deleted_at:
        return redirect("web:stack", stack.root_id)
    addresses = stack.all_resources.order_by("address").values_list("address", flat=True).distinct()
    context = {
        "stack": stack,
        "addresses": addresses[:MAX_SUGGESTIONS],
        "address": request.GET.get("address", ""),
    }
    return page(request, actor, "web/protection.html", context)
