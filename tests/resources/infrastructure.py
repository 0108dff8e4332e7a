"""Shorthand for templates of cloud objects."""

from tests.cloud import kinds
from tests.cloud.support import public_key
from tests.resources.support import ref
from tests.support import resource


def neutron(kind, **properties):
    return resource(f"OS::Neutron::{kind}", **properties)


def octavia(kind, **properties):
    return resource(f"OS::Octavia::{kind}", **properties)


def server(**properties):
    return resource("OS::Nova::Server", **{"image": "debian", "flavor": "m1.tiny"} | properties)


def volume(**properties):
    return resource("OS::Cinder::Volume", **{"size": 1} | properties)


def attachment(box="box", disk="disk", **properties):
    return resource("OS::Cinder::VolumeAttachment", instance_uuid=ref(box), volume_id=ref(disk), **properties)


def aodh(kind, **properties):
    return resource(f"OS::Aodh::{kind}", **properties)


def zone(**properties):
    return resource(
        "OS::Designate::Zone", **{"name": "shop.example.", "email": "dns@shop.example"} | properties
    )


def record_set(**properties):
    usual = {"zone": ref("zone"), "name": "www", "type": "A", "records": ["192.0.2.1"]}
    return {"type": "OS::Designate::RecordSet", "properties": usual | properties}


NETWORK = {"net": neutron("Net"), "subnet": neutron("Subnet", network=ref("net"), cidr="10.9.0.0/24")}
BALANCER = {
    "lb": octavia("LoadBalancer", vip_subnet="private-subnet"),
    "listener": octavia("Listener", loadbalancer=ref("lb"), protocol="HTTP", protocol_port=80),
    "pool": octavia("Pool", listener=ref("listener"), protocol="HTTP", lb_algorithm="ROUND_ROBIN"),
    "member": octavia("PoolMember", pool=ref("pool"), address="10.0.0.9", protocol_port=80),
    "monitor": octavia("HealthMonitor", pool=ref("pool"), type="HTTP", delay=5, timeout=5, max_retries=3),
}
_MEAN = {"threshold": 50, "aggregation_method": "mean"}
_CPU = {"metric": "cpu", "resource_type": "instance", **_MEAN}
_RULE = {"type": "gnocchi_resources_threshold", "resource_id": "vm", **_CPU}
ALARMS = {
    "of_one": aodh("GnocchiResourcesAlarm", resource_id="vm", **_CPU),
    "of_many": aodh("GnocchiAggregationByResourcesAlarm", query='{"=": {"server_group": "web"}}', **_CPU),
    "of_metrics": aodh("GnocchiAggregationByMetricsAlarm", metrics=["a", "b"], **_MEAN),
    "of_query": aodh("PrometheusAlarm", query="up", threshold=1),
    "of_event": aodh("EventAlarm", query=[{"field": "traits.state", "op": "eq", "value": "error"}]),
    "of_either": aodh("CompositeAlarm", composite_rule={"operator": "or", "rules": [_RULE, dict(_RULE)]}),
}
OF_OTHER_SERVICES = {
    **ALARMS,
    "of_members": aodh("LBMemberHealthAlarm", pool=ref("pool"), stack="shop", autoscaling_group_id="web"),
    "bucket": resource("OS::Swift::Container", name="site"),
    "zone": zone(),
    "www": record_set(),
    "password": resource("OS::Barbican::Secret", payload="correct-horse"),
}
QUALITY = {
    "qos": neutron("QoSPolicy"),
    "limit": neutron("QoSBandwidthLimitRule", policy=ref("qos"), max_kbps=900),
    "mark": neutron("QoSDscpMarkingRule", policy=ref("qos"), dscp_mark=8),
    "floor": neutron("QoSMinimumBandwidthRule", policy=ref("qos"), min_kbps=100),
    "rate": neutron("QoSMinimumPacketRateRule", policy=ref("qos"), min_kpps=1),
}
EXTENSIONS = {
    "wire": neutron("ProviderNet", network_type="vlan", physical_network="physnet1", segmentation_id="7"),
    "share": neutron(
        "RBACPolicy",
        object_type="network",
        object_id=ref("net"),
        action="access_as_shared",
        target_tenant="b" * 32,
    ),
    "ranges": neutron("SubnetPool", prefixes=["10.64.0.0/16"]),
    "inner": neutron("Port", network=ref("net"), fixed_ips=[{"ip_address": "10.9.0.99"}]),
    "trunk": neutron(
        "Trunk",
        port=ref("port"),
        sub_ports=[{"port": ref("inner"), "segmentation_type": "vlan", "segmentation_id": 5}],
    ),
    "route": neutron("ExtraRoute", router_id=ref("router"), destination="10.1.0.0/24", nexthop="10.9.0.99"),
    "routes": neutron(
        "ExtraRouteSet", router=ref("router"), routes=[{"destination": "10.2.0.0/24", "nexthop": "10.9.0.99"}]
    ),
    "door": neutron("FloatingIP", floating_network="public"),
    "forward": neutron(
        "FloatingIPPortForward",
        floating_ip=ref("door"),
        protocol="tcp",
        external_port=2222,
        internal_port=ref("inner"),
        internal_ip_address="10.9.0.99",
        internal_port_number=22,
    ),
    "reject": octavia("L7Policy", listener=ref("listener"), action="REJECT"),
    "hidden": octavia("L7Rule", l7policy=ref("reject"), type="PATH", compare_type="STARTS_WITH", value="/."),
    "size": resource("OS::Nova::Flavor", ram=64, vcpus=1, is_public=False, extra_specs={"a": "b"}),
    "tier": resource("OS::Cinder::VolumeType", name="tier", metadata={"a": "b"}),
    **QUALITY,
}
CORE = {
    "floating": neutron("FloatingIP", floating_network="public"),
    "association": neutron("FloatingIPAssociation", floatingip_id=ref("floating"), port_id=ref("port")),
    "box": server(networks=[{"port": ref("port")}, {"subnet": ref("subnet")}], key_name=ref("key")),
    "port": neutron("Port", network=ref("net"), security_groups=[ref("group")], tags=["front"]),
    "group": neutron("SecurityGroup", rules=[{"protocol": "icmp"}]),
    "rule": neutron("SecurityGroupRule", security_group=ref("group"), port_range_min=22, port_range_max=22),
    "router": neutron("Router"),
    "gateway": neutron("RouterGateway", router_id=ref("router"), network="public"),
    "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
    "key": resource("OS::Nova::KeyPair", name="ops", public_key=public_key()),
    "apart": resource("OS::Nova::ServerGroup"),
    "disk": volume(),
    "mount": attachment(),
    **NETWORK,
    **BALANCER,
}
EVERYTHING = CORE | EXTENSIONS | OF_OTHER_SERVICES
"""One resource of each type, with no `depends_on`."""


