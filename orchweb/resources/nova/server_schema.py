"""The properties and attributes of `OS::Nova::Server`."""

from orchweb.hot.constraints import AllowedValues, Custom, Range
from orchweb.hot.schema import Property


def _choice(description: str, *choices: str, default: str | None = None, updatable: bool = False) -> Property:
    return Property(
        "string", description, default=default, constraints=[AllowedValues(choices)], updatable=updatable
    )


def _list_of(description: str, keys: dict[str, Property], updatable: bool = False) -> Property:
    return Property("list", description, items=Property("map", keys=keys), updatable=updatable)


def _texts(*names: str) -> dict[str, Property]:
    return dict.fromkeys(names, Property("string"))


_DEVICE = _texts("volume_id", "snapshot_id") | {
    "volume_size": Property("integer"),
    "delete_on_termination": Property("boolean"),
}
_DEVICE_V2 = (
    _DEVICE
    | _texts("device_name", "image", "image_id", "volume_type")
    | {
        "swap_size": Property("integer"),
        "ephemeral_size": Property("integer", constraints=[Range(min=1)]),
        "ephemeral_format": _choice("", "ext2", "ext3", "ext4", "xfs", "ntfs"),
        "device_type": _choice("", "cdrom", "disk"),
        "disk_bus": _choice("", "ide", "lame_bus", "sata", "scsi", "usb", "virtio"),
        "boot_index": Property("integer"),
    }
)
_NETWORK = _texts("network", "uuid", "port", "subnet", "floating_ip", "tag") | {
    "allocate_network": _choice("", "none", "auto"),
    "fixed_ip": Property("string", constraints=[Custom("ip_addr")]),
    "port_extra_properties": Property("map"),
}

PROPERTIES = {
    "name": Property("string", "The server's name.", updatable=True),
    "flavor": Property(
        "string",
        "The name or id of its flavor.",
        required=True,
        constraints=[Custom("nova.flavor")],
        updatable=True,
    ),
    "image": Property(
        "string", "The name or id of the image to boot.", constraints=[Custom("glance.image")], updatable=True
    ),
    "key_name": Property("string", "The key pair to let in.", constraints=[Custom("nova.keypair")]),
    "flavor_update_policy": _choice(
        "What a new flavor does.", "RESIZE", "REPLACE", default="RESIZE", updatable=True
    ),
    "image_update_policy": _choice(
        "What a new image does.",
        "REBUILD",
        "REPLACE",
        "REBUILD_PRESERVE_EPHEMERAL",
        default="REBUILD",
        updatable=True,
    ),
    "availability_zone": Property("string", "Where to place it."),
    "networks": _list_of("Its network interfaces.", _NETWORK, updatable=True),
    "security_groups": Property("list", "Names or ids of security groups.", default=[]),
    "block_device_mapping": _list_of(
        "Volumes to attach at boot.", _DEVICE | {"device_name": Property("string", required=True)}
    ),
    "block_device_mapping_v2": _list_of("Block devices to create or attach at boot.", _DEVICE_V2),
    "scheduler_hints": Property("map", "Hints for placement."),
    "metadata": Property("map", "Keys and values to put on it.", default={}, updatable=True),
    "tags": Property("list", "Tags to put on it.", items=Property("string"), updatable=True),
    "user_data": Property("string", "Data for cloud-init.", default="", updatable=True),
    "user_data_format": _choice(
        "How user_data is wrapped. Deployments need SOFTWARE_CONFIG.",
        "HEAT_CFNTOOLS",
        "RAW",
        "SOFTWARE_CONFIG",
        default="HEAT_CFNTOOLS",
    ),
    "user_data_update_policy": _choice(
        "What new user_data does.", "REPLACE", "IGNORE", "REBUILD", default="REPLACE", updatable=True
    ),
    "software_config_transport": _choice(
        "How it fetches its deployments.",
        "POLL_SERVER_CFN",
        "POLL_SERVER_HEAT",
        "POLL_TEMP_URL",
        "ZAQAR_MESSAGE",
        default="POLL_SERVER_CFN",
        updatable=True,
    ),
    "config_drive": Property("boolean", "Give it a config drive."),
    "diskConfig": _choice("How its disk is partitioned.", "AUTO", "MANUAL"),
    "admin_pass": Property("string", "The administrator's password.", updatable=True),
    "admin_user": Property("string", "No longer used."),
    "reservation_id": Property("string", "A reservation to launch it under."),
    "personality": Property("map", "Files to put on it.", default={}),
    "deployment_swift_data": Property(
        "map",
        "Where POLL_TEMP_URL keeps its data.",
        default={},
        keys=_texts("container", "object"),
        updatable=True,
    ),
}

ATTRIBUTES = {
    "name": "Its name.",
    "addresses": "Its addresses in full, by network.",
    "networks": "Its addresses as text, by network.",
    "first_address": "Its first address.",
    "instance_name": "Its name on the hypervisor, if the cloud tells.",
    "accessIPv4": "Its access address, IPv4.",
    "accessIPv6": "Its access address, IPv6.",
    "console_urls": "The URLs of its consoles, by type.",
    "tags": "Its tags.",
    "os_collect_config": "How its agent collects deployments.",
}
