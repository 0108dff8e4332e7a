"""Stacks of someone else's Heat: reading one, keeping its copy, and following a pasted status reason.

`orchweb.heat` is large and seldom needed, so each view imports it when it is called.
"""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.inspections import operations
from orchweb.inspections.models import Copy
from orchweb.stacks.models import Stack
from orchweb.stacks.operations import RefusedError
from orchweb.web.access import in_project, on_stack, require_writer
from orchweb.web.forms.files import FilesForm
from orchweb.web.forms.inspections import InspectForm, LocateForm
from orchweb.web.pages import ask, page
from orchweb.web.uploads import receiving
from orchweb.web.uploads.attachments import Attachments


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@in_project
def inspect(request: HttpRequest, actor: Membership) -> HttpResponse:
    clouds = list(actor.project.clouds.values_list("name", flat=True))
    if request.method == "GET":
        initial = {name: request.GET.get(name, "") for name in ("stack", "endpoint", "keep")}
        return page(
            request, actor, "web/inspect.html", {"form": InspectForm(clouds, Attachments(), initial=initial)}
        )
    require_writer(actor)
    form = InspectForm(clouds, receiving.received(request), request.POST)
    if listing := _only_files(request, actor, "web/inspect.html", form):
        return listing
    if form.is_valid() and (stack := _read(actor, form)):
        return redirect("web:stack", stack.pk)
    return page(request, actor, "web/inspect.html", {"form": form}, 400)


def _only_files(
    request: HttpRequest, actor: Membership, template: str, form: FilesForm
) -> HttpResponse | None:
    """The answer to a post that only changes the files, for which the form need not be complete."""
    if receiving.ACTIONS.isdisjoint(request.POST):
        return None
    form.errors.clear()
    if receiving.wants_only_files(request):
        return render(request, "web/parts/attachments.html", {"form": form, "is_alone": True})
    return page(request, actor, template, {"form": form})


def _read(actor: Membership, form: InspectForm) -> Stack | None:
    from orchweb.heat.access import Access
    from orchweb.heat.client import HeatError
    from orchweb.heat.inspection.fetch import read
    from orchweb.heat.inspection.sources.checkout import with_deployed_templates
    from orchweb.heat.inspection.sources.deployed import Deployed

    data = form.cleaned_data
    try:
        if data["clouds_yaml"].strip() and not data["cloud"]:
            given = Access.of_clouds_yaml(data["clouds_yaml"], data["entry"])
        else:
            given = Access(None, data["endpoint"], data["token"])
        access = {} if data["cloud"] else given.to_json()
        reading = read(operations.connect(actor.project_id, data["cloud"], access), data["stack"])
        checkout = None
        if form.attachments.files:
            environments = form.environments_like(Deployed(reading, settings.LIMITS).environment_files)
            if environments is None:
                return None
            checkout = with_deployed_templates(
                form.read, form.blueprint(environments), reading, settings.LIMITS
            )
        return operations.save(
            actor, reading, checkout, cloud=data["cloud"], access=access, keeps_checkout=data["keep"]
        )
    except (HeatError, RefusedError) as error:
        form.add_error(None, str(error))
        return None


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@in_project
def locate_reason(request: HttpRequest, actor: Membership) -> HttpResponse:
    from orchweb.web.locating import trace_reason

    if request.method == "GET":
        return page(request, actor, "web/locate.html", {"form": LocateForm(Attachments())})
    form = LocateForm(receiving.received(request), request.POST)
    if listing := _only_files(request, actor, "web/locate.html", form):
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
