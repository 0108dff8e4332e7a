"""Stacks and their outputs, from the annotated rows of `api.queries`."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NotRequired, TypedDict
from uuid import UUID

from orchweb.api.masking import Masker
from orchweb.api.responses.links import Link, Urls, link
from orchweb.engine import status_reasons
from orchweb.engine.state import Action, StackState
from orchweb.heat import wording
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value
from orchweb.stacks.models import Output, Stack

_NEVER_UPDATED = (Action.INIT, Action.CREATE, Action.ADOPT)


class OutputSummary(TypedDict):
    output_key: str
    description: str


class OutputDetail(OutputSummary):
    """It has `output_error` if it is broken, and `output_reason` if it reads what was never built."""

    output_value: Value
    output_error: NotRequired[str]
    output_reason: NotRequired[str]


class StackIdentity(TypedDict):
    id: UUID
    links: list[Link]


class StackSummary(StackIdentity):
    stack_name: str
    description: str
    stack_status: str
    stack_status_reason: str
    creation_time: datetime
    updated_time: datetime | None
    deletion_time: datetime | None
    stack_owner: str | None
    parent: UUID | None
    stack_user_project_id: str
    tags: list[str]
    cloud: str
    rehearse: bool
    drifted: bool
    origin: str | None


class StackDetail(StackSummary):
    template_description: str
    parameters: dict[str, str]
    disable_rollback: bool
    timeout_mins: int | None
    capabilities: list[str]
    notification_topics: list[str]
    outputs: NotRequired[list[OutputDetail]]


def stack_identity(stack: Stack, urls: Urls) -> StackIdentity:
    return {"id": stack.pk, "links": [link("self", urls.stack(stack.name, stack.pk))]}


def stack_summary(stack: Any, urls: Urls) -> StackSummary:
    return {
        **stack_identity(stack, urls),
        "stack_name": stack.name,
        "description": stack.description,
        "stack_status": stack.state,
        "stack_status_reason": stack.reason,
        "creation_time": stack.created_at,
        "updated_time": None if stack.action in _NEVER_UPDATED else stack.updated_at,
        "deletion_time": stack.deleted_at,
        "stack_owner": stack.username,
        "parent": stack.parent_id,
        "stack_user_project_id": stack.project_id,
        "tags": stack.tags,
        "cloud": stack.root_cloud,
        "rehearse": stack.root_rehearse,
        "drifted": stack.has_drift,
        "origin": stack.root_origin or None,
    }


def stack_detail(stack: Any, outputs: Iterable[Output] | None, urls: Urls, masker: Masker) -> StackDetail:
    description = stack.description or wording.NO_DESCRIPTION
    detail: StackDetail = {
        **stack_summary(stack, urls),  # type: ignore[typeddict-item]
        "description": description,
        "template_description": description,
        "parameters": parameters_as_text(stack, Secrets() if masker.reveals else masker.secrets),
        "disable_rollback": stack.disable_rollback,
        "timeout_mins": stack.root_timeout_mins,
        "capabilities": [],
        "notification_topics": [],
    }
    if outputs is not None:
        detail["outputs"] = [output_detail(output, masker) for output in outputs]
    return detail


def parameters_as_text(stack: Stack | StackState, secrets: Secrets) -> dict[str, str]:
    """Heat shows every parameter as text, and a hidden one to nobody."""

    def text(name: str, value: Value) -> str:
        if isinstance(value, list) and name not in stack.json_parameters:
            return ",".join(map(str, value))
        return json.dumps(value) if isinstance(value, list | dict) else str(value)

    marked = secrets.mark_settings(stack.parameters)
    return {name: text(name, secrets.mask_value(value)) for name, value in marked.items()}


def output_summary(output: Output) -> OutputSummary:
    return {"output_key": output.name, "description": output.description or wording.NO_OUTPUT_DESCRIPTION}


def output_detail(output: Output, masker: Masker) -> OutputDetail:
    detail: OutputDetail = {
        **output_summary(output),  # type: ignore[typeddict-item]
        "output_value": masker.value(output.value),
    }
    if output.errors:
        detail["output_error"] = status_reasons.output_error(output.diagnostics)
    elif output.note:
        detail["output_reason"] = output.note
    return detail
