"""Octavia's load balancers and their parts. They are kept and checked, and carry no traffic."""

from typing import ClassVar

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.local.services.networks import Ports
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError

OCTAVIA = {
    "description": "",
    "admin_state_up": True,
    "provisioning_status": "ACTIVE",
    "operating_status": "ONLINE",
    "tags": [],
}


class _Part(Manager):
    defaults = OCTAVIA
    unique: ClassVar[tuple[str, ...]] = ()
    """The fields in which no two may agree."""

    def build(self, body: CloudObject) -> None:
        same = {key: body[key] for key in self.unique}
        if same and (others := self.records.objects(self.kind, **same)):
            raise ConflictError(f"The {self.kind} {others[0]['id']} has the same {' and '.join(same)}.")

    def ids(self, kind: str, **filters: str) -> list[dict[str, str]]:
        return [{"id": part["id"]} for part in self.records.objects(kind, **filters)]


class LoadBalancers(_Part):
    kind = kinds.LOAD_BALANCER
    defaults = OCTAVIA | {"provider": "amphora", "flavor_id": None}

    def build(self, body: CloudObject) -> None:
        subnet = self.records.need(kinds.SUBNET, body["vip_subnet_id"])
        port = Ports(self.records).create(
            {
                "name": f"octavia-lb-{body['id']}",
                "network_id": subnet["network_id"],
                "fixed_ips": [{"subnet_id": subnet["id"], "ip_address": body.get("vip_address")}],
                "security_groups": [],
                "device_id": f"lb-{body['id']}",
                "device_owner": "Octavia",
            }
        )
        address = port["fixed_ips"][0]["ip_address"]
        body |= {"vip_port_id": port["id"], "vip_network_id": port["network_id"], "vip_address": address}

    def show(self, body: CloudObject) -> CloudObject:
        return body | {
            f"{kind}s": self.ids(kind, loadbalancer_id=body["id"]) for kind in (kinds.LISTENER, kinds.POOL)
        }

    def release(self, body: CloudObject) -> None:
        for kind in (kinds.LISTENER, kinds.POOL):
            self.refuse_if_used(body, kind, self.records.objects(kind, loadbalancer_id=body["id"]))
        if port := self.records.get(kinds.PORT, body.get("vip_port_id", "")):
            Ports(self.records).delete(port)


class Listeners(_Part):
    kind = kinds.LISTENER
    defaults = OCTAVIA | {"default_pool_id": None, "connection_limit": -1, "loadbalancer_id": ""}
    unique = ("loadbalancer_id", "protocol", "protocol_port")

    def build(self, body: CloudObject) -> None:
        self.records.need(kinds.LOAD_BALANCER, body["loadbalancer_id"])
        if body["default_pool_id"]:
            self.records.need(kinds.POOL, body["default_pool_id"])
        super().build(body)

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"loadbalancers": [{"id": body["loadbalancer_id"]}]}


class Pools(_Part):
    kind = kinds.POOL
    defaults = OCTAVIA | {"session_persistence": None, "loadbalancer_id": ""}

    def build(self, body: CloudObject) -> None:
        if not (listener_id := body.pop("listener_id", None)):
            self.records.need(kinds.LOAD_BALANCER, body["loadbalancer_id"])
            return
        listener = self.records.need(kinds.LISTENER, listener_id)
        if listener["default_pool_id"]:
            raise ConflictError(f"The listener {listener_id} already has a default pool.")
        protocol = body["protocol"]
        if not assumed(listener) and (listener["protocol"] == "UDP") != (protocol == "UDP"):
            raise CloudError(f"The protocol {protocol} does not suit a {listener['protocol']} listener.")
        body["loadbalancer_id"] = listener["loadbalancer_id"]
        self.records.save(kinds.LISTENER, listener | {"default_pool_id": body["id"]})

    def show(self, body: CloudObject) -> CloudObject:
        monitors = self.ids(kinds.HEALTH_MONITOR, pool_id=body["id"])
        return body | {
            "loadbalancers": [{"id": body["loadbalancer_id"]}],
            "listeners": self.ids(kinds.LISTENER, default_pool_id=body["id"]),
            "members": self.ids(kinds.POOL_MEMBER, pool_id=body["id"]),
            "healthmonitor_id": monitors[0]["id"] if monitors else None,
        }

    def release(self, body: CloudObject) -> None:
        for listener in self.records.objects(kinds.LISTENER, default_pool_id=body["id"]):
            self.records.save(kinds.LISTENER, listener | {"default_pool_id": None})
        for kind in (kinds.POOL_MEMBER, kinds.HEALTH_MONITOR):
            for part in self.ids(kind, pool_id=body["id"]):
                self.records.remove(kind, part["id"])


class _OfPool(_Part):
    def build(self, body: CloudObject) -> None:
        self.records.need(kinds.POOL, body["pool_id"])
        super().build(body)


class Members(_OfPool):
    kind = kinds.POOL_MEMBER
    defaults = OCTAVIA | {"weight": 1, "subnet_id": None}
    unique = ("pool_id", "address", "protocol_port")


class HealthMonitors(_OfPool):
    kind = kinds.HEALTH_MONITOR
    defaults = OCTAVIA | {"pool_id": ""}
    unique = ("pool_id",)

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"pools": [{"id": body["pool_id"]}]}
