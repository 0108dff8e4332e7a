"""Neutron's security groups. They are kept and checked, and filter nothing."""

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.local.services.networks import NEUTRON
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_MATCHED = ("protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id")


class SecurityGroups(Manager):
    kind = kinds.SECURITY_GROUP
    defaults = NEUTRON | {"stateful": True}

    def create(self, fields: Fields, token: str = "") -> CloudObject:
        body = super().create(fields, token)
        for ethertype in ("IPv4", "IPv6"):
            rule = {"security_group_id": body["id"], "direction": "egress", "ethertype": ethertype}
            Rules(self.records).create(rule)
        return body

    def show(self, body: CloudObject) -> CloudObject:
        rules = self.records.objects(kinds.SECURITY_GROUP_RULE, security_group_id=body["id"])
        return body | {"security_group_rules": rules}

    def release(self, body: CloudObject) -> None:
        users = [port for port in self.records.objects(kinds.PORT) if body["id"] in port["security_groups"]]
        self.refuse_if_used(body, kinds.PORT, users)
        for link in ("security_group_id", "remote_group_id"):
            for rule in self.records.objects(kinds.SECURITY_GROUP_RULE, **{link: body["id"]}):
                self.records.remove(kinds.SECURITY_GROUP_RULE, rule["id"])


class Rules(Manager):
    kind = kinds.SECURITY_GROUP_RULE
    defaults = {"description": "", "ethertype": "IPv4", **dict.fromkeys(_MATCHED)}

    def build(self, body: CloudObject) -> None:
        for group in filter(None, (body["security_group_id"], body["remote_group_id"])):
            self.records.need(kinds.SECURITY_GROUP, group)
        low, high, prefix = body["port_range_min"], body["port_range_max"], body["remote_ip_prefix"]
        if prefix and body["remote_group_id"]:
            raise CloudError("Only one of remote_ip_prefix and remote_group_id may be given.")
        if prefix and f"IPv{addresses.range_of(prefix).version}" != body["ethertype"]:
            raise CloudError(f"The prefix {prefix} does not match the ethertype {body['ethertype']}.")
        if (low, high) != (None, None):
            if not body["protocol"]:
                raise CloudError("A rule with a range of ports must also have a protocol.")
            if body["protocol"] in ("tcp", "udp") and not 0 < (low or 0) <= (high or 0):
                raise CloudError("For TCP and UDP, port_range_min must be from 1 to port_range_max.")
        same = {key: body[key] for key in ("security_group_id", "direction", "ethertype", *_MATCHED)}
        for rule in self.records.objects(self.kind, security_group_id=body["security_group_id"]):
            if same.items() <= rule.items():
                raise ConflictError(f"Security group rule already exists. Rule id is {rule['id']}.")
