"""From a copy's page: what Heat would do, and the take-over. From the new stack's: the release."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods
from msgspec.structs import replace

from orchweb.accounts.models import Membership
from orchweb.inspections import planning, takeovers
from orchweb.inspections.models import Copy
from orchweb.stacks import operations
from orchweb.stacks.models import LOCAL, HeatOwner, Stack
from orchweb.web import saved_forms
from orchweb.web.access import on_stack, require_writer
from orchweb.web.display.diagnostics import Explanation
from orchweb.web.editing.plans import ShownPlan
from orchweb.web.forms.takeovers import HeatPlanForm, TakeOverForm
from orchweb.web.pages import Context, ask, page
from orchweb.web.uploads import receiving
from orchweb.web.views.inspections import only_files, opened

MAX_LISTED = 200


def _copy_of(request: HttpRequest, actor: Membership, stack: Stack) -> Copy | None:
    if request.method == "POST":
        require_writer(actor)
    return Copy.objects.filter(pk=stack.pk).first() if actor.can_write else None


def _still_reading(request: HttpRequest, actor: Membership, template: str, context: Context) -> HttpResponse:
    """`js/sending.js` sends the form again by itself."""
    response = page(request, actor, template, context | {"is_reading": True}, 202)
    response["Retry-After"] = "1"
    return response


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@on_stack
@saved_forms.saving(HeatPlanForm)
def plan(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if _copy_of(request, actor, stack) is None:
        return redirect("web:stack", stack.root_id)
    template, context = "web/takeovers/plan.html", dict[str, object](stack=stack)
    if request.method == "GET":
        return page(
            request, actor, template, context | opened(HeatPlanForm, saved_forms.reopen(request, actor))
        )
    context["form"] = form = HeatPlanForm(receiving.received(request), request.POST)
    if listing := only_files(request, actor, template, form, stack=stack):
        return listing
    if form.is_valid():
        try:
            reading = planning.fresh_reading(actor, stack, in_full=False)
            if wanted := form.checkout_for(reading):
                checked = planning.plan_update(
                    reading, replace(wanted, parameters=form.cleaned_data["parameters"])
                )
                causes = list(map(Explanation.standalone, checked.diagnostics[:MAX_LISTED]))
                context |= {"checked": checked, "plan": ShownPlan(checked.plan), "causes": causes}
                context["environments"] = wanted.environments
        except planning.StillReadingError:
            return _still_reading(request, actor, template, context)
        except operations.RefusedError as refusal:
            form.add_error(None, str(refusal))
    return page(request, actor, template, context, 400 if form.errors else 200)


@require_http_methods(["GET", "POST"])
@sensitive_post_parameters()
@on_stack
def take_over(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if (copy := _copy_of(request, actor, stack)) is None:
        return redirect("web:stack", stack.root_id)
    clouds = [*actor.project.clouds.values_list("name", flat=True), LOCAL]
    initial = {"name": copy.heat_name, "cloud": copy.cloud or clouds[0]}
    form = TakeOverForm(clouds, request.POST if request.method == "POST" else None, initial=initial)
    template = "web/takeovers/take_over.html"
    context: Context = {"stack": stack, "form": form}
    if form.is_valid():
        data = form.cleaned_data
        try:
            reading = planning.fresh_reading(actor, stack, in_full=True)
            wanted = takeovers.TakeOverRequest(
                reading, data["name"], data["cloud"], copy.plan, data["parameters"]
            )
            if request.POST.get("confirmed") == wanted.digest:
                return redirect("web:stack", takeovers.take_over(actor, wanted).pk)
            planned = takeovers.plan_take_over(actor, wanted)
        except planning.StillReadingError:
            return _still_reading(
                request, actor, template, context | {"digest": request.POST.get("confirmed")}
            )
        except operations.RefusedError as refusal:
            form.add_error(
                None, "The stack cannot be taken over yet." if refusal.diagnostics else str(refusal)
            )
            found = refusal.diagnostics
        else:
            found = planned.diagnostics
            context |= {"planned": planned, "digest": wanted.digest, "listed": planned.resources[:MAX_LISTED]}
        context["causes"] = list(map(Explanation.standalone, found[:MAX_LISTED]))
    return page(request, actor, template, context, 400 if form.errors else 200)


@require_http_methods(["GET", "POST"])
@on_stack
def release(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    require_writer(actor)
    if request.method == "GET" and (owner := HeatOwner.of(stack)):
        loss = (
            f"The server updates {owner} to give its resources the policy Retain, verifies that, and then "
            "deletes that stack. The resources stay as they are, and only orchweb owns them. "
            "It cannot be undone."
        )
        return ask(
            request, actor, f"Have Heat let go of {stack}?", loss, "Release it in Heat", _page_of(stack)
        )
    if request.method == "POST":
        try:
            takeovers.begin_release(actor, stack)
        except operations.RefusedError as refusal:
            messages.error(request, str(refusal))
    return redirect(_page_of(stack))


@require_http_methods(["GET", "POST"])
@on_stack
def give_back(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    require_writer(actor)
    if (owner := HeatOwner.of(stack)) is None:
        return redirect(_page_of(stack))
    if request.method == "GET":
        loss = f"The stack is forgotten here. Its resources stay as they are, with {owner}."
        return ask(request, actor, f"Give {stack} back to Heat?", loss, "Give it back", _page_of(stack))
    try:
        operations.abandon(actor, stack)
    except operations.RefusedError as refusal:
        messages.error(request, str(refusal))
    return redirect(_page_of(stack))


def _page_of(stack: Stack) -> str:
    return reverse("web:stack", args=[stack.root_id])
