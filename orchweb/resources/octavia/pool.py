"""Pools, their members and their health monitors."""

from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources import fields, neutron, octavia
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.fields import ENABLED, Field, LeftOut, choice, integer, name_of, text
from orchweb.resources.octavia.base import DESCRIPTION, OWNER, PROTOCOL, OctaviaType

_ALGORITHMS = ("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")
_PERSISTENCE = {
    "type": choice("What a client is known by.", "SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE", required=True),
    "cookie_name": text("The cookie, for APP_COOKIE."),
}


class Pool(OctaviaType):
    """The members that share a listener's traffic."""

    name = "OS::Octavia::Pool"
    headlines = ("{lb_algorithm}",)
    object_kind = octavia.POOL
    properties = {
        "name": fields.NAME,
        "description": DESCRIPTION,
        "listener": name_of(octavia.LISTENER, sent_as="listener_id"),
        "loadbalancer": name_of(octavia.LOAD_BALANCER, sent_as="loadbalancer_id"),
        "protocol": PROTOCOL,
        "lb_algorithm": choice("How a member is picked.", *_ALGORITHMS, required=True, updatable=True),
        "session_persistence": Field(
            "map", "Keeps a client on one member.", keys=_PERSISTENCE, updatable=True, left_out=LeftOut.EMPTY
        ),
        "tls_enabled": fields.flag("Whether members are spoken to in TLS.", default=False, updatable=True),
        "admin_state_up": ENABLED,
    }
    attributes = {
        "healthmonitor_id": "Its health monitor.",
        "listeners": "Its listeners, each as a map with an id.",
        "members": "Its members, each as a map with an id.",
    }
    fetched_attributes = tuple(attributes)
    fetched_from = tuple(f"OS::Octavia::{name}" for name in ("Listener", "PoolMember", "HealthMonitor"))

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        yield from fields.at_least_one(values, "listener", "loadbalancer")
        if isinstance(persistence := values["session_persistence"], dict):
            by, cookie = persistence["type"], persistence["cookie_name"]
            at = ("properties", "session_persistence")
            if by == "APP_COOKIE" and fields.absent(cookie):
                yield codes.MISSING_PROPERTY("APP_COOKIE needs a {name}.", name="cookie_name", at=at)
            elif by == "SOURCE_IP" and fields.given(cookie):
                yield codes.CONSTRAINT("SOURCE_IP takes no cookie_name.", at=(*at, "cookie_name"))

    def changes(self, step: StepContext) -> dict[str, Any]:
        dropped = {"session_persistence": None} if "session_persistence" in step.pending else {}
        return dropped | super().changes(step)


class PoolMember(OctaviaType, ExclusiveType):
    """An address and port that takes a share of a pool's traffic."""

    name = "OS::Octavia::PoolMember"
    headlines = ("{address}:{protocol_port}",)
    object_kind = octavia.POOL_MEMBER
    unique = ("pool", "address", "protocol_port")
    properties = {
        "pool": name_of(octavia.POOL, required=True, sent_as=None),
        "address": text("Its address.", "ip_addr", required=True),
        "protocol_port": integer("Its port.", 1, 65535, required=True),
        "subnet": name_of(neutron.SUBNET, "The subnet that it is reached on.", sent_as="subnet_id"),
        "weight": integer("Its share of the traffic.", 0, 256, default=1, updatable=True),
        "monitor_address": text("Where to check its health instead.", "ip_addr"),
        "monitor_port": integer("The port to check its health on instead.", 1, 65535),
        "admin_state_up": ENABLED,
        "tags": fields.texts("Tags to put on it.", updatable=True, reset=[]),
    }

    def parent(self, step: StepContext) -> str:
        return str(step["pool"] or "")


class HealthMonitor(OctaviaType, ExclusiveType):
    """Checks a pool's members, so that traffic goes only to those that answer."""

    name = "OS::Octavia::HealthMonitor"
    headlines = ("{type} every {delay} s",)
    object_kind = octavia.HEALTH_MONITOR
    unique = ("pool",)
    properties = {
        "pool": name_of(octavia.POOL, required=True, sent_as="pool_id"),
        "type": choice("How to check.", "PING", "TCP", "HTTP", "HTTPS", "UDP-CONNECT", required=True),
        "delay": integer("Seconds between checks.", 0, required=True, updatable=True),
        "timeout": integer("Seconds to wait for an answer.", 0, required=True, updatable=True),
        "max_retries": integer(
            "How many checks change a member's status.", 1, 10, required=True, updatable=True
        ),
        "http_method": choice("The method of an HTTP check.", *_METHODS, updatable=True, reset="GET"),
        "url_path": text("The path of an HTTP check.", updatable=True, reset="/"),
        "expected_codes": text(
            "The statuses that mean health, such as 200-204.", updatable=True, reset="200"
        ),
        "admin_state_up": ENABLED,
        "tenant_id": OWNER,
    }
    attributes = {"pools": "Its pool, as a list of one map with an id."}

    def expected(self, step: StepContext) -> dict[str, Value]:
        unused = () if step["type"] in ("HTTP", "HTTPS") else ("http_method", "url_path", "expected_codes")
        return {name: value for name, value in super().expected(step).items() if name not in unused}
