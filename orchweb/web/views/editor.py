"""The editor, which shows a `file` at a `line`, or else the parameters. `reveal` shows secrets."""

import posixpath

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from orchweb.accounts.models import Membership
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.secrets import Secrets
from orchweb.stacks import reports
from orchweb.stacks.models import Stack
from orchweb.web.access import reveals
from orchweb.web.display.streams import Stream
from orchweb.web.editing import checking, placeholders
from orchweb.web.editing.assistance import Assistant
from orchweb.web.editing.drafts import Workspace
from orchweb.web.editing.versions import BOM
from orchweb.web.forms.parameters import ParameterForm
from orchweb.web.pages import Context, page
from orchweb.web.views.common import editable, problems_of, workspace_of

_QUESTIONS = {"completions": Assistant.completions, "hover": Assistant.hover, "fixes": Assistant.fixes}


@require_safe
@editable
def edit(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    workspace, query = workspace_of(request, actor, stack), request.GET
    blueprint = workspace.edited.blueprint
    file = None if "parameter" in query else query.get("file", blueprint.template)
    exists = file is None or file in blueprint.files
    revealed = exists and reveals(request, actor, f"{file or 'the parameters'} of {stack}")
    context = {
        "stack": stack,
        "workspace": workspace,
        "file": file,
        "files": _listing(workspace),
        "revealed": revealed,
        "wants_failed": query.get("from") == "failed",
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
    if "\0" in (text := version.text(name) or ""):
        return facts | {"absence": "binary"}
    concealed, secrets = placeholders.hide_secrets(version, name)
    return facts | {
        "text": (text if revealed else concealed).removeprefix(BOM),
        "sealed": placeholders.seal(secrets),
        "has_secrets": bool(secrets),
        "functions": FUNCTIONS.keys(),
        "reconstructed": workspace.base.is_flattened(name),
        "is_yaml": version.is_parsed(name) or name.endswith((".yaml", ".yml")),
    }


def _parameters(workspace: Workspace, revealed: bool) -> Context:
    form = ParameterForm(workspace.edited)
    has_secrets = any(field.secret and field.value for field in form.fields.values())
    kept = {} if revealed else form.conceal()
    return {
        "parameters": form,
        "kept": kept,
        "sealed": placeholders.seal(kept),
        "has_secrets": has_secrets,
        "changed": bool(workspace.draft.parameters) or workspace.draft.environments is not None,
    }


@require_safe
@editable
def problems(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    workspace = workspace_of(request, actor, stack)
    found = problems_of(workspace, checking.recheck(actor, workspace))
    secrets = reports.secrets_of(stack)
    failures = [(failure, _end_of_stderr(failure, secrets)) for failure in checking.failures(workspace)]
    return render(request, "web/changes/problems.html", found | {"failures": failures})


@require_POST
@editable
def assist(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    """Answers what is `asked` about an `offset` in the `text` of a `file`, and saves nothing."""
    posted, version = request.POST, workspace_of(request, actor, stack).edited
    file, offset = posted.get("file", ""), posted.get("offset", "")[:9]
    text = posted.get("text", "").replace("\r\n", "\n")
    if posted.get("asked") not in _QUESTIONS or not offset.isdecimal():
        raise BadRequest("The form's hidden fields are damaged.")
    if file not in version.files or len(text) > settings.LIMITS.file_bytes:
        return JsonResponse({})
    hidden = placeholders.unseal(posted.get("sealed", ""))
    assistant = Assistant(version, file, text, int(offset), hidden, reports.secrets_of(stack))
    return JsonResponse(_QUESTIONS[posted.get("asked", "")](assistant))


def _end_of_stderr(failure: Diagnostic, secrets: Secrets) -> str:
    stderr = Stream("deploy_stderr", failure.resource or "", failure.deploy_stderr or "", secrets).text
    return "\n".join(stderr.strip().splitlines()[-3:])[-600:]
