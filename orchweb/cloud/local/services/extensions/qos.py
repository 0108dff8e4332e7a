"""QoS policies and their rules. They are kept and checked, and shape no traffic."""

from typing import ClassVar

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.local.services.neutron import NEUTRON, NeutronManager
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_RULES = (kinds.BANDWIDTH_LIMIT, kinds.DSCP_MARKING, kinds.MINIMUM_BANDWIDTH, kinds.MINIMUM_PACKET_RATE)
_LARGEST = 2**31 - 1


class QoSPolicies(NeutronManager):
    kind = kinds.QOS_POLICY
    defaults = NEUTRON | {"shared": False, "is_default": False}

    def show(self, body: CloudObject) -> CloudObject:
        rules = [
            rule | {"type": kind.removesuffix(" rule").lower().replace(" ", "_")}
            for kind in _RULES
            for rule in self.records.objects(kind, qos_policy_id=body["id"])
        ]
        return body | {"rules": rules}

    def release(self, body: CloudObject) -> None:
        for kind in (kinds.NETWORK, kinds.PORT):
            self.refuse_if_used(body, kind, self.records.objects(kind, qos_policy_id=body["id"]))
        for kind in _RULES:
            for rule in self.records.objects(kind, qos_policy_id=body["id"]):
                self.records.remove(kind, rule["id"])


class _QoSRules(Manager):
    parent_field = "qos_policy_id"
    opposite: ClassVar[str] = ""
    """The kind of rule with which one of these makes a minimum and a limit."""

    def blank(self, object_id: str) -> CloudObject:
        return {"id": object_id}

    def build(self, body: CloudObject) -> None:
        if "tenant_id" in body:
            raise CloudError("A rule belongs to its policy's project, and takes no tenant_id.")
        policy_id, direction = body["qos_policy_id"], body.get("direction")
        self.records.need(kinds.QOS_POLICY, policy_id)
        for key in (key for key, value in body.items() if isinstance(value, int) and value > _LARGEST):
            raise CloudError(f"{key} is too large: it can be {_LARGEST} at most.")
        for other in self.records.objects(self.kind, qos_policy_id=policy_id):
            directions = {direction, other.get("direction")}
            if other["id"] != body["id"] and (len(directions) == 1 or "any" in directions):
                raise ConflictError(f"The {self.kind} conflicts with rule {other['id']} of its policy.")
        for other in self.records.objects(self.opposite, qos_policy_id=policy_id):
            if other["direction"] == direction and (pair := other | body)["min_kbps"] > pair["max_kbps"]:
                raise ConflictError(
                    f"The policy's min_kbps would be more than its max_kbps, {pair['max_kbps']}."
                )

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.build(changed := body | dict(fields))
        self.records.save(self.kind, changed)

    def show(self, body: CloudObject) -> CloudObject:
        return {key: value for key, value in body.items() if key != self.parent_field}


class BandwidthLimits(_QoSRules):
    kind, opposite = kinds.BANDWIDTH_LIMIT, kinds.MINIMUM_BANDWIDTH


class MinimumBandwidths(_QoSRules):
    kind, opposite = kinds.MINIMUM_BANDWIDTH, kinds.BANDWIDTH_LIMIT


class DscpMarkings(_QoSRules):
    kind = kinds.DSCP_MARKING


class MinimumPacketRates(_QoSRules):
    kind = kinds.MINIMUM_PACKET_RATE
