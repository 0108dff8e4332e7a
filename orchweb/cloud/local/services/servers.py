"""Nova's servers, with their images and key pairs."""

from base64 import b64decode
from itertools import count
from string import ascii_lowercase
from typing import Any

from orchweb.cloud import compute_rules
from orchweb.cloud.local import catalogue, kinds
from orchweb.cloud.local.services.manager import Manager, assumed, refuse_any
from orchweb.cloud.local.services.networks import Ports
from orchweb.cloud.local.services.offerings import EPHEMERAL
from orchweb.cloud.local.services.volumes import Volumes, is_bootable
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields, NotFoundError

_MADE_FOR_SERVER = "orchweb:made_for_server"
_ATTACHED = "os-extended-volumes:volumes_attached"
_ROOT = "orchweb:root_volume"
_MOST_METADATA = 128
"""Nova's default quota."""
_BOOT_ONLY = ("user_data", "adminPass", "security_groups")
_AUTOMATIC: dict[str, list[Fields]] = {"auto": [{}], "none": []}
_VOLUME_SOURCES = {"image": "imageRef", "snapshot": "snapshot_id"}


class Images(Manager):
    kind = kinds.IMAGE
    defaults = {"status": "active"}


class KeyPairs(Manager):
    kind = kinds.KEY_PAIR
    defaults = {"type": "ssh", "public_key": ""}

    def build(self, body: CloudObject) -> None:
        from cryptography import x509  # slow to import
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.serialization import load_ssh_public_key

        refuse_any(compute_rules.in_key_name(body["name"]))
        load = x509.load_pem_x509_certificate if body["type"] == "x509" else load_ssh_public_key
        try:
            load(body["public_key"].encode())
        except (ValueError, UnsupportedAlgorithm):
            raise CloudError(f"The public_key is not a whole {body['type']} key.") from None
        if (other := self.records.get(self.kind, body["name"])) and not assumed(other):
            raise ConflictError(f"Key pair '{body['name']}' already exists.")
        body["id"] = body["name"]


