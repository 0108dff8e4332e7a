"""The project's clouds. What is typed in to add one is never sent back, not even with a refusal."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from orchweb.accounts.members import require_admin
from orchweb.accounts.models import Membership
from orchweb.inspections import watches
from orchweb.stacks import operations
from orchweb.stacks.clouds import clouds_in
from orchweb.web.access import in_project, require_writer
from orchweb.web.forms.project import CloudForm
from orchweb.web.pages import ask, may_be_gone, page


def _show(request: HttpRequest, actor: Membership, status: int = 200, **context: Any) -> HttpResponse:
    watched = watches.watches_in(actor.project_id)
    clouds = [(cloud, watched.get(cloud.name)) for cloud in clouds_in(actor.project_id)]
    shared = {"clouds": clouds, "form": CloudForm()}
    return page(request, actor, "web/clouds.html", shared | context, status)


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
@in_project
def cloud_list(request: HttpRequest, actor: Membership) -> HttpResponse:
    if request.method != "POST":
        return _show(request, actor)
    require_admin(actor)
    names = list(actor.project.clouds.values_list("name", flat=True))
    if (form := CloudForm(request.POST, request.FILES, names=names)).is_valid():
        choices = {key: form.cleaned_data[key] for key in ("name", "entry", "replace", "password", "cacert")}
        try:
            added = operations.add_cloud(actor, form.cleaned_data["text"], **choices)
        except operations.RefusedError as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.info(request, f"Signed in to the cloud {added}, and stored its credentials.")
            return redirect("web:clouds")
    return _show(request, actor, 400, form=form)


@require_http_methods(["GET", "POST"])
@may_be_gone("cloud", "web:clouds")
@in_project
def change_cloud(request: HttpRequest, actor: Membership, name: str) -> HttpResponse:
    """A connection's test is shown at this address, so it may be opened again."""
    _require_cloud(actor, name)
    if request.method == "GET":
        return redirect("web:clouds")
    (require_writer if "test" in request.POST else require_admin)(actor)
    try:
        if "test" in request.POST:
            return _show(request, actor, tested=name, findings=operations.probe_cloud(actor, name))
        if "default" in request.POST:
            operations.set_default_cloud(actor, name)
        elif "watch" in request.POST:
            watches.start(actor, name, with_forgotten=request.POST["watch"] == "forgotten")
            messages.info(request, f"A worker is asking the cloud {name} for its Heat stacks.")
            return redirect("web:stacks")
        elif "unwatch" in request.POST:
            watches.stop(actor, name)
            messages.info(
                request, f"The Heat stacks of the cloud {name} are leaving the list. Heat keeps them."
            )
    except operations.RefusedError as refusal:
        messages.error(request, str(refusal))
    return redirect("web:clouds")


@require_http_methods(["GET", "POST"])
@may_be_gone("cloud", "web:clouds")
@in_project
def remove_cloud(request: HttpRequest, actor: Membership, name: str) -> HttpResponse:
    require_admin(actor)
    _require_cloud(actor, name)
    if request.method == "GET":
        loss = (
            "Its credentials are erased here, for good, and its Heat stacks leave the list. "
            "Nothing on the cloud itself is touched."
        )
        question = f"Remove the cloud {name}?"
        return ask(request, actor, question, loss, "Remove the cloud", reverse("web:clouds"))
    try:
        operations.remove_cloud(actor, name)
    except operations.RefusedError as refusal:
        messages.error(request, str(refusal))
    else:
        messages.info(request, f"Removed the cloud {name}, and its credentials.")
    return redirect("web:clouds")


def _require_cloud(actor: Membership, name: str) -> None:
    if name not in [cloud.name for cloud in clouds_in(actor.project_id)]:
        raise Http404
