"""Changes to a draft: saving what is typed, and the editor's buttons."""

from collections.abc import Callable
from functools import partial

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
from orchweb.web.editing.starts import Start, running
from orchweb.web.forms.fields import names_in
from orchweb.web.forms.parameters import ParameterForm, key_of
from orchweb.web.views.common import editable

_MERGES: dict[str, Callable[[Workspace], list[str] | None]] = {
    "merge": Workspace.catch_up,
    "bring-in": Workspace.bring_in_attempt,
    "take-out": Workspace.take_out_attempt,
    "keep": Workspace.keep_attempt,
}


@require_POST
@editable
def save(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    """`stamp` says what the page last saw, so that one tab does not overwrite another unasked."""
    posted, file = request.POST, request.POST.get("file")

    def write(workspace: Workspace) -> str:
        before = workspace.stamp(file)
        if file is None:
            _save_parameters(workspace, posted)
        else:
            workspace.write(file, posted.get("text", ""), placeholders.unseal(posted.get("sealed", "")))
        if before not in (posted.get("stamp", before), after := workspace.stamp(file)):
            raise _OverwriteError(before)
        return after

    try:
        workspace, stamp = Workspace.change(actor, stack, write, _seen(stack, posted))
    except EditError as refusal:
        return JsonResponse({"refusal": str(refusal)}, status=400)
    except _OverwriteError as other:
        said = {"refusal": "You have changed this in another tab.", "stamp": str(other)}
        return JsonResponse(said, status=409)
    draft = workspace.draft
    changed = file in draft.files if file is not None else draft.size > len(draft.files)
    syntax = None if file is None else checking.syntax_mark(workspace.edited, file)
    answer = {"stamp": stamp, "changed": changed, "changes": draft.size, "syntax": syntax}
    return JsonResponse(answer | {"deleted": bool(stack.deleted_at), "undoable": bool(workspace.undoable)})


class _OverwriteError(Exception):
    """Its text is the stamp of what would have been overwritten."""


def _seen(stack: Stack, posted: QueryDict) -> Start | None:
    def revision(field: str) -> Revision | None:
        number = posted.get(field, "")[:18]
        operation = stack.operations.filter(revision_id=int(number)).first() if number.isdecimal() else None
        return operation.revision if operation else None

    return Start(base, revision("running")) if (base := revision("base")) else None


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
    posted = request.POST
    verb, start = posted.get("do", ""), _seen(stack, posted)
    try:
        if verb in _MERGES:
            workspace, remarks = Workspace.change(actor, stack, _MERGES[verb], start)
            for remark in remarks or ():
                messages.info(request, remark)
            query = _after_merge(workspace, posted)
        else:
            workspace, file = Workspace.change(actor, stack, partial(_press, verb=verb, posted=posted), start)
            query = {"parameter": ""} if file is None else {"file": file}
    except EditError as refusal:
        messages.error(request, str(refusal))
        workspace, query = Workspace.of(actor, stack, start), {}
    if query is None:
        return redirect("web:preview", stack.pk)
    if workspace.draft.running_id and verb != "discard":
        query["from"] = "failed"
    return redirect(reverse("web:edit", args=[stack.pk], query=query))


def _press(workspace: Workspace, verb: str, posted: QueryDict) -> str | None:
    """Return the file to show next, or None for the parameters."""
    file = posted.get("file")
    match verb:
        case "add":
            return workspace.add(file or "", environment="environment" in posted)
        case "remove" if file is not None:
            workspace.remove(file)
        case "revert" if file is not None:
            workspace.revert(file)
        case "revert":
            workspace.revert_parameters()
        case "discard":
            workspace.discard()
            return running(workspace.stack).template
        case "undo":
            workspace.undo()
            if file is not None and file not in workspace.edited.files:
                return workspace.edited.blueprint.template
        case "forgo-undo":
            workspace.forgo_undo()
        case _:
            raise BadRequest("The form's hidden fields are damaged.")
    return file


def _after_merge(workspace: Workspace, posted: QueryDict) -> dict[str, str] | None:
    """The editor's query, which opens the first conflict if there is one. None leads to the preview."""
    if mistake := next((found for found in checking.editing_mistakes(workspace) if found.file), None):
        return {"file": mistake.file or "", "line": str(mistake.line)}
    if "stay" not in posted:
        return None
    if (file := posted.get("file")) is None:
        return {"parameter": ""}
    return {"file": file, "line": posted.get("line", "")} if file in workspace.edited.files else {}
