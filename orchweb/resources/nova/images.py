"""Saves a server's disk as an image, for a snapshot or a deletion policy, and restores it."""

from orchweb.cloud.protocol import CloudAction, CloudObject
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.resources import glance, nova
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.nova import block_devices
from orchweb.resources.resource import RESTORED, SAVED, Resource, shortened

RUNS = "restored_image"
"""In `data`: the image that a restored or an adopted server runs, in the place of its template's."""
MAX_NAME_LENGTH = 255


def save(step: StepContext) -> Step:
    """For a snapshot. A volume that the server was given is saved by its own resource, if at all."""
    server = step.resource
    boot = block_devices.boot_volume(step.values)
    is_outside = boot and ((volume := step.context.find(boot)) is None or volume.external)
    if is_outside or any(map(block_devices.is_made_by_nova, block_devices.mapping(step.values))):
        message = (
            "A volume of {name} is no resource of the stack and is not saved, so no restore is possible."
        )
        hint = "Make it an OS::Cinder::Volume, and give the server its id."
        server.warnings.append(codes.NOT_SAVED(message, name=server.name, hint=hint).as_warning())
        return None
    if not block_devices.own_image(step.values):  # The server has no disk of its own.
        step.data[SAVED] = {"kind": str(glance.IMAGE), "id": ""}
        return None
    name = shortened(f"{server.physical_name}-{server.started_at:%Y%m%d-%H%M%S-%f}", MAX_NAME_LENGTH)
    if image := image_named(step, name):
        step.data[SAVED] = {"kind": str(glance.IMAGE), "id": image["id"]}
    return wait_for(step, image)


def image_named(step: StepContext, name: str, at: tuple[str, ...] = ()) -> CloudObject | None:
    """The server's image of this name, which is begun if there is none."""
    images = step.cloud.objects(glance.IMAGE, name=name)
    if not images and not step.recall("imaged"):
        step.cloud.act(nova.SERVER, step.id, CloudAction.CREATE_IMAGE, {"name": name})
        step.note("imaged")
        return None
    if not images or any(image["status"] == "killed" for image in images):
        message = "The server's image could not be saved. The server is as it was."
        raise ProblemError(codes.CLOUD_ERROR(message, at=at))
    return max(images, key=lambda image: image["status"] == "active")


def wait_for(step: StepContext, image: CloudObject | None) -> Step:
    return None if image and image["status"] == "active" else step.wait("the server's image to be saved")


def to_restore(server: Resource) -> str:
    """During a restore: the id of the snapshot's image."""
    return str(server.data.get(RESTORED, {}).get(SAVED, {}).get("id", ""))


def to_boot(step: StepContext) -> str | None:
    return to_restore(step.resource) or block_devices.own_image(step.values)


def is_as_wanted(step: StepContext, found: CloudObject) -> bool:
    present = (found["image"] or {}).get("id")
    return present == block_devices.own_image(step.values) or (
        present == step.data.get(RUNS, "") and "image" not in step.pending
    )
