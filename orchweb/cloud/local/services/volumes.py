"""Cinder's volumes, snapshots and backups. They hold no data."""

from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from orchweb.cloud import compute_rules
from orchweb.cloud.local import kinds
from orchweb.cloud.local.catalogue import DEFAULT_VOLUME_TYPE
from orchweb.cloud.local.services.manager import Manager, assumed, refuse_any
from orchweb.cloud.protocol import CloudError, CloudObject, Fields

_SOURCES = {
    "snapshot_id": kinds.VOLUME_SNAPSHOT,
    "source_volid": kinds.VOLUME,
    "backup_id": kinds.VOLUME_BACKUP,
}


_MAY_BE_SHARED = "orchweb:may_be_shared"
"""The volume has a type that a rehearsal assumed, which may be one for several servers."""


def _now() -> str:
    return datetime.now(UTC).replace(tzinfo=None).isoformat()


def is_bootable(source: CloudObject) -> bool:
    """A copy that an earlier release made does not say."""
    return assumed(source) or source.get("bootable", "true") == "true"


def _check_texts(fields: Fields) -> None:
    refuse_any(
        *(compute_rules.in_length(fields.get(key), f"The {key}") for key in ("name", "description")),
        compute_rules.in_metadata(fields.get("metadata", {}), compute_rules.VOLUME_KEY_MARKS),
    )


class Volumes(Manager):
    kind = kinds.VOLUME
    defaults = {
        **dict.fromkeys(("description", "snapshot_id", "source_volid")),
        "availability_zone": "nova",
        "volume_type": DEFAULT_VOLUME_TYPE,
        "metadata": {},
        "attachments": [],
        "encrypted": False,
        "multiattach": False,
        "bootable": "false",
    }

    def build(self, body: CloudObject) -> None:
        _check_texts(body)
        body.pop("OS-SCH-HNT:scheduler_hints", None)
        for key, kind in _SOURCES.items():
            if body.get(key):
                source = self.records.need(kind, body[key])
                body["bootable"] = str(is_bootable(source)).lower()
                if body.setdefault("size", source["size"]) < source["size"]:
                    raise CloudError(f"The size cannot be less than that of the {kind}, {source['size']} GB.")
        if not body.get("size"):
            raise CloudError("A volume needs a size.")
        if body.pop("imageRef", None):
            body["bootable"] = "true"
        body |= self._of_type(body["volume_type"])
        body["created_at"] = _now()
        self.check_quota("volumes", self.one_more)
        self._make_room(body["size"])

    def blank(self, object_id: str) -> CloudObject:
        """Cinder does not tell a tenant whose a volume is."""
        return {"id": object_id, "name": "", **self.defaults}

    def make_up(self, body: CloudObject) -> None:
        body |= {"size": 1, "created_at": None, "bootable": "true"}

    def update(self, body: CloudObject, fields: Fields) -> None:
        """The flag is shown among the metadata, and is no part of it."""
        _check_texts(fields)
        flag = {key: value for key, value in body["metadata"].items() if key == "readonly"}
        super().update(body, {**fields, "metadata": fields.get("metadata", body["metadata"]) | flag})

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"status": "in-use" if body["attachments"] else "available"}

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.SERVER, [{"id": link["server_id"]} for link in body["attachments"]])
        snapshots = self.records.objects(kinds.VOLUME_SNAPSHOT, volume_id=body["id"])
        self.refuse_if_used(body, kinds.VOLUME_SNAPSHOT, snapshots)

    def extend(self, body: CloudObject, fields: Fields) -> None:
        if fields["new_size"] <= body["size"]:
            raise CloudError(f"The new size must be greater than the present one, {body['size']} GB.")
        self._make_room(fields["new_size"] - body["size"])
        self.update(body, {"size": fields["new_size"]})

    def set_read_only(self, body: CloudObject, fields: Fields) -> None:
        if body["attachments"]:
            raise CloudError(f"The volume {body['id']} must be available to change its readonly flag.")
        super().update(body, {"metadata": body["metadata"] | {"readonly": str(fields["readonly"])}})

    def retype(self, body: CloudObject, fields: Fields) -> None:
        self.update(body, self._of_type(fields["new_type"]))

    def _of_type(self, type_id: str) -> CloudObject:
        volume_type = self.records.need(kinds.VOLUME_TYPE, type_id)
        is_shared = volume_type.get("extra_specs", {}).get("multiattach") == "<is> True"
        doubt = {_MAY_BE_SHARED: True} if assumed(volume_type) else {}
        return {"volume_type": volume_type["name"], "multiattach": is_shared, **doubt}

    def attach(self, body: CloudObject, server_id: str, device: str) -> None:
        if body["attachments"] and not (body["multiattach"] or assumed(body) or _MAY_BE_SHARED in body):
            holder = body["attachments"][0]["server_id"]
            raise CloudError(f"The volume {body['id']} is already attached to the server {holder}.")
        link = {
            "id": body["id"],
            "attachment_id": str(uuid4()),
            "volume_id": body["id"],
            "server_id": server_id,
            "host_name": None,
            "device": device,
            "attached_at": _now(),
        }
        self.update(body, {"attachments": [*body["attachments"], link]})

    def detach(self, body: CloudObject, server_id: str) -> CloudObject:
        body = body | {
            "attachments": [link for link in body["attachments"] if link["server_id"] != server_id]
        }
        self.records.save(self.kind, body)
        return body

    def _make_room(self, size: int) -> None:
        volumes = partial(self.records.made, self.kind)
        self.check_quota("gigabytes", lambda: size + sum(volume["size"] for volume in volumes()))


class VolumeSnapshots(Manager):
    kind = kinds.VOLUME_SNAPSHOT
    defaults = {"status": "available", "size": 1}

    def build(self, body: CloudObject) -> None:
        volume = self.records.need(kinds.VOLUME, body["volume_id"])
        body |= {"size": volume["size"], "bootable": str(is_bootable(volume)).lower()}


class Backups(VolumeSnapshots):
    kind = kinds.VOLUME_BACKUP
