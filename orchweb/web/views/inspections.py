"""Stacks of someone else's Heat: reading one, keeping its copy, and following a pasted status reason.

`orchweb.heat` is large and seldom needed, so each view imports it when it is called.
"""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.inspections import operations
from orchweb.stacks.models import Stack
from orchweb.stacks.operations import RefusedError
from orchweb.web.access import in_project, on_stack, require_writer
from orchweb.web.display.diagnostics import Explanation
from orchweb.web.forms.inspections import InspectForm, LocateForm
from orchweb.web.forms.uploads import Attachments
from orchweb.web.pages import ask, page


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@in_project
def inspect(request: HttpRequest, actor: Membership) -> HttpResponse:
    clouds = list(actor.project.clouds.values_list("name", flat=True))
    if request.method == "GET":
        initial = {name: request.GET.get(name, "") for name in ("stack", "endpoint")}
        return page(request, actor, "web/inspect.html", {"form": InspectForm(clouds, initial=initial)})
    require_writer(actor)
    form = InspectForm(clouds, request.POST, Attachments.of_request(request))
    if form.is_valid() and (stack := _read(actor, form)):
        return redirect("web:stack", stack.pk)
    return page(request, actor, "web/inspect.html", {"form": form}, 400)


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
        blueprint = form.blueprint(list(Deployed(reading, settings.LIMITS).environment_files))
        blueprint = blueprint and with_deployed_templates(form.read, blueprint, reading, settings.LIMITS)
        return operations.save(actor, reading, blueprint, cloud=data["cloud"], access=access)
    except (HeatError, RefusedError) as error:
        form.add_error(None, str(error))
        return None


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@in_project
def locate_reason(request: HttpRequest, actor: Membership) -> HttpResponse:
    from orchweb.heat.locate import is_located, locate

    if request.method == "GET":
        return page(request, actor, "web/locate.html", {"form": LocateForm()})
    form = LocateForm(request.POST, Attachments.of_request(request))
    if not (form.is_valid() and (blueprint := form.blueprint())):
        return page(request, actor, "web/locate.html", {"form": form}, 400)
    report = locate(blueprint, form.cleaned_data["reason"], settings.LIMITS)
    causes = [Explanation.standalone(diagnostic) for diagnostic in report.diagnostics]
    context = {"form": form, "causes": causes, "found": is_located(report)}
    return page(request, actor, "web/locate.html", context)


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
        return ask(request, actor, f"Forget the copy of {stack}?", loss, "Forget the copy", back)
    try:
        operations.forget(actor, stack)
    except RefusedError as refusal:
        messages.error(request, str(refusal))
        return redirect("web:stack", stack.pk)
    messages.info(request, f"Forgot the copy {stack}. The stack itself is still at {stack.origin}.")
    return redirect("web:stacks")
