from itertools import count

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.examples import EXAMPLES, Example
from orchweb.stacks import operations
from orchweb.stacks.clouds import clouds_in
from orchweb.stacks.models import LOCAL, Stack
from orchweb.web.access import in_project, require_writer
from orchweb.web.causes import Explanation
from orchweb.web.forms import StackForm
from orchweb.web.pages import page
from orchweb.web.uploads import Attachments


def _example(name: str) -> Example:
    if name not in EXAMPLES:
        raise Http404
    return EXAMPLES[name]


def _free_name(actor: Membership, stem: str) -> str:
    like = Stack.objects.visible_to(actor).roots().live().filter(name__startswith=stem)
    taken = set(like.values_list("name", flat=True))
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)


@require_POST
@in_project
def launch_example(request: HttpRequest, actor: Membership, name: str) -> HttpResponse:
    require_writer(actor)
    blueprint, options = _example(name).blueprint(), operations.Options(cloud=LOCAL)
    while True:
        try:
            stack = operations.create(actor, _free_name(actor, name), blueprint, options)
            return redirect("web:stack", stack.pk)
        except operations.NameTakenError:
            continue  # Another request took it just now.
        except operations.RefusedError as refusal:
            messages.error(request, str(refusal))
            return redirect("web:stacks")


@require_http_methods(["GET", "POST"])
@in_project
def new_stack(request: HttpRequest, actor: Membership) -> HttpResponse:
    require_writer(actor)

    def show(form: StackForm, status: int = 200, **context: object) -> HttpResponse:
        form.offer(clouds_in(actor.project_id))
        return page(request, actor, "web/new_stack.html", {"form": form, **context}, status)

    if request.method == "GET":
        return show(_blank_form(actor, request.GET.get("example")))
    attachments = Attachments.of_request(request)
    if "attach" in request.POST or "remove" in request.POST:
        return show(StackForm(attachments, initial=request.POST.dict()))
    form = StackForm(attachments, request.POST)
    if not form.is_valid():
        return show(form, 400)
    rehearse = form.cleaned_data["rehearse"]
    options = operations.Options(
        cloud=LOCAL if rehearse else form.cleaned_data["cloud"] or None, rehearse=rehearse
    )
    try:
        stack = operations.create(actor, form.cleaned_data["name"], form.blueprint(), options)
        return redirect("web:stack", stack.pk)
    except operations.RefusedError as refusal:
        located = [one for one in refusal.diagnostics if one.path != "stack_name"]
        for one in refusal.diagnostics:
            if one.path == "stack_name":
                form.add_error("name", f"{one.message} {one.hint}")
        if not refusal.diagnostics:
            form.add_error(None, str(refusal))
        status = 409 if isinstance(refusal, operations.NameTakenError) else 400
        return show(form, status, explanations=[Explanation.of_refusal(one) for one in located])


def _blank_form(actor: Membership, example: str | None) -> StackForm:
    if not example:
        return StackForm(Attachments())
    blueprint = _example(example).blueprint()
    initial = {
        "name": _free_name(actor, example),
        "cloud": LOCAL,
        "root": blueprint.template,
        "environments": "\n".join(blueprint.environments),
    }
    return StackForm(
        Attachments({name: text.encode() for name, text in blueprint.files.items()}), initial=initial
    )
