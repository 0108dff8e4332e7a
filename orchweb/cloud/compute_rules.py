"""What every Nova and Cinder refuses, whatever its settings. Validation and the local cloud share these.

No text repeats the value at fault, which may be a secret. What is not yet known breaks no rule.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from orchweb.cloud.protocol import Fields

LONGEST_TEXT = 255
LONGEST_TAG, MOST_TAGS = 60, 50
MOST_USER_DATA = 65_535 // 4 * 3
"""In bytes. Nova takes 65,535 characters of base64."""
SERVER_KEY_MARKS, VOLUME_KEY_MARKS = "-_:.", "-_:./"
"""What a key of metadata may hold beside letters, digits and spaces."""


class Flaw(NamedTuple):
    text: str
    at: tuple[str | int, ...] = ()
    """The place inside the value that was checked."""


def _is_made_of(text: str, marks: str) -> bool:
    return bool(re.fullmatch(f"[a-zA-Z0-9 {re.escape(marks)}]+", text))


def in_length(text: object, what: str) -> Iterator[Flaw]:
    if isinstance(text, str) and len(text) > LONGEST_TEXT:
        yield Flaw(f"{what} has {len(text):,} characters, and the cloud takes {LONGEST_TEXT} at most.")


def in_name(name: object) -> Iterator[Flaw]:
    """For Nova's objects."""
    yield from in_length(name, "The name")
    if isinstance(name, str) and (name != name.strip() or re.search(r"[\x00-\x1f\x7f]", name)):
        yield Flaw("The name must be one line, with no space at either end.")


def in_key_name(name: object) -> Iterator[Flaw]:
    yield from (flaws := list(in_name(name)))
    if name and isinstance(name, str) and not flaws and not _is_made_of(name, "-_.@"):
        yield Flaw("The name of a key pair may hold only letters, digits, spaces and the marks -_.@")


def in_metadata(metadata: Fields, marks: str) -> Iterator[Flaw]:
    for key, value in metadata.items():
        if len(key) > LONGEST_TEXT or not _is_made_of(key, marks):
            demand = f"from 1 to {LONGEST_TEXT} letters, digits, spaces or the marks {marks}"
            yield Flaw(f"A key of metadata must be {demand}", (key,))
        yield from (Flaw(flaw.text, (key,)) for flaw in in_length(value, "A value of metadata"))


def in_tags(tags: Sequence[object]) -> Iterator[Flaw]:
    if len(tags) > MOST_TAGS:
        yield Flaw(f"A server can have {MOST_TAGS} tags at most.")
    for index, tag in enumerate(tags):
        yield from (Flaw(flaw.text, (index,)) for flaw in in_tag(tag))


def in_tag(tag: object) -> Iterator[Flaw]:
    if isinstance(tag, str) and not re.fullmatch(f"[^,/]{{1,{LONGEST_TAG}}}", tag):
        yield Flaw(f"A tag must have from 1 to {LONGEST_TAG} characters, with no comma or slash.")


def in_user_data(size: int) -> Iterator[Flaw]:
    if size > MOST_USER_DATA:
        yield Flaw(f"The user data comes to {size:,} bytes, and Nova takes {MOST_USER_DATA:,} at most.")


def in_mountpoint(device: object) -> Iterator[Flaw]:
    if device and isinstance(device, str) and not re.fullmatch("/dev/[a-z]+[0-9]*", device):
        yield Flaw("The device must be a path such as /dev/vdb.")


def in_devices(devices: Sequence[Fields], has_image: bool) -> Iterator[Flaw]:
    """For the entries of `block_device_mapping_v2`, apart from the image's own."""
    for index, device in enumerate(devices):
        yield from (Flaw(flaw.text, (index, *flaw.at)) for flaw in _in_device(device, has_image))
    swaps = [index for index, device in enumerate(devices) if device.get("guest_format") == "swap"]
    if len(swaps) > 1:
        yield Flaw("A server can have only one swap disk.", (swaps[1],))
    is_root_taken = has_image and any(map(_is_volume_on_vda, devices))
    indexes = [0] * has_image + [device.get("boot_index", -1) for device in devices]
    if not is_root_taken and all(isinstance(index, int) for index in indexes):
        order = sorted(index for index in indexes if index >= 0)
        if not order or order != list(range(len(order))):
            yield Flaw(
                "The boot_index of the devices that can boot must count up from 0, with no gap or tie."
            )


def _is_volume_on_vda(device: Fields) -> bool:
    return device["destination_type"] == "volume" and device.get("device_name") in ("vda", "/dev/vda")


def _in_device(device: Fields, has_image: bool) -> Iterator[Flaw]:
    is_volume, name = device["destination_type"] == "volume", device.get("device_name")
    if isinstance(name, str) and not re.fullmatch("[a-zA-Z0-9._/-]*", name):
        yield Flaw("A device_name must be such as vdb or /dev/vdb.", ("device_name",))
    if has_image and _is_volume_on_vda(device):
        yield Flaw("The server's image is on vda, so no volume can be.", ("device_name",))
    if isinstance(size := device.get("volume_size"), int) and size < 1:
        yield Flaw("The size of a device must be at least 1.", ("volume_size",))
    if is_volume and device["source_type"] == "image" and size is None:
        yield Flaw("A volume that is made from an image needs a volume_size.")
    if isinstance(device.get("volume_type"), str) and (not is_volume or device["source_type"] == "volume"):
        yield Flaw(
            "Only a volume that is made along with the server can have a volume_type.", ("volume_type",)
        )
