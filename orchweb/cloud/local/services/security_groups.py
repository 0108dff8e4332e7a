"""Neutron's security groups. They are kept and checked, and filter nothing."""

from orchweb.cloud import ip_protocols
from orchweb.cloud.local import kinds
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.local.services.neutron import NEUTRON, NeutronManager
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_MATCHED = ("protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id")
_ANYWHERE = (None, "0.0.0.0/0", "::/0")


class SecurityGroups(NeutronManager):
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

    def changed(self, body: CloudObject, fields: Fields) -> CloudObject:
        if "stateful" in fields and fields["stateful"] != body.get("stateful", True):
            self._refuse_if_on_ports(body)
        return super().changed(body, fields)

    def _refuse_if_on_ports(self, body: CloudObject) -> None:
        users = [port for port in self.records.objects(kinds.PORT) if body["id"] in port["security_groups"]]
        self.refuse_if_used(body, kinds.PORT, users)

    def release(self, body: CloudObject) -> None:
        self._refuse_if_on_ports(body)
        for link in ("security_group_id", "remote_group_id"):
            for rule in self.records.objects(kinds.SECURITY_GROUP_RULE, **{link: body["id"]}):
                self.records.remove(kinds.SECURITY_GROUP_RULE, rule["id"])


class Rules(Manager):
    kind = kinds.SECURITY_GROUP_RULE
    defaults = {"description": "", "ethertype": "IPv4", **dict.fromkeys(_MATCHED)}

    def build(self, body: CloudObject) -> None:
        for group in filter(None, (body["security_group_id"], body["remote_group_id"])):
            self.records.need(kinds.SECURITY_GROUP, group)
        _spell_like_neutron(body)
        if (prefix := body["remote_ip_prefix"]) and body["remote_group_id"]:
            raise CloudError("Only one of remote_ip_prefix and remote_group_id may be given.")
        if prefix and f"IPv{addresses.range_of(prefix).version}" != body["ethertype"]:
            raise CloudError(f"The prefix {prefix} does not match the ethertype {body['ethertype']}.")
        if (number := ip_protocols.number_of(body["protocol"])) in ip_protocols.ONLY_IPV6 and body[
            "ethertype"
        ] != "IPv6":
            raise CloudError(f"The protocol {body['protocol']} does not match the ethertype IPv4.")
        if (ports := (body["port_range_min"], body["port_range_max"])) != (None, None):
            _check_ports(number, *ports)
        traffic = _traffic(body)
        same = {key: body[key] for key in ("security_group_id", "port_range_min", "remote_group_id")}
        for spelling in _ANYWHERE if prefix in _ANYWHERE else [prefix]:
            for rule in self.records.objects(self.kind, **same, remote_ip_prefix=spelling):
                if _traffic(rule) == traffic:
                    raise ConflictError(f"Security group rule already exists. Rule id is {rule['id']}.")


def _spell_like_neutron(rule: CloudObject) -> None:
    if not ip_protocols.is_protocol(rule["protocol"]):
        raise CloudError(f"The protocol {rule['protocol']} is not the name or number of an IP protocol.")
    protocol = str(rule["protocol"] or ip_protocols.ANY).lower()
    if protocol in ("icmp", "icmpv6") and rule["ethertype"] == "IPv6":
        protocol = "ipv6-icmp"
    rule["protocol"] = None if protocol == ip_protocols.ANY else protocol
    if (rule["port_range_min"], rule["port_range_max"]) == (1, 65535):
        rule["port_range_min"] = rule["port_range_max"] = None


def _traffic(rule: CloudObject) -> CloudObject:
    prefix = None if rule["remote_ip_prefix"] in _ANYWHERE else rule["remote_ip_prefix"]
    matched = {key: rule[key] for key in ("direction", "ethertype", *_MATCHED)}
    return matched | {"protocol": ip_protocols.number_of(rule["protocol"]), "remote_ip_prefix": prefix}


def _check_ports(protocol: int | None, low: int | None, high: int | None) -> None:
    if protocol is None:
        raise CloudError("A rule with a range of ports must also have a protocol.")
    if protocol in ip_protocols.ICMP:
        if low is None or max(low, high or 0) > 255:
            raise CloudError("For ICMP, port_range_min is the type, which a code needs. Each is at most 255.")
    elif protocol not in ip_protocols.WITH_PORTS:
        raise CloudError("Only TCP, UDP, UDP-Lite, SCTP and DCCP have a range of ports.")
    elif not 0 < (low or 0) <= (high or 0):
        raise CloudError("For TCP and UDP, port_range_min must be from 1 to port_range_max.")
