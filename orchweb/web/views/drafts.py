"""Changes to a draft: saving what is typed, and the editor's buttons."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from orchweb.accounts.models import Membership
from orchweb.stacks.models import Revision, Stack
from orchweb.web.editing import checking, placeholders
from orchweb.web.editing.drafts import EditError, Workspace
from orchweb.web.forms.fields import names_in
from orchweb.web.forms.parameters import ParameterForm, key_of
from orchweb.web.models import Draft
from orchweb.web.views.common import editable


@require_POST
@editable
def save(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    """`stamp` says what the page last saw, so that one tab does not overwrite another unasked."""
    posted, file = request.POST, request.POST.get("file")
    try:
        with Workspace.changing(actor, stack, _seen(stack, posted)) as workspace:
            before = workspace.stamp(file)
            if file is None:
                _save_parameters(workspace, posted)
            else:
                workspace.write(file, posted.get("text", ""), placeholders.unseal(posted.get("sealed", "")))
            if before not in (posted.get("stamp", before), stamp := workspace.stamp(file)):
                raise _OverwriteError
    except EditError as refusal:
        return JsonResponse({"refusal": str(refusal)}, status=400)
    except _OverwriteError:
        return JsonResponse({"refusal": "You have changed this in another tab.", "stamp": before}, status=409)
    draft = workspace.draft
    changed = file in draft.files if file is not None else draft.size > len(draft.files)
    syntax = None if file is None else checking.syntax_mark(workspace.edited, file)
    return JsonResponse({"stamp": stamp, "changed": changed, "changes": draft.size, "syntax": syntax})


class _OverwriteError(Exception):
    pass


def _seen(stack: Stack, posted: QueryDict) -> Revision | None:
    if not (base := posted.get("base", "")[:18]).isdecimal():
        return None
    operation = stack.operations.filter(revision_id=int(base)).first()
    return operation.revision if operation else None


def _save_parameters(workspace: Workspace, posted: QueryDict) -> None:
    values = ParameterForm(workspace.edited).read(posted.dict())
    for name, secret in placeholders.unseal(posted.get("sealed", "")).items():
        if key_of(name) in posted.getlist("unset"):
            values[name] = None
        elif not posted.get(key_of(name)):
            values[name] = secret
    workspace.set_parameters(values)
    if "environments" in posted:
        workspace.set_environments(names_in(posted.get("environments", "").replace("\0", "")))


@require_POST
@editable
def change_draft(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    """The editor's buttons, other than saving."""
    posted, file = request.POST, request.POST.get("file")
    if (verb := posted.get("do")) == "discard":
        Draft.objects.filter(stack=stack, user=actor.user).delete()
        return redirect("web:edit", stack.pk)
    try:
        with Workspace.changing(actor, stack) as workspace:
            if verb == "add":
                file = workspace.add(file or "", environment="environment" in posted)
            elif verb == "remove" and file is not None:
                workspace.remove(file)
            elif verb == "revert" and file is not None:
                workspace.revert(file)
            elif verb == "revert":
                workspace.draft.parameters, workspace.draft.environments = {}, None
            elif verb == "merge":
                workspace.catch_up()
                file = next((mistake.file for mistake in checking.editing_mistakes(workspace)), None)
                if file is None:
                    return redirect("web:preview", stack.pk)
            else:
                raise BadRequest("The form's hidden fields are damaged.")
    except EditError as refusal:
        messages.error(request, str(refusal))
        return redirect("web:edit", stack.pk)
    query = {"parameter": ""} if file is None else {"file": file}
    return redirect(reverse("web:edit", args=[stack.pk], query=query))
