"""The properties and attributes of `OS::Nova::Server`."""

from orchweb.resources import cinder, fields, glance, neutron, nova
from orchweb.resources.fields import Field, choice, flag, integer, name_of, old_spelling, records, text
from orchweb.resources.neutron import port
from orchweb.resources.software import CONFIG_TRANSPORTS


def _policy(description: str, *choices: str, updatable: bool = True) -> Field:
    """A choice that orchweb acts on itself. The first is the default."""
    return choice(description, *choices, default=choices[0], updatable=updatable, sent_as=None)


_DEVICE = {
    "volume_id": name_of(cinder.VOLUME),
    "snapshot_id": name_of(cinder.VOLUME_SNAPSHOT),
    "volume_size": integer("In GB."),
    "delete_on_termination": flag("Whether it goes when the server does."),
}
_DEVICE_V2 = _DEVICE | {
    "device_name": text("The device to ask for, such as vda."),
    "image": name_of(glance.IMAGE),
    "image_id": old_spelling("image", glance.IMAGE),
    "volume_type": name_of(cinder.VOLUME_TYPE),
    "swap_size": integer("In MB."),
    "ephemeral_size": integer("In GB.", 1),
    "ephemeral_format": choice("", "ext2", "ext3", "ext4", "xfs", "ntfs"),
    "device_type": choice("", "cdrom", "disk"),
    "disk_bus": choice("", "ide", "lame_bus", "sata", "scsi", "usb", "virtio"),
    "boot_index": integer("0 for the device to boot from."),
}
_NETWORK = {
    "network": name_of(neutron.NETWORK),
    "uuid": old_spelling("network", neutron.NETWORK),
    "port": name_of(neutron.PORT),
    "subnet": name_of(neutron.SUBNET, early=False),
    "fixed_ip": text("The address to ask for.", "ip_addr"),
    "floating_ip": name_of(neutron.FLOATING_IP, "The id of a floating IP to lead to this interface."),
    "allocate_network": choice("No network at all, or one that the cloud picks.", "none", "auto"),
    "port_extra_properties": Field("map", "Properties for the port that is made for it.", keys=port.EXTRAS),
    "tag": text("A tag that the guest can tell the interface by."),
}

PROPERTIES = {
    "name": fields.NAME,
    "flavor": name_of(nova.FLAVOR, required=True, updatable=True, sent_as="flavorRef", shown_as=None),
    "image": name_of(glance.IMAGE, "The name or id of the image to boot.", updatable=True, sent_as=None),
    "key_name": name_of(nova.KEY_PAIR, "The key pair to let in."),
    "flavor_update_policy": _policy("What a new flavor does.", "RESIZE", "REPLACE"),
    "image_update_policy": _policy(
        "What a new image does.", "REBUILD", "REPLACE", "REBUILD_PRESERVE_EPHEMERAL"
    ),
    "availability_zone": text(
        "Where to place it.",
        choices=nova.ZONES,
        shown_as="OS-EXT-AZ:availability_zone",
        normal=lambda zone: zone.partition(":")[0],  # An administrator may write zone:host.
    ),
    "networks": records("Its network interfaces.", _NETWORK, updatable=True, sent_as=None),
    "security_groups": fields.texts(
        "Its security groups.", items=port.SECURITY_GROUP, default=[], sent_as=None
    ),
    "block_device_mapping": records(
        "Volumes to attach at boot.", _DEVICE | {"device_name": text(required=True)}, sent_as=None
    ),
    "block_device_mapping_v2": records(
        "Block devices to create or attach at boot.", _DEVICE_V2, sent_as=None
    ),
    "scheduler_hints": Field("map", "Hints for placement.", sent_as="os:scheduler_hints", shown_as=None),
    "metadata": Field("map", "Keys and values to put on it.", default={}, updatable=True),
    "tags": fields.texts("Tags to put on it.", updatable=True, reset=[]),
    "user_data": text(
        "Data for cloud-init, or a software config's id.", default="", updatable=True, sent_as=None
    ),
    "user_data_format": _policy(
        "How user_data is wrapped. Deployments need SOFTWARE_CONFIG.",
        *("HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"),
        updatable=False,
    ),
    "user_data_update_policy": _policy("What new user_data does.", "REPLACE", "IGNORE", "REBUILD"),
    "software_config_transport": _policy("How it fetches its deployments.", *CONFIG_TRANSPORTS),
    "config_drive": flag("Give it a config drive."),
    "diskConfig": choice(
        "How its disk is partitioned.", "AUTO", "MANUAL", sent_as="OS-DCF:diskConfig", shown_as=None
    ),
    "admin_pass": text("The administrator's password.", updatable=True, sent_as="adminPass", shown_as=None),
    "admin_user": text("Has no effect, as in Heat.", sent_as=None),
    "reservation_id": fields.refused("string", "Nova picks its own."),
    "personality": Field("map", "Files to put on it, where the cloud still can.", default={}, sent_as=None),
    "deployment_swift_data": Field(
        "map",
        "Where POLL_TEMP_URL keeps its data.",
        default={},
        keys={"container": text(), "object": text()},
        updatable=True,
        sent_as=None,
    ),
}

ATTRIBUTES = {
    "name": "Its name.",
    "addresses": "Its addresses, each with its port, subnets and network, by the network's name and id.",
    "networks": "Its addresses as text, by the name and by the id of the network.",
    "first_address": "Its first address.",
    "instance_name": "Its name on the hypervisor, if the cloud tells.",
    "accessIPv4": "Its access address, IPv4.",
    "accessIPv6": "Its access address, IPv6.",
    "console_urls": "A secret URL for each kind of console. They expire in minutes, and a check renews them.",
    "tags": "Its tags.",
    "os_collect_config": "How its agent collects deployments.",
}
