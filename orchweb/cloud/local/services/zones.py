"""Designate's zones and record sets. They are kept and checked, and answer no query."""

import re
import time
from ipaddress import IPv4Address, IPv6Address

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_ZONE_NAME = re.compile(r"(?:[\w-]{1,63}\.){2,}", re.ASCII)
_ADDRESSES = {"A": IPv4Address, "AAAA": IPv6Address}
_SETTLED = {"status": "ACTIVE", "action": "NONE", "description": None}


class Zones(Manager):
    kind = kinds.ZONE
    defaults = _SETTLED

    def build(self, body: CloudObject) -> None:
        if not _ZONE_NAME.fullmatch(body["name"]):
            raise CloudError("A zone name has two labels or more, and a dot at its end.")
        if self.records.objects(self.kind, name=body["name"]):
            raise ConflictError("Duplicate Zone")
        _check_email(body)
        body["serial"] = int(time.time())

    def update(self, body: CloudObject, fields: Fields) -> None:
        _check_email(fields)
        super().update(body, {**fields, "serial": body["serial"] + 1})

    def release(self, body: CloudObject) -> None:
        below = [
            zone for zone in self.records.objects(self.kind) if zone["name"].endswith(f".{body['name']}")
        ]
        self.refuse_if_used(body, self.kind, [zone for zone in below if not assumed(zone)])
        for record_set in self.records.objects(RecordSets.kind, zone_id=body["id"]):
            self.records.remove(RecordSets.kind, record_set["id"])


class RecordSets(Manager):
    kind = kinds.RECORD_SET
    defaults = _SETTLED
    parent_field = "zone_id"

    def build(self, body: CloudObject) -> None:
        zone, name = self.records.need(Zones.kind, body["zone_id"]), body["name"]
        if not assumed(zone) and not f".{name}".lower().endswith(f".{zone['name']}".lower()):
            raise CloudError("The record set is not contained within its zone.")
        others = {other["type"] for other in self.records.objects(self.kind, zone_id=zone["id"], name=name)}
        if body["type"] in others:
            raise ConflictError("Duplicate RecordSet")
        if "CNAME" in (*others, body["type"]) and (others or name == zone["name"]):
            raise CloudError("CNAME recordsets cannot share a name with other records, or with the zone.")
        _check_records(body)

    def update(self, body: CloudObject, fields: Fields) -> None:
        _check_records(body | dict(fields))
        super().update(body, fields)


def _check_email(zone: Fields) -> None:
    if "email" in zone and not re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", zone["email"]):
        raise CloudError("The zone's 'email' is not an address.")


def _check_records(record_set: CloudObject) -> None:
    record_type = record_set["type"]
    for record in record_set["records"]:
        try:
            _ADDRESSES.get(record_type, str)(str(record))
        except ValueError:
            raise CloudError(f"One of the records is no address for the type {record_type}.") from None
        if record_type in ("CNAME", "MX", "NS", "PTR", "SRV") and not str(record).endswith("."):
            raise CloudError(f"Among the records of the type {record_type}, a name must end with a dot.")
