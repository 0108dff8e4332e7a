"""Subnet pools, and handing ranges out of them."""

from collections.abc import Iterable
from typing import Any

from orchweb.cloud.local import kinds
from orchweb.cloud.local.ledger import Records
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.manager import assumed
from orchweb.cloud.local.services.neutron import NEUTRON, NeutronManager
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_USUAL_LENGTHS = {4: (8, 32), 6: (64, 128)}
_QUOTA_UNIT = {4: 32, 6: 64}
_LENGTHS = ("min_prefixlen", "default_prefixlen", "max_prefixlen")


def _set_of(cidrs: Iterable[str]) -> Any:
    import netaddr  # slow to import

    return netaddr.IPSet(str(addresses.range_of(cidr)) for cidr in cidrs)


class SubnetPools(NeutronManager):
    kind = kinds.SUBNET_POOL
    defaults = (
        NEUTRON
        | {"shared": False, "is_default": False}
        | dict.fromkeys(("address_scope_id", "default_quota"))
    )

    def build(self, body: CloudObject) -> None:
        ranges = _set_of(body["prefixes"]).iter_cidrs()
        if len(versions := {cidr.version for cidr in ranges}) != 1:
            raise CloudError("A pool cannot mix IPv4 and IPv6 prefixes.")
        body |= {"prefixes": list(map(str, ranges)), "ip_version": (version := versions.pop())}
        shortest, longest = _USUAL_LENGTHS[version]
        body.setdefault("default_prefixlen", body.setdefault("min_prefixlen", shortest))
        body.setdefault("max_prefixlen", longest)
        if sorted(lengths := [*(body[key] for key in _LENGTHS), longest]) != lengths:
            raise CloudError(f"These must rise, up to {longest}: {', '.join(_LENGTHS)}.")
        if body["address_scope_id"]:
            self.records.need(kinds.ADDRESS_SCOPE, body["address_scope_id"])
        others = (other for other in self.records.objects(self.kind) if other["id"] != body["id"])
        if body["is_default"] and any(
            other["is_default"] and other["ip_version"] == version for other in others
        ):
            raise CloudError(f"IPv{version} already has a default subnetpool.")

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        changed = body | dict(fields)
        if not assumed(body):
            self.build(changed)
            if not _set_of(changed["prefixes"]) >= _set_of(body["prefixes"]):
                raise CloudError("The new prefixes must hold all of the old ones.")
        return changed

    def show(self, body: CloudObject) -> CloudObject:
        """Neutron gives the lengths as text."""
        return body | {key: str(body[key]) for key in _LENGTHS if key in body}

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.SUBNET, self.records.objects(kinds.SUBNET, subnetpool_id=body["id"]))


def allocate(records: Records, subnet: CloudObject) -> str:
    """The range for a subnet that names a pool. As in Neutron, the smallest free block that fits is split."""
    pool, version = records.need(kinds.SUBNET_POOL, subnet.get("subnetpool_id", "")), subnet["ip_version"]
    if assumed(pool):
        block = 64 + records.count(kinds.SUBNET) % 64
        start, usual = (f"100.{block}.0.0", 24) if version == 4 else (f"fd00:{block}::", 64)
        return f"{start}/{subnet.get('prefixlen', usual)}"
    if version != pool["ip_version"]:
        raise CloudError(
            f"The subnetpool is for IPv{pool['ip_version']}, which is not the subnet's ip_version."
        )
    length = subnet.pop("prefixlen", pool["default_prefixlen"])
    if not (least := pool["min_prefixlen"]) <= length <= (most := pool["max_prefixlen"]):
        raise CloudError(f"The pool gives no prefixlen of {length}, but only {least} to {most}.")
    siblings = records.objects(kinds.SUBNET, network_id=subnet["network_id"], ip_version=version)
    if any(
        other.get("subnetpool_id") != pool["id"]
        for other in siblings
        if not addresses.is_made_up(records, other)
    ):
        raise CloudError("The subnets of one network must all come from the same subnetpool.")
    taken = [other["cidr"] for other in records.objects(kinds.SUBNET, subnetpool_id=pool["id"])]
    lengths = [length, *(addresses.range_of(cidr).prefixlen for cidr in taken)]
    if 0 < (pool["default_quota"] or 0) < sum(2 ** (_QUOTA_UNIT[version] - size) for size in lengths):
        raise ConflictError("Quota exceeded: the project has taken all that the subnetpool allows it.")
    free = (_set_of(pool["prefixes"]) - _set_of(taken)).iter_cidrs()
    if not (fitting := [cidr for cidr in free if cidr.prefixlen <= length]):
        raise CloudError(f"The subnetpool has no room for a prefixlen of {length}.")
    return f"{max(fitting, key=lambda cidr: cidr.prefixlen).network}/{length}"
