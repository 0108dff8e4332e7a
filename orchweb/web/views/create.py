"""Launching a stack, from the form or from an example."""

from itertools import count

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from orchweb.accounts.models import Membership
from orchweb.examples import EXAMPLES, Example
from orchweb.graph import planned
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.stacks import operations, reports
from orchweb.stacks.clouds import clouds_in
from orchweb.stacks.models import LOCAL, Stack
from orchweb.web import saved_forms
from orchweb.web.access import in_project, require_writer
from orchweb.web.display.diagnostics import Explanation, problem_counts
from orchweb.web.forms.new_stack import StackForm
from orchweb.web.pages import Context, page
from orchweb.web.planned_graph import draw_planned
from orchweb.web.uploads import packing, receiving
from orchweb.web.uploads.attachments import Attachments
from orchweb.web.uploads.selection import Entry

MAX_SHOWN = 30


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
@sensitive_post_parameters()
@in_project
@saved_forms.saving(StackForm)
def new_stack(request: HttpRequest, actor: Membership) -> HttpResponse:
    """A post may only change the form's files, `shape` its parameters' fields, or `check` it."""
    if request.method == "GET":
        return _open(request, actor)
    require_writer(actor)
    posted, attachments = request.POST, receiving.received(request)
    form = StackForm(attachments, posted, finished=not posted.keys() & {*receiving.ACTIONS, "shape", "check"})
    if receiving.wants_only_files(request):
        return render(request, "web/parts/attachments.html", {"form": form, "is_alone": True})
    if "shape" in posted:
        return _show(request, actor, form, is_fragment=True)
    if "check" in posted:
        return _show(request, actor, form, is_fragment=True, **_planned(request, actor, form))
    saved_forms.save(request, actor, form.to_keep(form.data), form.packed)
    is_saved = bool(saved_forms.key_in(request))
    if posted.keys() & receiving.ACTIONS:
        return _show(request, actor, form, is_saved=is_saved)
    return _create(request, actor, form, {"refused": True, "is_saved": is_saved})


def _open(request: HttpRequest, actor: Membership) -> HttpResponse:
    if saved := saved_forms.reopen(request, actor):
        require_writer(saved.member)
        form = StackForm(*saved_forms.entered_in(saved), finished=False)
        return _show(request, saved.member, form, is_saved=True, has_made_stack=saved.has_made_stack)
    require_writer(actor)
    form = _first_form(actor, request.GET.get("example"))
    return _show(request, actor, form, unsent=saved_forms.latest_unsent(request, actor))


def _create(request: HttpRequest, actor: Membership, form: StackForm, refused: Context) -> HttpResponse:
    if not form.is_valid() or not form.attachments.is_settled or form.blueprint is None:
        return _show(request, actor, form, 400, **refused)
    try:
        stack = operations.create(actor, form.cleaned_data["name"], form.blueprint, _options(form))
        fields, attachments = form.without(reports.secrets_of(stack))
        saved_forms.save(request, actor, fields, packing.pack(attachments), has_made_stack=True)
        return redirect("web:stack", stack.pk)
    except operations.RefusedError as refusal:
        for diagnostic in refusal.diagnostics:
            if diagnostic.path == "stack_name":
                form.add_error("name", f"{diagnostic.message} {diagnostic.hint}")
        if not refusal.diagnostics:
            form.add_error(None, str(refusal))
        located = [diagnostic for diagnostic in refusal.diagnostics if diagnostic.path != "stack_name"]
        status = 409 if isinstance(refusal, operations.NameTakenError) else 400
        return _show(request, actor, form, status, **refused, **_explained(form, located))


def _show(
    request: HttpRequest, actor: Membership, form: StackForm, status: int = 200, **context: object
) -> HttpResponse:
    form.offer(clouds_in(actor.project_id))
    return page(request, actor, "web/new_stack.html", {"form": form, **context}, status)


def _options(form: StackForm) -> operations.Options:
    rehearse = form.cleaned_data["rehearse"]
    cloud = LOCAL if rehearse else form.cleaned_data.get("cloud") or None
    return operations.Options(
        cloud=cloud, rehearse=rehearse, timeout_mins=form.cleaned_data.get("timeout_mins")
    )


def _planned(request: HttpRequest, actor: Membership, form: StackForm) -> Context:
    if form.blueprint is None or form.parameter_form is None:
        return {}
    try:
        validation = operations.validate(actor, form.blueprint, _options(form), looks_ahead=True)
    except operations.RefusedError as refusal:
        return {"checked": True, "refusal": str(refusal)}
    given, fields = form.blueprint.parameters, form.parameter_form.fields
    return {
        "checked": True,
        "awaited": [field.label for name, field in fields.items() if field.required and name not in given],
        "failures": validation.failures,
        "quotas": validation.quotas,
        "resources": sum(1 for _ in validation.root.walk()),
        **_explained(form, validation.diagnostics),
        **draw_planned(request, planned.of_validation(validation, "stack")),
    }


def _explained(form: StackForm, diagnostics: list[Diagnostic]) -> Context:
    fields = form.parameter_form
    explanations = [
        (
            Explanation.standalone(form.attachments.with_reason(diagnostic, form.cleaned_data["root"])),
            fields.about(diagnostic) if fields else "",
        )
        for diagnostic in diagnostics[:MAX_SHOWN]
    ]
    return {"explanations": explanations, **problem_counts(diagnostics, MAX_SHOWN)}


def _first_form(actor: Membership, example: str | None) -> StackForm:
    if not example:
        return StackForm(Attachments())
    blueprint = _example(example).blueprint()
    files: dict[str, Entry] = {name: text.encode() for name, text in blueprint.files.items()}
    attachments = Attachments(files, blueprint.template, list(blueprint.environments))
    return StackForm(attachments, {"name": _free_name(actor, example), "cloud": LOCAL}, finished=False)
