"""The editor. It shows a `file` at a `line`, or else the parameters, and `reveal` shows their secrets."""

import posixpath
from collections import Counter
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe
from rich.text import Text

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.stacks.models import Revision, Stack
from orchweb.web.access import View, on_stack, require_writer
from orchweb.web.editing import checking, placeholders
from orchweb.web.editing.drafts import EditError, Workspace
from orchweb.web.editing.versions import BOM
from orchweb.web.models import Draft
from orchweb.web.pages import Context, page
from orchweb.web.parameters import ParameterForm, key_of

MOST_PROBLEMS = 100


def editable(view: View) -> View:
    """As `on_stack`, for a root stack that the user can change."""

    @on_stack
    @wraps(view)
    def guarded(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
        require_writer(actor)
        if not stack.is_root:
            return redirect(reverse("web:edit", args=[stack.root_id], query={"file": stack.file}))
        if stack.origin or stack.deleted_at:
            why = f"is a read-only copy of a stack at {stack.origin}" if stack.origin else "has been deleted"
            notice = {"title": "This stack cannot be edited", "text": f"{stack} {why}."}
            return page(request, actor, "web/notice.html", notice, 409)
        return view(request, actor, stack)

    return guarded


@require_safe
@editable
def edit(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    workspace, query = Workspace.of(actor, stack), request.GET
    blueprint, revealed = workspace.edited.blueprint, "reveal" in query
    file = None if "parameter" in query else query.get("file", blueprint.template)
    if revealed and (file is None or file in blueprint.files):
        audit.record(actor, audit.Deed.REVEALED, f"{file or 'the parameters'} of {stack}")
    context = {
        "stack": stack,
        "workspace": workspace,
        "file": file,
        "files": _listing(workspace),
        "revealed": revealed,
        "stamp": workspace.stamp(file),
    }
    context |= _parameters(workspace, revealed) if file is None else _file(workspace, file, revealed)
    return page(request, actor, "web/edit.html", context)


def _listing(workspace: Workspace) -> list[Context]:
    """The root, the environments in their order, and then the rest by folder."""
    blueprint, now = workspace.edited.blueprint, workspace.edited.files
    roles = {blueprint.template: "Root template"} | dict.fromkeys(blueprint.environments, "Environments")
    rest = sorted(now | workspace.base.files, key=posixpath.split)
    return [
        {
            "name": name,
            "section": roles.get(name) or f"{posixpath.dirname(name) or '.'}/",
            "short": posixpath.basename(name) or name,
            "changed": name in workspace.draft.files,
            "removed": name not in now,
        }
        for name in dict.fromkeys([*filter(now.__contains__, roles), *rest])
    ]


def _file(workspace: Workspace, name: str, revealed: bool) -> Context:
    version, facts = workspace.edited, {"changed": name in workspace.draft.files}
    if name not in version.files:
        return facts | {"absence": "operator" if name in version.blueprint.files else "missing"}
    if "\0" in (text := version.text(name) or "") or text.encode(errors="replace").decode() != text:
        return facts | {"absence": "binary"}
    concealed, secrets = placeholders.conceal(version, name)
    return facts | {
        "text": (text if revealed else concealed).removeprefix(BOM),
        "sealed": placeholders.seal(secrets),
        "has_secrets": bool(secrets),
        "reconstructed": workspace.base.is_flattened(name),
        "is_yaml": version.is_parsed(name) or name.endswith((".yaml", ".yml")),
    }


def _parameters(workspace: Workspace, revealed: bool) -> Context:
    form = ParameterForm(workspace.edited)
    has_secrets = any(one.secret and one.value for one in form.fields.values())
    kept = {} if revealed else form.conceal()
    return {
        "parameters": form,
        "kept": kept,
        "sealed": placeholders.seal(kept),
        "has_secrets": has_secrets,
        "changed": bool(workspace.draft.parameters) or workspace.draft.environments is not None,
    }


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
        lines = posted["environments"].replace("\0", "").splitlines()
        workspace.set_environments([line.strip() for line in lines if line.strip()])


@require_safe
@editable
def problems(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    workspace = Workspace.of(actor, stack)
    found = problems_of(workspace, checking.recheck(actor, workspace))
    failures = [(one, _last_words(one.deploy_stderr)) for one in checking.failures(workspace)]
    return render(request, "web/parts/problems.html", found | {"failures": failures})


def _last_words(stderr: str | None) -> str:
    return Text.from_ansi("\n".join((stderr or "").strip().splitlines()[-3:])).plain[-600:]


def problems_of(workspace: Workspace, verdict: checking.Verdict) -> Context:
    form, found = ParameterForm(workspace.edited), verdict.diagnostics
    return {
        "stack": workspace.stack,
        "overtaken_by": workspace.overtaken_by,
        "refusal": verdict.refusal,
        "problems": [(one, form.about(one)) for one in found[:MOST_PROBLEMS]],
        "errors": sum(one.is_error for one in found),
        "severities": Counter(one.severity for one in found).items(),
        "unlisted": len(found[MOST_PROBLEMS:]),
    }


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
            on_file: dict[str | None, Callable[[str], None]] = {
                "remove": workspace.remove,
                "revert": workspace.revert,
            }
            if verb == "add":
                file = workspace.add(file or "", environment="environment" in posted)
            elif verb in on_file and file is not None:
                on_file[verb](file)
            elif verb == "revert":
                workspace.draft.parameters, workspace.draft.environments = {}, None
            elif verb == "merge":
                workspace.catch_up()
                file = next((one.file for one in checking.slips(workspace)), None)
                if file is None:
                    return redirect("web:preview", stack.pk)
            else:
                raise BadRequest("The form's hidden fields are damaged.")
    except EditError as refusal:
        messages.error(request, str(refusal))
        return redirect("web:edit", stack.pk)
    query = {"parameter": ""} if file is None else {"file": file.encode(errors="replace")}
    return redirect(reverse("web:edit", args=[stack.pk], query=query))
