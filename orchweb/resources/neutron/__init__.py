"""The `OS::Neutron::` types, and the kinds of object that Neutron keeps."""

from functools import partial

from orchweb.cloud.facts import Choices, Quota, QuotaSheet
from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("network", required=True)
route = partial(Route, SERVICE, label=labels.DESCRIPTION, searchable=None, apart=("tags",))

NETWORK = ObjectKind("network", route("networks", "network"), "neutron.network", "nova.network")
SUBNET = ObjectKind("subnet", route("subnets", "subnet"), "neutron.subnet")
SUBNET_POOL = ObjectKind("subnet pool", route("subnetpools", "subnetpool"), "neutron.subnetpool")
PORT = ObjectKind("port", route("ports", "port"), "neutron.port")
ROUTER = ObjectKind("router", route("routers", "router"), "neutron.router")
FLOATING_IP = ObjectKind("floating IP", route("floatingips", "floatingip", has_names=False))
SECURITY_GROUP = ObjectKind(
    "security group", route("security-groups", "security_group", prefers_own=True), "neutron.security_group"
)
SECURITY_GROUP_RULE = ObjectKind(
    "security group rule", route("security-group-rules", "security_group_rule", has_names=False)
)
QOS_POLICY = ObjectKind(
    "QoS policy", route("qos/policies", "policy", list_wrapper="policies"), "neutron.qos_policy"
)

ZONES = Choices(SERVICE, "availability_zones", "availability_zones", "network zone")

_QUOTAS = QuotaSheet(SERVICE, "quotas/{project}/details", "quota")
NETWORKS = Quota(_QUOTAS, "network", "networks")
SUBNETS = Quota(_QUOTAS, "subnet", "subnets")
PORTS = Quota(_QUOTAS, "port", "ports")
ROUTERS = Quota(_QUOTAS, "router", "routers")
FLOATING_IPS = Quota(_QUOTAS, "floatingip", "floating IPs")
SECURITY_GROUPS = Quota(_QUOTAS, "security_group", "security groups")
SECURITY_GROUP_RULES = Quota(_QUOTAS, "security_group_rule", "security group rules")
