"""The flavors and volume types that a project makes for itself, beside those of the catalogue."""

import re
from typing import ClassVar
from uuid import uuid4

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields, NotFoundError

_LONGEST, _LARGEST = 255, 2**31 - 1
EPHEMERAL = "OS-FLV-EXT-DATA:ephemeral"
_LEAST = {"ram": 1, "vcpus": 1, "disk": 0, "swap": 0, EPHEMERAL: 0}
_FLAVOR_ID = re.compile(r"(?! )[\w. -]{1,255}(?<! )", re.ASCII)


class _Access(Manager):
    """A project's leave to use a private flavor or volume type."""

    parent_field = "offering_id"


class FlavorAccess(_Access):
    kind = kinds.FLAVOR_ACCESS


class VolumeTypeAccess(_Access):
    kind = kinds.VOLUME_TYPE_ACCESS


class _Offerings(Manager):
    access: ClassVar[type[_Access]]
    spec_key: ClassVar[re.Pattern[str]]
    spec_types: ClassVar[tuple[type, ...]]

    def blank(self, object_id: str) -> CloudObject:
        return {"id": object_id, "name": "", "description": "", "extra_specs": {}, **self.defaults}

    def build(self, body: CloudObject) -> None:
        name = body["name"]
        if not (0 < len(name) <= _LONGEST and name.isprintable() and name == name.strip()):
            raise CloudError(f"The name {name!r} is not valid for a {self.kind}.")
        for other in self.records.objects(self.kind, name=name):
            if other["id"] != body["id"] and self._is_real(other):
                raise ConflictError(f"A {self.kind} with name {name} already exists.")

    def release(self, body: CloudObject) -> None:
        for entry in self.records.objects(self.access.kind, offering_id=body["id"]):
            self.records.remove(self.access.kind, entry["id"])

    def _is_real(self, body: CloudObject) -> bool:
        return not (assumed(body) or self.records.stands_in(self.kind, body))

    def _set_specs(self, body: CloudObject, fields: Fields) -> None:
        for key, value in fields.items():
            if not (
                self.spec_key.fullmatch(key)
                and type(value) in self.spec_types
                and len(str(value)) <= _LONGEST
            ):
                raise CloudError(f"The extra spec {key} has a key or a value that a {self.kind} cannot have.")
        specs = body.get("extra_specs", {}) | {key: str(value) for key, value in fields.items()}
        self.records.save(self.kind, body | {"extra_specs": specs})

    def _unset_spec(self, body: CloudObject, fields: Fields) -> None:
        specs = {key: value for key, value in body["extra_specs"].items() if key != fields["key"]}
        self.records.save(self.kind, body | {"extra_specs": specs})

    def _grant(self, body: CloudObject, fields: Fields) -> None:
        owner = dict.fromkeys(("tenant_id", "project_id"), *fields.values())
        self.access(self.records).create({"offering_id": body["id"], **owner})

    def _revoke(self, body: CloudObject, fields: Fields) -> None:
        [project] = fields.values()
        if not (
            entries := self.records.objects(self.access.kind, offering_id=body["id"], project_id=project)
        ):
            raise NotFoundError(f"The project {project} has no access to the {self.kind} {body['id']}.")
        self.records.remove(self.access.kind, entries[0]["id"])


class Flavors(_Offerings):
    kind, access = kinds.FLAVOR, FlavorAccess
    defaults = dict.fromkeys(_LEAST, 0) | {"rxtx_factor": 1.0, "os-flavor-access:is_public": True}
    spec_key, spec_types = re.compile(r"[\w:. -]{1,255}", re.ASCII), (str, int, float)
    set_flavor_specs, unset_flavor_spec = _Offerings._set_specs, _Offerings._unset_spec
    grant_flavor, revoke_flavor = _Offerings._grant, _Offerings._revoke

    def build(self, body: CloudObject) -> None:
        if not _FLAVOR_ID.fullmatch(body["id"]):
            raise CloudError(f"The attribute id, {body['id']!r}, is not valid for a flavor.")
        for key in (key for key, least in _LEAST.items() if not least <= body[key] <= _LARGEST):
            raise CloudError(f"The attribute {key} must be from {_LEAST[key]} to {_LARGEST}.")
        if body["rxtx_factor"] <= 0:
            raise CloudError("The rxtx_factor must be more than 0.")
        if (other := self.records.get(self.kind, body["id"])) and self._is_real(other):
            raise ConflictError(f"A flavor with id {body['id']} already exists.")
        if other:  # The rehearsed cloud may well lack it.
            body["id"] = str(uuid4())
        super().build(body)


class VolumeTypes(_Offerings):
    kind, access = kinds.VOLUME_TYPE, VolumeTypeAccess
    defaults = {"os-volume-type-access:is_public": True, "is_public": True}
    spec_key, spec_types = re.compile(r"[\w:.-]{1,255}", re.ASCII), (str,)
    set_type_specs, unset_type_spec = _Offerings._set_specs, _Offerings._unset_spec
    grant_type, revoke_type = _Offerings._grant, _Offerings._revoke

    def build(self, body: CloudObject) -> None:
        body["is_public"] = body["os-volume-type-access:is_public"]
        super().build(body)

    def update(self, body: CloudObject, fields: Fields) -> None:
        public = {"os-volume-type-access:is_public": fields.get("is_public", body.get("is_public"))}
        self.build(changed := body | dict(fields) | public)
        self.records.save(self.kind, changed)
        for volume in self._volumes(body):
            self.records.save(kinds.VOLUME, volume | {"volume_type": changed["name"]})

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.VOLUME, self._volumes(body))
        super().release(body)

    def _volumes(self, body: CloudObject) -> list[CloudObject]:
        return self.records.objects(kinds.VOLUME, volume_type=body["name"])
