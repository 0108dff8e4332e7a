"""The `OS::Octavia::` types, and the kinds of object that Octavia keeps."""

from functools import partial

from orchweb.cloud.facts import Choices
from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("load-balancer")
route = partial(Route, SERVICE, label=labels.TAG, searchable=("name",))

LOAD_BALANCER = ObjectKind(
    "load balancer", route("lbaas/loadbalancers", "loadbalancer"), "octavia.loadbalancer"
)
LOAD_BALANCER_FLAVOR = ObjectKind(
    "load balancer flavor", Route(SERVICE, "lbaas/flavors", "flavor"), "octavia.flavor"
)
LISTENER = ObjectKind("listener", route("lbaas/listeners", "listener"), "octavia.listener")
POOL = ObjectKind("pool", route("lbaas/pools", "pool"), "octavia.pool")
POOL_MEMBER = ObjectKind("pool member", route("lbaas/pools/{parent}/members", "member"))
HEALTH_MONITOR = ObjectKind("health monitor", route("lbaas/healthmonitors", "healthmonitor"))
L7_POLICY = ObjectKind(
    "L7 policy", route("lbaas/l7policies", "l7policy", list_wrapper="l7policies"), "octavia.l7policy"
)
L7_RULE = ObjectKind("L7 rule", route("lbaas/l7policies/{parent}/rules", "rule", has_names=False))

ZONES = Choices(SERVICE, "lbaas/availabilityzones", "availability_zones", "load balancer zone")
PROVIDERS = Choices(SERVICE, "lbaas/providers", "providers", "load balancer provider")