class Servers(Manager):
    kind = kinds.SERVER
    defaults = {
        "status": "ACTIVE",
        "key_name": None,
        "metadata": {},
        "tags": [],
        "accessIPv4": "",
        "accessIPv6": "",
        "OS-EXT-STS:task_state": None,
        _ATTACHED: [],
    }

    def build(self, body: CloudObject) -> None:
        self._check(body)
        group = body.pop("os:scheduler_hints", {}).get("group")
        if group and isinstance(group, str) and not self.records.is_rehearsal:
            self.records.need(kinds.SERVER_GROUP, group)
        boot = {key: body.pop(key, None) for key in _BOOT_ONLY}
        body["image"] = {"id": image} if (image := body.pop("imageRef", "")) else ""
        body["config_drive"] = "True" if body.get("config_drive") else ""
        body["OS-EXT-AZ:availability_zone"] = body.pop("availability_zone", "nova")
        self.check_quota("instances", self.one_more)
        self._fit(body, flavor_id := body.pop("flavorRef"))
        networks = body.pop("networks", "auto")
        groups = [self._security_group(group["name"]) for group in boot["security_groups"] or ()]
        for nic in _AUTOMATIC[networks] if isinstance(networks, str) else networks:
            fixed = [{"ip_address": nic["fixed_ip"]}] if nic.get("fixed_ip") else None
            wanted = {"port_id": nic.get("port"), "net_id": nic.get("uuid"), "fixed_ips": fixed}
            self.attach_interface(body, wanted | {"security_groups": groups or None})
        if devices := body.pop("block_device_mapping_v2", None):
            self._add_devices(body, devices, self.records.need(kinds.FLAVOR, flavor_id))
        elif not image:
            raise CloudError("A server needs an image, or a volume to boot from.")

    def update(self, body: CloudObject, fields: Fields) -> None:
        self._check(fields)
        super().update(body, fields)

    def make_up(self, body: CloudObject) -> None:
        body |= {"image": "", "flavor": {"original_name": "", "vcpus": 0, "ram": 0, "disk": 0}}
        self.attach_interface(body, {"port_id": Ports(self.records).assume(f"{body['id']}-port")["id"]})

    def show(self, body: CloudObject) -> CloudObject:
        by_network: dict[str, list[dict[str, Any]]] = {}
        for port in self._ports(body):
            floating = self.records.objects(kinds.FLOATING_IP, port_id=port["id"])
            found = [(ip["ip_address"], "fixed") for ip in port["fixed_ips"]]
            found += [(bound["floating_ip_address"], "floating") for bound in floating]
            network = self.records.need(kinds.NETWORK, port["network_id"])
            by_network.setdefault(network["name"], []).extend(
                {
                    "addr": address,
                    "version": 6 if ":" in address else 4,
                    "OS-EXT-IPS:type": role,
                    "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
                }
                for address, role in found
            )
        return body | {"addresses": by_network}

    def release(self, body: CloudObject) -> None:
        for port in self._ports(body):
            self.detach_interface(body, {"port_id": port["id"]})
        for link in body[_ATTACHED]:
            volume = Volumes(self.records).detach(self.records.need(kinds.VOLUME, link["id"]), body["id"])
            if link["delete_on_termination"]:
                Volumes(self.records).delete(volume)

    # Actions

    def resize(self, body: CloudObject, fields: Fields) -> None:
        self._fit(body, fields["flavorRef"])
        body["OS-DCF:diskConfig"] = "MANUAL"  # Nova forgets AUTO, unless a resize repeats it.
        self._move(body, "resize", "ACTIVE", "VERIFY_RESIZE")

    def confirm_resize(self, body: CloudObject, fields: Fields) -> None:
        self._move(body, "confirm the resize of", "VERIFY_RESIZE", "ACTIVE")

    def rebuild(self, body: CloudObject, fields: Fields) -> None:
        self._check(fields)
        self._move(body | {"image": {"id": fields["imageRef"]}}, "rebuild", "ACTIVE", "ACTIVE")

    def suspend(self, body: CloudObject, fields: Fields) -> None:
        self._move(body, "suspend", "ACTIVE", "SUSPENDED")

    def resume(self, body: CloudObject, fields: Fields) -> None:
        self._move(body, "resume", "SUSPENDED", "ACTIVE")

    def start(self, body: CloudObject, fields: Fields) -> None:
        self._move(body, "start", "SHUTOFF", "ACTIVE")

    def unpause(self, body: CloudObject, fields: Fields) -> None:
        self._move(body, "unpause", "PAUSED", "ACTIVE")

    def change_password(self, body: CloudObject, fields: Fields) -> None:
        self._move(body, "change the password of", "ACTIVE", "ACTIVE")

    def create_image(self, body: CloudObject, fields: Fields) -> CloudObject:
        return {"image_id": Images(self.records).create({"name": fields["name"]})["id"]}

    def console_log(self, body: CloudObject, fields: Fields) -> CloudObject:
        return {"output": ""}

    def open_console(self, body: CloudObject, fields: Fields) -> None:
        raise CloudError("The local cloud's servers have no consoles.")

    def attach_interface(self, body: CloudObject, fields: Fields) -> None:
        ports, owner = Ports(self.records), {"device_id": body["id"], "device_owner": "compute:nova"}
        if fields.get("port_id"):
            port = self.records.need(kinds.PORT, fields["port_id"])
            if port["device_id"]:
                raise ConflictError(f"The port {port['id']} is still in use by {port['device_id']}.")
            return ports.update(port, owner)
        network_id = fields.get("net_id") or catalogue.PRIVATE
        wanted = {key: fields.get(key) for key in ("fixed_ips", "security_groups")}
        port = ports.create({"network_id": network_id, _MADE_FOR_SERVER: True, **wanted, **owner})
        if not port["fixed_ips"]:
            raise CloudError(f"The network {network_id} needs a subnet before servers can boot on it.")
        return None

    def detach_interface(self, body: CloudObject, fields: Fields) -> None:
        port = self.records.need(kinds.PORT, fields["port_id"])
        if port["device_id"] != body["id"]:
            raise NotFoundError(f"The port {port['id']} is not attached to the server {body['id']}.")
        if _MADE_FOR_SERVER in port:
            Ports(self.records).delete(port)
        else:
            Ports(self.records).update(port, {"device_id": "", "device_owner": ""})

    def attach_volume(self, body: CloudObject, fields: Fields) -> None:
        refuse_any(compute_rules.in_mountpoint(fields.get("device")))
        self._require_awake(body, "attach a volume to")
        self._plug(body, self.records.need(kinds.VOLUME, fields["volumeId"]), fields.get("device"), fields)
        self.records.save(self.kind, body)

    def detach_volume(self, body: CloudObject, fields: Fields) -> None:
        links, volume_id = body[_ATTACHED], fields["volumeId"]
        if len(rest := [link for link in links if link["id"] != volume_id]) == len(links):
            raise NotFoundError(f"The volume {volume_id} is not attached to the server {body['id']}.")
        if volume_id == body.get(_ROOT):
            raise CloudError(f"The server {body['id']} boots from that volume, which cannot be detached.")
        self._require_awake(body, "detach a volume from")
        Volumes(self.records).detach(self.records.need(kinds.VOLUME, volume_id), body["id"])
        self.update(body, {_ATTACHED: rest})

    def keep_volume(self, body: CloudObject, fields: Fields) -> None:
        links = [
            link | {"delete_on_termination": False} if link["id"] == fields["volumeId"] else link
            for link in body[_ATTACHED]
        ]
        self.update(body, {_ATTACHED: links})

    # Parts

    def _check(self, fields: Fields) -> None:
        metadata = fields.get("metadata", {})
        refuse_any(
            compute_rules.in_name(fields.get("name")),
            compute_rules.in_metadata(metadata, compute_rules.SERVER_KEY_MARKS),
            compute_rules.in_tags(fields.get("tags", ())),
            compute_rules.in_user_data(len(b64decode(fields.get("user_data") or ""))),
        )
        if len(metadata) > _MOST_METADATA:
            raise CloudError(f"Quota exceeded for metadata: a server can have {_MOST_METADATA} entries.")

    def _require_awake(self, body: CloudObject, verb: str) -> None:
        if body["status"] == "SUSPENDED":
            raise ConflictError(f"Cannot {verb} the server {body['id']} while it is SUSPENDED.")

    def _add_devices(self, body: CloudObject, devices: list[Fields], flavor: CloudObject) -> None:
        own = [
            device
            for device in devices
            if (device["source_type"], device["destination_type"]) == ("image", "local")
        ]
        others = [device for device in devices if device not in own]
        refuse_any(compute_rules.in_devices(others, bool(own)))
        if not (assumed(flavor) or self.records.stands_in(kinds.FLAVOR, flavor)):
            _check_local_disks([device for device in others if device["destination_type"] == "local"], flavor)
        for device in (device for device in others if device["destination_type"] == "volume"):
            volume = self._volume_for(device)
            if device.get("boot_index") == 0:
                if not is_bootable(volume):
                    raise CloudError(f"The volume {volume['id']} is not bootable.")
                body[_ROOT] = volume["id"]
            self._plug(body, volume, device.get("device_name"), device)

    def _move(self, body: CloudObject, verb: str, before: str, after: str) -> None:
        if body["status"] != before:
            raise ConflictError(f"Cannot {verb} the server {body['id']} while it is {body['status']}.")
        self.update(body, {"status": after})

    def _fit(self, body: CloudObject, flavor_id: str) -> None:
        flavor = self.records.need(kinds.FLAVOR, flavor_id)
        sizes = {key: flavor.get(key, 0) for key in ("vcpus", "ram", "disk", "swap")}
        body["flavor"] = {"original_name": flavor["name"], "ephemeral": flavor.get(EPHEMERAL, 0), **sizes}
        body["flavor"]["extra_specs"] = flavor.get("extra_specs", {})

        def total(key: str) -> int:
            others = (server for server in self.records.objects(self.kind) if server["id"] != body["id"])
            return sum(server["flavor"][key] for server in (body, *others))

        self.check_quota("cores", lambda: total("vcpus"))
        self.check_quota("ram", lambda: total("ram"))

    def _ports(self, body: CloudObject) -> list[CloudObject]:
        return self.records.objects(kinds.PORT, device_id=body["id"])

    def _security_group(self, name_or_id: str) -> str:
        named = self.records.objects(kinds.SECURITY_GROUP, name=name_or_id)
        return str(named[0]["id"]) if named else name_or_id

    def _volume_for(self, device: Fields) -> CloudObject:
        if device["source_type"] == "volume":
            return self.records.need(kinds.VOLUME, device["uuid"])
        source = {_VOLUME_SOURCES[device["source_type"]]: device["uuid"]} if "uuid" in device else {}
        wanted = {"size": device.get("volume_size"), "volume_type": device.get("volume_type")}
        return Volumes(self.records).create(source | wanted | {"description": ""})

    def _plug(self, body: CloudObject, volume: CloudObject, device: str | None, options: Fields) -> None:
        links = body[_ATTACHED]
        taken = {
            use["device"]
            for link in links
            for use in self.records.need(kinds.VOLUME, link["id"])["attachments"]
            if use["server_id"] == body["id"]
        }
        if body["image"] or assumed(body):
            taken.add("/dev/vda")
        device = device and f"/dev/{device.removeprefix('/dev/')}"
        if not device or device in taken:  # As with libvirt, the name that was asked for is only a wish.
            names = (f"/dev/vd{'z' * (number // 26)}{ascii_lowercase[number % 26]}" for number in count())
            device = next(name for name in names if name not in taken)
        Volumes(self.records).attach(volume, body["id"], device)
        link = {"id": volume["id"], "delete_on_termination": bool(options.get("delete_on_termination"))}
        body[_ATTACHED] = [*links, link]


def _check_local_disks(disks: list[Fields], flavor: CloudObject) -> None:
    room = {"swap": flavor.get("swap") or 0, "ephemeral": flavor.get(EPHEMERAL) or 0}
    asked = dict.fromkeys(room, 0)
    for disk in disks:
        use = "swap" if disk.get("guest_format") == "swap" else "ephemeral"
        asked[use] += disk.get("volume_size") or room[use]
    for use, size in asked.items():
        if size > room[use]:
            raise CloudError(f"The server asks for more {use} space than its flavor's, which is {room[use]}.")
