from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from orchweb.cloud import compute_rules
from orchweb.cloud.protocol import CloudAction, CloudError, CloudObject, ConflictError, NotFoundError
from orchweb.hot.problems import Problem
from orchweb.resources import cinder, nova
from orchweb.resources.base import Step
from orchweb.resources.cinder import detaching, usage
from orchweb.resources.cloud_types.links import Ends, LinkType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import Drift
from orchweb.resources.fields import name_of, sure_refusals, text
from orchweb.resources.holdings import Asset, Holding, Need, held_object
from orchweb.resources.resource import Claim, Resource

_HONOURED = "honoured"
"""In `data`: whether the hypervisor gave the volume the `mountpoint` that was asked for."""


class VolumeAttachment(LinkType):
    """Attaches a volume to a server."""

    name = "OS::Cinder::VolumeAttachment"
    headlines = ("{mountpoint}",)
    phrase = "attachment"
    properties = {
        "instance_uuid": name_of(nova.SERVER, "The id of the server.", required=True, updatable=True),
        "volume_id": name_of(cinder.VOLUME, required=True, updatable=True),
        "mountpoint": text("The device to ask for. The hypervisor may pick another.", updatable=True),
    }
    hands_over = (Asset.VOLUME,)

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        return sure_refusals(compute_rules.in_mountpoint(values["mountpoint"]), "mountpoint")

    def is_busy_with(self, error: CloudError) -> bool:
        return nova.is_busy_with(error)

    def holdings(self, resource: Resource) -> Iterator[Holding]:
        if (ends := resource.data.get("ends")) and not resource.displaced:
            yield from held_object(resource, Asset.VOLUME, ends["volume_id"])

    def needs(self, resource: Resource) -> Iterator[Need]:
        return usage.needed(values_of(resource)["volume_id"], ("volume_id",))

    def identify(self, step: StepContext) -> str:
        return str(step["volume_id"])

    def claim(self, ends: Ends) -> Claim:
        return "attachment", ends["volume_id"]

    def excludes(self, step: StepContext, ends: Ends) -> bool:
        if ends["instance_uuid"] == step["instance_uuid"]:
            return False
        return not (step.cloud.get(cinder.VOLUME, ends["volume_id"]) or {}).get("multiattach")

    def is_upheld_by(self, heir: Resource, ends: Ends) -> bool:
        return bool(heir.data.get("ends", {}).get("instance_uuid") == ends["instance_uuid"])

    def exists(self, step: StepContext, ends: Ends) -> bool:
        return _attachment(step, ends) is not None

    def handle_create(self, step: StepContext) -> Step:
        if not (wait := super().handle_create(step)) and not _is_as_before(step):
            step.data[_HONOURED] = bool(step["mountpoint"]) and _other_device(step) is None
        return wait

    def compare(self, step: StepContext) -> Iterator[Drift]:
        """A repair would have to pull the disk from a running server, and might get the same device."""
        if step.data.get(_HONOURED) and (device := _other_device(step)):
            yield Drift(("mountpoint",), step["mountpoint"], device, in_place=False)

    def is_moving(self, step: StepContext, ends: Ends) -> bool:
        volume = step.cloud.get(cinder.VOLUME, ends["volume_id"])
        return volume is not None and volume["status"] in ("reserved", "attaching", "detaching")

    def join(self, step: StepContext, ends: Ends) -> None:
        device = {"device": ends["mountpoint"]} if ends["mountpoint"] else {}
        attachment = {"volumeId": ends["volume_id"], **device}
        step.cloud.act(nova.SERVER, ends["instance_uuid"], CloudAction.ATTACH_VOLUME, attachment)

    def undo(self, step: StepContext, ends: Ends, whose: str) -> Step:
        """Nova takes no volume off a suspended server, so one that this stack suspended is woken for it."""
        server_id, holders = ends["instance_uuid"], step.context.holders
        claim = nova.suspension(server_id)
        if not (holders.rivals(step.resource, claim) or step.heirs(claim)):
            return super().undo(step, ends, whose)
        is_to_part = not step.recall(f"parted {whose}") and self.exists(step, ends)
        if is_to_part and _is_suspended(step, server_id):
            return _wake(step, server_id)
        try:
            if wait := super().undo(step, ends, whose):
                return wait
        except ConflictError:
            if step.recall("overtaken") and not _is_suspended(step, server_id):
                raise
            step.note("overtaken")
            return step.wait("the server, which another attachment has just suspended again")
        if holders.is_kept(server_id) and not self._has_others(step, server_id):
            with suppress(ConflictError, NotFoundError):
                step.cloud.act(nova.SERVER, server_id, CloudAction.SUSPEND)
        return None

    def _has_others(self, step: StepContext, server_id: str) -> bool:
        """Whether another volume is being taken off the server. The last to leave suspends it again."""
        links = (step.cloud.get(nova.SERVER, server_id) or {}).get(nova.VOLUMES, ())
        return any(self.is_moving(step, {"volume_id": link["id"]}) for link in links)

    def separate(self, step: StepContext, ends: Ends) -> None:
        attachment = {"volumeId": ends["volume_id"]}
        step.cloud.act(nova.SERVER, ends["instance_uuid"], CloudAction.DETACH_VOLUME, attachment)

    def after_parting(self, step: StepContext, ends: Ends) -> Step:
        """Nova lets go a moment after Cinder does, and until then refuses to attach the volume again."""
        is_held = detaching.link_of(step, ends["instance_uuid"], ends["volume_id"])
        return step.wait("the server to let go of the volume") if is_held else None


def _attachment(step: StepContext, ends: Ends) -> CloudObject | None:
    links = (step.cloud.get(cinder.VOLUME, ends["volume_id"]) or {}).get("attachments", ())
    return next((link for link in links if link["server_id"] == ends["instance_uuid"]), None)


def _is_as_before(step: StepContext) -> bool:
    """Whether the step has left the attachment as it found it."""
    return step.resource.served and not step.recall("joined")


def _other_device(step: StepContext) -> str | None:
    device = (_attachment(step, step.values) or {}).get("device") or ""
    return None if device.removeprefix("/dev/") == step["mountpoint"].removeprefix("/dev/") else device


def _is_suspended(step: StepContext, server_id: str) -> bool:
    return (step.cloud.get(nova.SERVER, server_id) or {}).get("status") == "SUSPENDED"


def _wake(step: StepContext, server_id: str) -> Step:
    """One refusal may only mean that another attachment has come first."""
    try:
        step.cloud.act(nova.SERVER, server_id, CloudAction.RESUME)
    except ConflictError:
        if step.recall("not woken") and _is_suspended(step, server_id):
            raise
        step.note("not woken")
    return step.wait("the server to be resumed, so that it can let go of the volume")
