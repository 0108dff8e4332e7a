"""The `OS::Neutron::` types, and the kinds of object that Neutron keeps."""

from functools import partial

from orchweb.cloud.facts import Choices, Quota, QuotaSheet
from orchweb.cloud.openstack import labels
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVICE = Service("network", required=True)
route = partial(Route, SERVICE, label=labels.DESCRIPTION, searchable=None, lists_many=True, apart=("tags",))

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
BANDWIDTH_LIMIT, DSCP_MARKING, MINIMUM_BANDWIDTH, MINIMUM_PACKET_RATE = (
    ObjectKind(
        f"{name} rule",
        Route(SERVICE, f"qos/policies/{{parent}}/{key}_rules", f"{key}_rule", has_names=False),
    )
    for name in ("bandwidth limit", "DSCP marking", "minimum bandwidth", "minimum packet rate")
    for key in [name.lower().replace(" ", "_")]
)
RBAC_POLICY = ObjectKind(
    "RBAC policy",
    route("rbac-policies", "rbac_policy", label=None, list_wrapper="rbac_policies", has_names=False),
)
ADDRESS_SCOPE = ObjectKind(
    "address scope", route("address-scopes", "address_scope", label=None), "neutron.address_scope"
)
SEGMENT = ObjectKind("segment", route("segments", "segment", label=None))
TRUNK = ObjectKind("trunk", route("trunks", "trunk"))
PORT_FORWARDING = ObjectKind(
    "port forwarding", route("floatingips/{parent}/port_forwardings", "port_forwarding", has_names=False)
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
