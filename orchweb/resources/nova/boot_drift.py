"""How a server differs in what it was booted with. Only a rebuild changes that."""

from collections.abc import Iterator
from hashlib import sha256

from orchweb.cloud.protocol import GENERATED_ID, CloudObject
from orchweb.resources import glance
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.drift import Drift
from orchweb.resources.nova import block_devices, images

_USER_DATA = "OS-EXT-SRV-ATTR:user_data"
_DIGEST = "user_data_digest"
"""In `data`: of the user data that the server was given. In a step's notes: of what the cloud shows."""


def without_user_data(step: StepContext, found: CloudObject) -> CloudObject:
    """An administrator is shown the user data, and its base64 would hide secrets from masking."""
    if _USER_DATA in found:
        step.note(_DIGEST, sha256((found[_USER_DATA] or "").encode()).hexdigest())
    return {key: value for key, value in found.items() if key != _USER_DATA}


def note_user_data(step: StepContext) -> None:
    """What the cloud shows is the server's own, unless some is known to be."""
    if digest := step.recall(_DIGEST):
        step.data.setdefault(_DIGEST, digest)


def forget_user_data(step: StepContext) -> None:
    step.data.pop(_DIGEST, None)


def has_earlier_edition(step: StepContext, found: CloudObject) -> bool:
    """Whether a server that was made elsewhere runs an image that may have had the template's name.

    Clouds renew their images under one name, and delete or hide the old ones.
    """
    if not (step["image"] and found.get("image")) or images.is_as_wanted(step, found):
        return False
    image = step.cloud.get(glance.IMAGE, image_id := found["image"]["id"])
    return bool(image["name"] == step.resource["image"] if image else GENERATED_ID.fullmatch(image_id))


def find(step: StepContext, found: CloudObject) -> Iterator[Drift]:
    is_other = step["image"] and found.get("image") and not images.is_as_wanted(step, found)
    if is_other and (step.resource.served or not has_earlier_edition(step, found)):
        yield Drift(("image",), step["image"], found["image"]["id"])
    if (digest := step.recall(_DIGEST)) and digest != step.data.get(_DIGEST, digest):
        is_rebuilt = step["user_data_update_policy"] == "REBUILD" and block_devices.own_image(step.values)
        yield Drift(("user_data",), "what the server was given", "another text", in_place=bool(is_rebuilt))
