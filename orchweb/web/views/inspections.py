"""Stacks of someone else's Heat: reading one, keeping its copy, and following a pasted status reason.

`orchweb.heat` is large and seldom needed, so a view imports it when it is called.
"""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from orchweb.accounts.models import Membership
from orchweb.inspections import operations
from orchweb.inspections.models import Copy
from orchweb.stacks.models import Stack, Worker
from orchweb.stacks.operations import RefusedError
from orchweb.web import inspecting, saved_forms
from orchweb.web.access import in_project, memberships, on_stack, require_writer
from orchweb.web.forms.files import FilesForm
from orchweb.web.forms.inspections import InspectForm, LocateForm
from orchweb.web.models import PendingInspection, SavedForm
from orchweb.web.pages import Context, ask, may_be_gone, page
from orchweb.web.uploads import receiving
from orchweb.web.uploads.attachments import Attachments


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@in_project
@saved_forms.saving(InspectForm)
def inspect(request: HttpRequest, actor: Membership) -> HttpResponse:
    if request.method == "GET":
        saved = saved_forms.reopen(request, actor)
        actor = saved.member if saved else actor
        initial = {name: request.GET.get(name, "") for name in ("stack", "endpoint", "keep")}
        form_class = partial(InspectForm, inspecting.cloud_names(actor), initial=initial)
        return page(request, actor, "web/inspect.html", opened(form_class, saved))
    require_writer(actor)
    form = InspectForm(inspecting.cloud_names(actor), receiving.received(request), request.POST)
    if listing := only_files(request, actor, "web/inspect.html", form):
        return listing
    if form.is_valid():
        pending = inspecting.begin(actor, form, key := saved_forms.key_in(request))
        return redirect(reverse("web:inspection", args=[pending.pk], query={"form": key} if key else None))
    return page(request, actor, "web/inspect.html", {"form": form}, 400)


def opened(form_class: Callable[..., FilesForm], saved: SavedForm | None) -> Context:
    """A blank form, or one as it was saved, which need not be complete."""
    if saved is None:
        return {"form": form_class(Attachments())}
    (form := form_class(*saved_forms.entered_in(saved))).errors.clear()
    return {"form": form, "is_saved": True}


def only_files(
    request: HttpRequest, actor: Membership, template: str, form: FilesForm, **context: object
) -> HttpResponse | None:
    """The answer to a post that only changes the files, for which the form need not be complete."""
    if receiving.ACTIONS.isdisjoint(request.POST):
        return None
    form.errors.clear()
    if receiving.wants_only_files(request):
        return render(request, "web/parts/attachments.html", {"form": form, "is_alone": True})
    return page(request, actor, template, {"form": form, **context})


@require_safe
def inspection(request: HttpRequest, inspection_id: UUID) -> HttpResponse:
    """202 until a worker has read the stack, and then its copy, or the form again with what went wrong."""
    pending = get_object_or_404(PendingInspection, pk=inspection_id, member__in=memberships(request))
    if pending.copy_id:
        return redirect("web:stack", pending.copy_id)
    errors = pending.errors
    if pending.due_at and pending.due_at <= timezone.now() and not Worker.any_alive():
        errors = {NON_FIELD_ERRORS: ["No worker is running. The stack is read if one starts within an hour."]}
    if errors:
        form = inspecting.refused_form(pending, errors)
        return page(request, pending.member, "web/inspect.html", {"form": form}, 400)
    waiting = page(request, pending.member, "web/inspecting.html", {"name": pending.fields["stack"]}, 202)
    waiting["Refresh"] = "1"
    return waiting


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@in_project
@saved_forms.saving(LocateForm, for_readers=True)
def locate_reason(request: HttpRequest, actor: Membership) -> HttpResponse:
    from orchweb.web.locating import trace_reason

    if request.method == "GET":
        saved = saved_forms.reopen(request, actor)
        return page(request, saved.member if saved else actor, "web/locate.html", opened(LocateForm, saved))
    form = LocateForm(receiving.received(request), request.POST)
    if listing := only_files(request, actor, "web/locate.html", form):
        return listing
    trace = trace_reason(form) if form.is_valid() else None
    return page(request, actor, "web/locate.html", {"form": form, "trace": trace}, 200 if trace else 400)


@require_POST
@on_stack
def refresh(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    require_writer(actor)
    try:
        operations.refresh(actor, stack)
    except RefusedError as refusal:
        messages.error(request, str(refusal))
    return redirect("web:stack", stack.pk)


@require_http_methods(["GET", "POST"])
@may_be_gone("copy", "web:stacks")
@on_stack
def forget(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    require_writer(actor)
    if request.method == "GET":
        back = reverse("web:stack", args=[stack.root_id])
        if not (stack.origin and stack.is_root):
            return redirect(back)
        loss = f"The copy, its files and its credentials go. The stack itself stays at {stack.origin}."
        if not stack.deleted_at and Copy.objects.filter(pk=stack.pk).exclude(watch=None).exists():
            loss += " It stays out of the list until you inspect it, or an admin asks for it under Clouds."
        return ask(request, actor, f"Forget the copy of {stack}?", loss, "Forget the copy", back)
    try:
        operations.forget(actor, stack)
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect("web:stack", stack.pk)
    messages.info(request, f"Forgot the copy {stack}. The stack itself is still at {stack.origin}.")
    return redirect("web:stacks")
