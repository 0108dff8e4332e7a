"""A server's disks, from either of Heat's two notations."""

from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud import compute_rules
from orchweb.cloud.facts import Demand
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Unknown
from orchweb.resources import cinder
from orchweb.resources.fields import absent, at_least_one, at_most_one, given, non_empty, sure_refusals
from orchweb.resources.holdings import numbered
from orchweb.resources.resource import RESTORED, Find

OLD, NEW = "block_device_mapping", "block_device_mapping_v2"
_ROOT = ("vda", "/dev/vda")
_SOURCES = {"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"}
_ORIGINS = {OLD: ("volume_id", "snapshot_id"), NEW: (*_SOURCES, "swap_size", "ephemeral_size")}
_BLANK = {
    "source_type": "blank",
    "destination_type": "local",
    "boot_index": -1,
    "delete_on_termination": True,
}
_FILLINGS = ("image", "imageRef", "snapshot_id", "source_volid", "backup_id")
_PASSED_ON = (
    "device_name",
    "device_type",
    "disk_bus",
    "boot_index",
    "volume_size",
    "volume_type",
    "delete_on_termination",
)


def own_image(values: Mapping[str, Any]) -> Any:
    """The image to boot. Nova passes it over for a volume that the older notation puts on vda."""
    devices = values[OLD] if isinstance(values[OLD], list) else ()
    is_passed_over = any(isinstance(device, dict) and device["device_name"] in _ROOT for device in devices)
    return None if is_passed_over else values["image"]


def mistakes(values: Mapping[str, Any]) -> Iterator[Problem]:
    yield from (malformed := list(_malformed(values)))
    if not malformed and _is_settled(values):
        yield from _unbootable({**values, "image": own_image(values)})


def _malformed(values: Mapping[str, Any]) -> Iterator[Problem]:
    yield from at_most_one(values, OLD, NEW)
    for name, sources in _ORIGINS.items():
        for index, device in enumerate(values[name] if isinstance(values[name], list) else ()):
            if isinstance(device, dict):
                yield from at_most_one(device, *sources, at=("properties", name, index))
                if absent(device.get("ephemeral_format")):
                    yield from at_least_one(device, *sources, at=("properties", name, index))


def _is_settled(values: Mapping[str, Any]) -> bool:
    """Whether all is known of the devices but the ids of resources that are yet to be made."""
    if not all(isinstance(values[name], list | None) for name in (OLD, NEW)):
        return False
    return all(
        isinstance(device, dict)
        and all(
            not isinstance(value, Unknown) or (value.referent and key in _SOURCES)
            for key, value in device.items()
        )
        for device in [*(values[OLD] or ()), *(values[NEW] or ())]
    )


def _unbootable(values: Mapping[str, Any]) -> Iterator[Problem]:
    booting = [device for device in mapping(values) if device["boot_index"] == 0]
    if absent(values["image"]) and not booting:
        message = "{type} needs the property {name}, or a volume to boot from."
        yield codes.MISSING_PROPERTY(message, type="OS::Nova::Server", name="image", at=("properties",))
    elif values[NEW] and given(values["image"]) + len(booting) > 1:
        hint = "Leave out image, or give every other device a boot_index that is not 0."
        message = "The server has several things to boot from."
        yield codes.CONSTRAINT(message, at=("properties", NEW), hint=hint)
    elif devices := mapping(values):
        has_image = given(values["image"]) or not (absent(values["image"]) or booting)
        yield from sure_refusals(compute_rules.in_devices(devices, has_image), NEW if values[NEW] else OLD)


def blank_boot_volume(values: Mapping[str, Any], find: Find) -> Iterator[Problem]:
    """A volume that exists is the cloud's to judge, since it can be marked as bootable there."""
    name = NEW if values[NEW] else OLD
    for index, device in enumerate(
        mapping(values) if _is_settled(values) and absent(own_image(values)) else ()
    ):
        volume = (
            find(device["uuid"]) if (device["source_type"], device["boot_index"]) == ("volume", 0) else None
        )
        if not volume or volume.physical_id or volume.external or RESTORED in volume.data:
            continue
        is_blank = all(absent(volume.properties.get(source)) for source in _FILLINGS)
        if is_blank and volume.resource_type.name == "OS::Cinder::Volume":
            yield codes.CONSTRAINT(
                "The server cannot boot from {name}, which is a blank volume.",
                name=volume.name,
                at=("properties", name, index, "volume_id"),
                hint="Give the volume an image, a snapshot_id, a source_volid or a backup_id.",
            )


def at_boot(values: Mapping[str, Any], image_id: str | None) -> list[dict[str, Any]]:
    """Nova's `block_device_mapping_v2`. Once there is one, Nova boots an image only if that is listed too."""
    devices = mapping(values)
    own = {"source_type": "image", "uuid": image_id, "boot_index": 0}
    return [_BLANK | own, *devices] if devices and image_id else devices


def mapping(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The devices that the template lists, in Nova's form."""
    older = [
        device
        | {"boot_index": 0 if device["device_name"] in _ROOT else -1}
        | {"volume_size": device["volume_size"] or None}
        for device in values[OLD] or ()
    ]
    return [
        _source(device) | {key: device[key] for key in _PASSED_ON if given(device.get(key))}
        for device in values[NEW] or older
    ]


def given_volumes(values: Mapping[str, Any]) -> Iterator[tuple[Path, str]]:
    """The volumes that exist apart from the server, each after its place among the properties."""
    for name in (OLD, NEW):
        for index, device in numbered(values[name]):
            if isinstance(device["volume_id"], str):
                yield (name, index, "volume_id"), device["volume_id"]


def boot_volume(values: Mapping[str, Any]) -> str | None:
    """The id of the volume that the server is given to boot from."""
    devices = mapping(values) if _is_settled(values) else ()
    volumes = (device for device in devices if device["source_type"] == "volume")
    return next((volume["uuid"] for volume in volumes if volume["boot_index"] == 0), None)


def demand(values: Mapping[str, Any]) -> Demand:
    """Of the volumes that Nova makes for the server."""
    devices = values[NEW] or values[OLD] or []
    if not (isinstance(devices, list) and all(isinstance(device, dict) for device in devices)):
        return {cinder.VOLUMES: None, cinder.STORAGE: None}
    sizes = [device["volume_size"] for device in devices if device["snapshot_id"] or device.get("image")]
    is_sized = all(isinstance(size, int) for size in sizes)
    return {cinder.VOLUMES: len(sizes), cinder.STORAGE: sum(sizes) if is_sized else None}


def is_made_by_nova(device: Mapping[str, Any]) -> bool:
    """Whether an entry of `mapping` is a volume that no resource stands for."""
    return bool(device["destination_type"] == "volume" and device["source_type"] != "volume")


def _source(device: Mapping[str, Any]) -> dict[str, Any]:
    for key, source in _SOURCES.items():
        if device.get(key):
            kept = {"destination_type": "volume", "boot_index": 0, "delete_on_termination": False}
            return {"source_type": source, "uuid": device[key], **kept}
    if device.get("swap_size"):
        return _BLANK | {"guest_format": "swap", "volume_size": device["swap_size"]}
    shape = {"guest_format": device.get("ephemeral_format"), "volume_size": device.get("ephemeral_size")}
    return _BLANK | non_empty(shape)