def held(cloud):
    """The ids of all that the project has made, by kind."""
    offered = cloud.ledger.catalogue.objects
    made = {
        kind: [found["id"] for found in cloud.objects(kind)][len(offered.get(kind, ())) :]
        for kind in kinds.ALL
    }
    return {kind: ids for kind, ids in made.items() if ids}


def shown(stacks, stack, address):
    return stacks.resource(stack, address).attributes["show"]


def cause(stacks, stack):
    [only] = [diagnostic for diagnostic in stacks.report(stack).diagnostics if diagnostic.is_error]
    return only


def wiring(cloud):
    """Every id that the cloud holds, with every link between them."""
    links = {
        kinds.PORT: ("device_id", "fixed_ips"),
        kinds.FLOATING_IP: ("port_id", "fixed_ip_address"),
        kinds.VOLUME: ("attachments",),
        kinds.ROUTER: ("external_gateway_info",),
        kinds.KEY_PAIR: ("public_key",),
    }

    def lasting(found, key):
        """An attachment that is made again has another id and time."""
        return (
            [(link["server_id"], link["device"]) for link in found[key]]
            if key == "attachments"
            else found[key]
        )

    return {
        object_id: [lasting(cloud.get(kind, object_id), key) for key in links.get(kind, ())]
        for kind, ids in held(cloud).items()
        for object_id in ids
    }
