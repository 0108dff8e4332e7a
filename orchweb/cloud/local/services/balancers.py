"""Octavia's load balancers and their parts. They are kept and checked, and carry no traffic."""

import re
from typing import ClassVar

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services import addresses
from orchweb.cloud.local.services.manager import Manager, assumed
from orchweb.cloud.local.services.networks import Ports, Subnets
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

OCTAVIA = {
    "description": "",
    "admin_state_up": True,
    "provisioning_status": "ACTIVE",
    "operating_status": "ONLINE",
    "tags": [],
}
_POOL_PROTOCOLS = {
    "TCP": ("TCP", "HTTP", "HTTPS", "PROXY"),
    "HTTP": ("HTTP", "PROXY"),
    "HTTPS": ("TCP", "HTTPS", "PROXY"),
    "TERMINATED_HTTPS": ("HTTP", "PROXY"),
    "UDP": ("UDP",),
}
"""For each protocol that a listener can have, those of the pools that suit it."""
_CERTIFICATES = ("default_tls_container_ref", "sni_container_refs")
_HTTP_CHECK = {"http_method": "GET", "url_path": "/", "expected_codes": "200"}
_FORMS = {
    "url_path": (r"/(?!/)\S*", "a path that starts with a slash"),
    "expected_codes": (r"\d{3}(\s*,\s*\d{3})*|\d{3}-\d{3}", "a status, a list of them or a range"),
}
_NOT_IN_A_COOKIE = re.compile(r'[\x00-\x20"(),/:-@\[-\]{}\x7f]')


def require_suited(listener: CloudObject, pool: CloudObject) -> None:
    if not assumed(listener, pool) and pool["protocol"] not in _POOL_PROTOCOLS.get(listener["protocol"], ()):
        raise CloudError(f"The protocol {pool['protocol']} does not suit a {listener['protocol']} listener.")


class _Part(Manager):
    defaults = OCTAVIA
    unique: ClassVar[tuple[str, ...]] = ()
    """The fields in which no two may agree."""

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.check(body | dict(fields), fields)
        super().update(body, fields)

    def check(self, body: CloudObject, fields: Fields) -> None:
        """Check the `fields` that a create or an update gives to an object, which is then `body`."""

    def build(self, body: CloudObject) -> None:
        self.check(body, body)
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
                "admin_state_up": False,
                "device_id": f"lb-{body['id']}",
                "device_owner": "Octavia",
            }
        )
        address = port["fixed_ips"][0]["ip_address"]
        body |= {"vip_port_id": port["id"], "vip_network_id": port["network_id"], "vip_address": address}

    def make_up(self, body: CloudObject) -> None:
        body["vip_subnet_id"] = Subnets(self.records).assume(f"{body['id']}-subnet")["id"]
        self.build(body)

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

    def build(self, body: CloudObject) -> None:
        if body["protocol"] not in _POOL_PROTOCOLS:
            raise CloudError(f"A listener cannot have the protocol {body['protocol']}.")
        super().build(body)
        same = {key: body[key] for key in ("loadbalancer_id", "protocol_port")}
        for other in self.records.objects(self.kind, **same):
            if (other["protocol"] == "UDP") == (body["protocol"] == "UDP"):
                raise ConflictError(f"The listener {other['id']} has the same protocol_port.")

    def check(self, body: CloudObject, fields: Fields) -> None:
        balancer = self.records.need(kinds.LOAD_BALANCER, body["loadbalancer_id"])
        if fields.get("default_pool_id"):
            require_suited(body, pool := self.records.need(kinds.POOL, body["default_pool_id"]))
            if pool["loadbalancer_id"] != balancer["id"] and not assumed(pool, balancer):
                raise CloudError(f"The pool {pool['id']} belongs to another load balancer.")
        for name in filter(fields.get, _CERTIFICATES):
            if body["protocol"] != "TERMINATED_HTTPS":
                raise CloudError(f"A {body['protocol']} listener can have no {name}.")
        subnet = self.records.get(kinds.SUBNET, balancer.get("vip_subnet_id", ""))
        if subnet and not addresses.is_made_up(self.records, subnet):
            for cidr in fields.get("allowed_cidrs") or ():
                addresses.require_version(subnet, "entry of allowed_cidrs", cidr)

    def show(self, body: CloudObject) -> CloudObject:
        allowed = body.get("allowed_cidrs") or None
        return body | {"loadbalancers": [{"id": body["loadbalancer_id"]}], "allowed_cidrs": allowed}

    def release(self, body: CloudObject) -> None:
        for policy in self.ids(kinds.L7_POLICY, listener_id=body["id"]):
            for rule in self.ids(kinds.L7_RULE, l7policy_id=policy["id"]):
                self.records.remove(kinds.L7_RULE, rule["id"])
            self.records.remove(kinds.L7_POLICY, policy["id"])


