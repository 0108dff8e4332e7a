from collections.abc import Iterator

from orchweb.cloud.protocol import CloudAction
from orchweb.resources import cinder, nova
from orchweb.resources.base import Step
from orchweb.resources.cinder import usage
from orchweb.resources.cloud_types.links import Ends, LinkType
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.fields import name_of, text
from orchweb.resources.holdings import Asset, Holding, Need, held_object
from orchweb.resources.resource import Claim, Resource

_ATTACHED = "os-extended-volumes:volumes_attached"


class VolumeAttachment(LinkType):
    """Attaches a volume to a server."""

    name = "OS::Cinder::VolumeAttachment"
    phrase = "attachment"
    properties = {
        "instance_uuid": name_of(nova.SERVER, "The id of the server.", required=True, updatable=True),
        "volume_id": name_of(cinder.VOLUME, required=True, updatable=True),
        "mountpoint": text("The device to ask for. The hypervisor may pick another.", updatable=True),
    }
    hands_over = (Asset.VOLUME,)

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
        volume = step.cloud.get(cinder.VOLUME, ends["volume_id"])
        return any(
            link["server_id"] == ends["instance_uuid"] for link in (volume or {}).get("attachments", ())
        )

    def is_moving(self, step: StepContext, ends: Ends) -> bool:
        volume = step.cloud.get(cinder.VOLUME, ends["volume_id"])
        return volume is not None and volume["status"] in ("reserved", "attaching", "detaching")

    def join(self, step: StepContext, ends: Ends) -> None:
        device = {"device": ends["mountpoint"]} if ends["mountpoint"] else {}
        attachment = {"volumeId": ends["volume_id"], **device}
        step.cloud.act(nova.SERVER, ends["instance_uuid"], CloudAction.ATTACH_VOLUME, attachment)

    def separate(self, step: StepContext, ends: Ends) -> None:
        attachment = {"volumeId": ends["volume_id"]}
        step.cloud.act(nova.SERVER, ends["instance_uuid"], CloudAction.DETACH_VOLUME, attachment)

    def after_parting(self, step: StepContext, ends: Ends) -> Step:
        """Nova lets go a moment after Cinder does, and until then refuses to attach the volume again."""
        attached = (step.cloud.get(nova.SERVER, ends["instance_uuid"]) or {}).get(_ATTACHED, ())
        is_held = any(link["id"] == ends["volume_id"] for link in attached)
        return step.wait("the server to let go of the volume") if is_held else None
