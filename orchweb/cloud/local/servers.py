"""Servers, in the shape that Nova gives them."""

from collections.abc import Mapping
from typing import Any
from uuid import uuid4

from orchweb.cloud.local import addresses
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.protocol import CloudObject


def build(records: Records, fields: Mapping[str, Any]) -> CloudObject:
    server_id = str(uuid4())
    attached: dict[str, list[dict[str, Any]]] = {}
    for network in fields.get("networks") or [addresses.DEFAULT_NETWORK]:
        attached.setdefault(network, []).append(_interface(addresses.allocate(records, network, server_id)))
    return {
        "id": server_id,
        "name": fields.get("name") or server_id,
        "status": "ACTIVE",
        "tenant_id": records.project,
        "flavor": {"id": fields.get("flavor")},
        "image": {"id": fields.get("image")},
        "key_name": fields.get("key_name"),
        "metadata": dict(fields.get("metadata") or {}),
        "addresses": attached,
        "accessIPv4": "",
        "accessIPv6": "",
        "OS-EXT-AZ:availability_zone": fields.get("availability_zone") or "nova",
    }


def _interface(address: str) -> dict[str, Any]:
    mac = ":".join(["fa:16:3e", *(f"{int(octet):02x}" for octet in address.split(".")[1:])])
    return {"addr": address, "version": 4, "OS-EXT-IPS:type": "fixed", "OS-EXT-IPS-MAC:mac_addr": mac}