class Pools(_Part):
    kind = kinds.POOL
    defaults = OCTAVIA | {"session_persistence": None, "loadbalancer_id": ""}

    def build(self, body: CloudObject) -> None:
        if body["protocol"] == "TERMINATED_HTTPS":
            raise CloudError("A pool cannot have the protocol TERMINATED_HTTPS.")
        super().build(body)
        if not (listener_id := body.pop("listener_id", None)):
            self.records.need(kinds.LOAD_BALANCER, body["loadbalancer_id"])
            return
        listener = self.records.need(kinds.LISTENER, listener_id)
        if listener["default_pool_id"]:
            raise ConflictError(f"The listener {listener_id} already has a default pool.")
        require_suited(listener, body)
        body["loadbalancer_id"] = listener["loadbalancer_id"]
        self.records.save(kinds.LISTENER, listener | {"default_pool_id": body["id"]})

    def check(self, body: CloudObject, fields: Fields) -> None:
        if not (persistence := fields.get("session_persistence")):
            return
        by, cookie = persistence["type"], persistence.get("cookie_name")
        if body["protocol"] == "UDP" and by != "SOURCE_IP":
            raise CloudError(f"A UDP pool cannot have the session_persistence {by}.")
        if cookie and by != "APP_COOKIE":
            raise CloudError(f"The session_persistence {by} takes no cookie_name.")
        if cookie and _NOT_IN_A_COOKIE.search(cookie):
            raise CloudError("The cookie_name has a space, or another character that a cookie's name cannot.")

    def show(self, body: CloudObject) -> CloudObject:
        monitors = self.ids(kinds.HEALTH_MONITOR, pool_id=body["id"])
        return body | {
            "loadbalancers": [{"id": body["loadbalancer_id"]}],
            "listeners": self.ids(kinds.LISTENER, default_pool_id=body["id"]),
            "members": self.ids(kinds.POOL_MEMBER, pool_id=body["id"]),
            "healthmonitor_id": monitors[0]["id"] if monitors else None,
        }

    def release(self, body: CloudObject) -> None:
        self.refuse_if_used(body, kinds.L7_POLICY, self.ids(kinds.L7_POLICY, redirect_pool_id=body["id"]))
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

    def build(self, body: CloudObject) -> None:
        super().build(body)
        pool = self.records.need(kinds.POOL, body["pool_id"])
        unsuited = ("PING", "HTTPS") if pool.get("protocol") == "UDP" else ("UDP-CONNECT",)
        if body["type"] in unsuited and not assumed(pool):
            raise CloudError(f"The type {body['type']} does not suit a {pool['protocol']} pool.")
        if body["type"] in ("HTTP", "HTTPS"):
            body |= _HTTP_CHECK | body

    def check(self, body: CloudObject, fields: Fields) -> None:
        for name in filter(fields.get, _HTTP_CHECK):
            if body["type"] not in ("HTTP", "HTTPS"):
                raise CloudError(f"A monitor of the type {body['type']} can have no {name}.")
            if name in _FORMS and not re.fullmatch(_FORMS[name][0], fields[name]):
                raise CloudError(f"The {name} must be {_FORMS[name][1]}.")

    def show(self, body: CloudObject) -> CloudObject:
        return body | {"pools": [{"id": body["pool_id"]}]}
