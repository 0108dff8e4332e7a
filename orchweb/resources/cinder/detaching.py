"""Takes a volume off its servers for a change that Cinder makes only to a free one, and puts it back."""

from contextlib import suppress

from orchweb.cloud.protocol import CloudAction, CloudObject, NotFoundError
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.resources import nova
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types.step import StepContext

_AWAY = "detached_from"
"""In `data`: by server, the attachment to make again. It outlasts a crash, and an update that fails."""


def link_of(step: StepContext, server_id: str, volume_id: str) -> CloudObject | None:
    """The attachment as Nova has it. Nova lets go a moment after Cinder does."""
    links = (step.cloud.get(nova.SERVER, server_id) or {}).get(nova.VOLUMES, ())
    return next((link for link in links if link["id"] == volume_id), None)


def take_off(step: StepContext, found: CloudObject) -> Step:
    away = step.data.get(_AWAY, {})
    if new := [link for link in found["attachments"] if link["server_id"] not in away]:
        step.data[_AWAY] = away | {link["server_id"]: _request(step, link) for link in new}
        return Wait("its attachments to be stored", 0)
    for server_id in (link["server_id"] for link in found["attachments"]):
        _once(step, server_id, CloudAction.DETACH_VOLUME, {"volumeId": step.id}, "detaching the volume from")
        return step.wait("the volume to be detached")
    is_held = any(link_of(step, server_id, step.id) for server_id in away)
    return step.wait("the server to let go of the volume") if is_held else None


def put_back(step: StepContext, found: CloudObject) -> Step:
    present = [link["server_id"] for link in found["attachments"]]
    for server_id, request in step.data.get(_AWAY, {}).items():
        if server_id in present or step.cloud.get(nova.SERVER, server_id) is None:
            continue
        if found["status"] != "reserved" and not link_of(step, server_id, step.id):
            _once(step, server_id, CloudAction.ATTACH_VOLUME, request, "attaching the volume again to")
        return step.wait("the volume to be attached again")
    step.data.pop(_AWAY, None)
    return None


def _request(step: StepContext, attachment: CloudObject) -> CloudObject:
    goes_along = (link_of(step, attachment["server_id"], step.id) or {}).get("delete_on_termination")
    request = {"volumeId": step.id, "device": attachment["device"]}
    return request | ({"delete_on_termination": True} if goes_along else {})


def _once(step: StepContext, server_id: str, action: CloudAction, request: CloudObject, doing: str) -> None:
    if step.recall(milestone := f"{action} {server_id}"):
        message = "The cloud gave up {doing} the server {id}."
        raise ProblemError(codes.CLOUD_ERROR(message, doing=doing, id=server_id))
    with suppress(NotFoundError):
        step.cloud.act(nova.SERVER, server_id, action, request)
    step.note(milestone)
