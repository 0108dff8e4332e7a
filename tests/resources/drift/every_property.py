"""A stack with every updatable property of every cloud type, and a way to change each behind its back."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from uuid import uuid4

from tests.cloud import kinds
from tests.cloud.contract.support import until
from tests.resources.drift.intruder import IdOf
from tests.resources.infrastructure import (
    ALARMS,
    BALANCER,
    EVERYTHING,
    NETWORK,
    QUALITY,
    attachment,
    neutron,
    octavia,
    record_set,
    server,
    volume,
    zone,
)
from tests.resources.support import ref
from tests.support import resource

_OURS = "It tells orchweb what to do, and never reaches the cloud."
_FIXED = "Neutron lets nobody change it."
NOT_COMPARED = {
    "OS::Nova::Server": {
        **dict.fromkeys(("flavor_update_policy", "image_update_policy", "user_data_update_policy"), _OURS),
        **dict.fromkeys(("software_config_transport", "deployment_swift_data"), _OURS),
        "admin_pass": "Nova does not show it.",
    },
    "OS::Neutron::Port": {"replacement_policy": _OURS},
    "OS::Neutron::ProviderNet": {"network_type": _FIXED, "physical_network": _FIXED},
    "OS::Cinder::Volume": {"backup_id": "It names the volume's first data, which is the guest's to change."},
    "OS::Swift::Container": {"PurgeOnDelete": _OURS, "X-Account-Meta": "All containers share the account."},
}
"""Why no change to one of these could be drift."""
LOCAL_ONLY = {
    *("dns_name", "dns_domain", "segment", "propagate_uplink_status", "availability_zone_hints"),
    *("alarm_queues", "ok_queues", "insufficient_data_queues"),
    *("default_tls_container_ref", "sni_container_refs", "primaries"),
}
"""The real cloud of the tests lacks the extensions, the queues, the certificates and the DNS servers."""
REAL_ONLY = {"user_data"}
"""Nova shows it to an administrator, and the local cloud does not keep it."""

_STATES = ("alarm", "ok", "insufficient_data")
_OF_ANY_ALARM = {"description": "ours", **{f"{state}_actions": ["log://ours"] for state in _STATES}}
_GNOCCHI = {"comparison_operator": "gt", "granularity": 60, "evaluation_periods": 2}
_TAGGED = {"tags": ["ours"]}
_DESCRIBED = _TAGGED | {"value_specs": {"description": "ours"}}
_TWO_ROUTES = [{"destination": f"10.{number}.0.0/24", "nexthop": "10.9.0.99"} for number in (2, 3)]
_SUBPORT = {"port": ref("sub"), "segmentation_type": "vlan", "segmentation_id": 5}


def _with(definition, **properties):
    return definition | {"properties": definition["properties"] | properties}


def _port(address, **properties):
    port = neutron("Port", network=ref("net"), fixed_ips=[{"ip_address": address}], **properties)
    return port | {"depends_on": "subnet"}


def _networking():
    floating = neutron("FloatingIP", floating_network="public") | {"depends_on": "interface"}
    return {
        **NETWORK,
        **QUALITY,
        **{name: EVERYTHING[name] for name in ("interface", "share", "group", "rule", "route")},
        "exit": neutron("Router"),
        "gateway": neutron("RouterGateway", router_id=ref("exit"), network="public"),
        "router": neutron("Router", external_gateway_info={"network": "public"}),
        "tuned": neutron("QoSPolicy"),
        "side": neutron("Net", dns_domain="ours.example.", value_specs={"mtu": 1400}, **_TAGGED),
        "range": neutron(
            "Subnet",
            network=ref("side"),
            cidr="10.8.0.0/24",
            dns_nameservers=["10.8.0.2", "10.8.0.3"],
            allocation_pools=[{"start": "10.8.0.10", "end": "10.8.0.20"}],
            segment="ours",
            **_DESCRIBED,
        ),
        "edge": neutron(
            "Router", external_gateway_info={"network": "public"}, availability_zone_hints=["a"], **_DESCRIBED
        ),
        "wire": _with(
            EVERYTHING["wire"], segmentation_id="3007", shared=False, availability_zone_hints=["a"], **_TAGGED
        ),
        "ranges": neutron(
            "SubnetPool", prefixes=["10.64.0.0/16"], min_prefixlen=20, default_prefixlen=24, max_prefixlen=28
        ),
        "firewall": neutron("SecurityGroup", rules=[{"protocol": "icmp"}]),
        "port": _port(
            "10.9.0.50",
            security_groups=[ref("group")],
            device_id="ours",
            device_owner="ours",
            dns_name="ours",
            allowed_address_pairs=[{"ip_address": "10.9.1.0/24"}],
            propagate_uplink_status=True,
            **_DESCRIBED,
        ),
        "bare": neutron("Port", network=ref("net"), no_fixed_ips=True),
        **{name: _port(f"10.9.0.{number}") for number, name in enumerate(("a", "b", "c", "sub", "main"), 60)},
        "inner": _port("10.9.0.99"),
        "floating": _with(
            floating,
            port_id=ref("a"),
            fixed_ip_address="10.9.0.60",
            dns_name="ours",
            dns_domain="ours.example.",
        ),
        "spare": floating,
        "association": neutron("FloatingIPAssociation", floatingip_id=ref("spare"), port_id=ref("c")),
        "door": floating,
        "forward": EVERYTHING["forward"],
        "routes": neutron("ExtraRouteSet", router=ref("router"), routes=_TWO_ROUTES),
        "trunk": neutron("Trunk", port=ref("main"), sub_ports=[_SUBPORT]),
    }


def _balancing():
    def policy(action, **target):
        return octavia("L7Policy", listener=ref("listener"), action=action, **target)

    pool = octavia("Pool", loadbalancer=ref("lb"), protocol="HTTP", lb_algorithm="ROUND_ROBIN")
    return BALANCER | {
        "lb": octavia("LoadBalancer", vip_subnet=ref("subnet"), vip_address="10.9.0.200"),
        "pool": _with(pool, session_persistence={"type": "SOURCE_IP"}),
        "other_pool": pool,
        "listener": _with(
            BALANCER["listener"],
            default_pool=ref("pool"),
            allowed_cidrs=["10.0.0.0/8"],
        ),
        "reject": policy("REJECT", position=1),
        "to_pool": policy("REDIRECT_TO_POOL", redirect_pool=ref("other_pool"), position=2),
        "to_url": policy("REDIRECT_TO_URL", redirect_url="https://ours.example/", position=3),
        "hidden": octavia(
            "L7Rule", l7policy=ref("reject"), type="HEADER", key="a", compare_type="EQUAL_TO", value="b"
        ),
    }


def resources(project_id, is_real):
    name = f"made-{uuid4().hex[:8]}"
    alarms = ALARMS | {"of_members": EVERYTHING["of_members"]}
    everything = {
        **_networking(),
        **_balancing(),
        **{
            label: _with(alarm, **_OF_ANY_ALARM, **(_GNOCCHI if "Gnocchi" in alarm["type"] else {}))
            for label, alarm in alarms.items()
        },
        "of_query": _with(alarms["of_query"], comparison_operator="gt", **_OF_ANY_ALARM),
        "key": _with(EVERYTHING["key"], name=name),
        "apart": EVERYTHING["apart"],
        "password": _with(EVERYTHING["password"], expiration="2999-01-01T12:00:00+02:00"),
        "box": server(
            image="cirros",
            networks=[{"subnet": ref("subnet"), "fixed_ip": "10.9.0.10"}],
            security_groups=[ref("group")],
            key_name=ref("key"),
            availability_zone="nova",
            config_drive=True,
            user_data="ours",
            user_data_update_policy="REBUILD",
        ),
        "data": volume(),
        "mount": attachment(disk="data", mountpoint="/dev/sdb"),
        "disk": volume(volume_type="__DEFAULT__", metadata={"a": 1}, read_only=False),
        "size": _with(EVERYTHING["size"], tenants=[project_id]),
        "tier": _with(
            EVERYTHING["tier"], name=name, metadata={"note:a": "b"}, is_public=False, projects=[project_id]
        ),
        "bucket": resource("OS::Swift::Container", **{"X-Container-Meta": {"Team": "ours"}}),
        "zone": zone(name=f"{name}.example.", ttl=600, description="ours"),
        "www": record_set(ttl=600, description="ours"),
    }
    if not is_real:
        copy = resource(
            "OS::Designate::Zone", name="copy.example.", type="SECONDARY", primaries=["192.0.2.1"]
        )
        certified = {
            "protocol": "TERMINATED_HTTPS",
            "protocol_port": 443,
            "default_tls_container_ref": "ours",
        }
        return everything | {"copy": copy, "secure": _with(BALANCER["listener"], **certified)}
    return {
        label: definition | {"properties": offered(definition["properties"])}
        for label, definition in everything.items()
    }


def offered(properties, lacking=LOCAL_ONLY):
    return {name: value for name, value in properties.items() if name not in lacking}


@dataclass(frozen=True)
class Tampering:
    resource: str
    properties: dict
    """Each with its new value as the cloud takes it, unless `by` makes the change."""
    by: Callable | None = None
    breaks_link: bool = False
    """A check then fails on the resource as a whole."""


def sets(name, properties=None, /, **more):
    return Tampering(name, (properties or {}) | more)


def does(name, *properties, by, breaks_link=False):
    return Tampering(name, dict.fromkeys(properties), by, breaks_link)


def acts(name, changed, action, /, **fields):
    return does(name, changed, by=lambda intruder: intruder.act(name, action, **fields))


def sends(name, changed, /, **fields):
    return does(name, changed, by=lambda intruder: intruder.update(name, fields))


def _swap_rules(intruder):
    [ours] = [rule for rule in intruder.get("firewall")["security_group_rules"] if rule["protocol"]]
    intruder.cloud.delete(kinds.SECURITY_GROUP_RULE, ours["id"])
    opened = {"direction": "ingress", "ethertype": "IPv4", "protocol": "tcp"}
    intruder.cloud.create(
        kinds.SECURITY_GROUP_RULE, opened | {"security_group_id": intruder.ids["firewall"]}, ""
    )


def _resize(intruder):
    intruder.act("box", "RESIZE", flavorRef=intruder.cloud.resolve(kinds.FLAVOR, "m1.small"))
    until(lambda: intruder.settled("box")["status"] == "VERIFY_RESIZE")
    intruder.act("box", "CONFIRM_RESIZE")
    until(lambda: intruder.settled("box")["status"] == "ACTIVE")


def _rebuild(intruder):
    image_id = intruder.act("box", "CREATE_IMAGE", name=f"theirs-{uuid4().hex[:8]}")["image_id"]
    until(lambda: intruder.cloud.get(kinds.IMAGE, image_id)["status"] == "active")
    intruder.act("box", "REBUILD", imageRef=image_id, user_data=b64encode(b"theirs").decode())
    intruder.cloud.delete(kinds.IMAGE, image_id)


def _unplug(intruder):
    [port] = intruder.cloud.objects(kinds.PORT, device_id=intruder.ids["box"])
    intruder.act("box", "DETACH_INTERFACE", port_id=port["id"])
    until(lambda: not intruder.cloud.objects(kinds.PORT, device_id=intruder.ids["box"]))


def _detach(intruder):
    intruder.act("box", "DETACH_VOLUME", volumeId=IdOf("data"))
    until(lambda: intruder.get("data")["status"] == "available")


def _attach_elsewhere(intruder):
    _detach(intruder)
    until(lambda: not intruder.settled("box")["os-extended-volumes:volumes_attached"])
    intruder.act("box", "ATTACH_VOLUME", volumeId=IdOf("data"), device="/dev/sdd")
    until(lambda: intruder.get("data")["status"] == "in-use")


def _revoke(name, action, argument):
    return lambda intruder: intruder.act(name, action, **{argument: intruder.cloud.project_id})


_RENAMED = {"name": "theirs"}
_SWITCHED = _RENAMED | {"admin_state_up": False}
_RETAGGED = _SWITCHED | {"tags": ["theirs"]}
_REDESCRIBED = _SWITCHED | {"description": "theirs"}
_ANY_ALARM = {
    "description": "theirs",
    "enabled": False,
    "severity": "critical",
    "repeat_actions": False,
    **{f"{state}_actions": ["log://theirs"] for state in _STATES},
}
_THRESHOLD = {"threshold": 99, "comparison_operator": "lt"}
_PERIODS = _THRESHOLD | {"aggregation_method": "max", "granularity": 300, "evaluation_periods": 5}
_METRIC = _PERIODS | {"metric": "memory", "resource_type": "generic"}
_RULES = {
    "of_one": _METRIC | {"resource_id": "theirs"},
    "of_many": _METRIC | {"query": '{"=": {"server_group": "theirs"}}'},
    "of_metrics": _PERIODS | {"metrics": ["a", "c"]},
    "of_query": _THRESHOLD | {"query": "down"},
    "of_event": {"event_type": "theirs.*", "query": []},
    "of_either": {"composite_rule": {"and": ALARMS["of_either"]["properties"]["composite_rule"]["rules"]}},
    "of_members": {"pool": IdOf("other_pool"), "autoscaling_group_id": "theirs"},
}
_QUEUED = {f"{state}_actions": ["log://ours", "trust+zaqar://?queue_name=theirs"] for state in _STATES}

FIRST = [
    sets(
        "side", _RETAGGED, shared=True, port_security_enabled=False, qos_policy=IdOf("tuned"), dns_domain=""
    ),
    sends("side", "value_specs", mtu=1300),
    sets(
        "range",
        _RENAMED,
        gateway_ip="10.8.0.254",
        enable_dhcp=False,
        dns_nameservers=["10.8.0.3", "10.8.0.2"],
        allocation_pools=[{"start": "10.8.0.30", "end": "10.8.0.40"}],
        host_routes=[{"destination": "10.7.0.0/24", "nexthop": "10.8.0.7"}],
        segment="theirs",
        tags=[],
    ),
    *(sends(name, "value_specs", description="theirs") for name in ("range", "edge", "port")),
    sets("edge", _RETAGGED, external_gateway_info={}, availability_zone_hints=["b"]),
    sets("wire", _RETAGGED, shared=True, router_external=True, port_security_enabled=False),
    sets("wire", segmentation_id=3008, availability_zone_hints=["b"], dns_domain="theirs.example."),
    sets("ranges", _RENAMED, min_prefixlen=21, default_prefixlen=25, max_prefixlen=29, default_quota=9),
    sets("ranges", address_scope=IdOf("scope"), is_default=True, tags=["theirs"]),
    sets("firewall", _RENAMED, description="theirs", stateful=False),
    does("firewall", "rules", by=_swap_rules),
    sets("port", security_groups=[], allowed_address_pairs=[], port_security_enabled=False),
    sets("port", _RETAGGED, fixed_ips=[{"ip_address": "10.9.0.51"}], qos_policy=IdOf("tuned")),
    sets("port", {"binding:vnic_type": "direct"}, device_id="", device_owner="", dns_name="theirs"),
    sets("port", propagate_uplink_status=False),
    sends("bare", "no_fixed_ips", fixed_ips=[{"ip_address": "10.9.0.52"}]),
    sets("floating", port_id=IdOf("b"), fixed_ip_address="10.9.0.61", dns_name="", dns_domain=""),
    does(
        *("association", "floatingip_id", "port_id", "fixed_ip_address"),
        by=lambda intruder: intruder.update("spare", {"port_id": None}),
        breaks_link=True,
    ),
    sets(
        "forward",
        protocol="udp",
        external_port=2223,
        internal_port=IdOf("main"),
        internal_ip_address="10.9.0.64",
        internal_port_number=23,
    ),
    does("routes", "routes", by=lambda intruder: intruder.update("router", {"routes": _TWO_ROUTES[:1]})),
    does("route", "destination", by=lambda intruder: intruder.get("router"), breaks_link=True),
    acts("trunk", "sub_ports", "REMOVE_SUBPORTS", sub_ports=[{"port_id": IdOf("sub")}]),
    sets("trunk", _REDESCRIBED),
    sets("share", target_tenant="c" * 32),
    sets("qos", _RENAMED, description="theirs", shared=True),
    sets("limit", max_kbps=800, max_burst_kbps=80, direction="ingress"),
    sets("mark", dscp_mark=10),
    sets("floor", min_kbps=200, direction="ingress"),
    sets("rate", min_kpps=2, direction="ingress"),
    sets("lb", _REDESCRIBED),
    sets("listener", _REDESCRIBED, default_pool=None, connection_limit=9, allowed_cidrs=["0.0.0.0/0"]),
    sets("secure", default_tls_container_ref="theirs", sni_container_refs=["theirs"]),
    sets("pool", _REDESCRIBED, lb_algorithm="SOURCE_IP", session_persistence=None, tls_enabled=True),
    sets("member", weight=9, admin_state_up=False, tags=["theirs"]),
    sets("monitor", delay=9, timeout=8, max_retries=7, admin_state_up=False),
    sets("monitor", http_method="HEAD", url_path="/theirs", expected_codes="204"),
    sets("to_url", _REDESCRIBED, redirect_url="https://theirs.example/"),
    sets("to_pool", redirect_pool=IdOf("pool")),
    sends("reject", "action", action="REDIRECT_TO_URL", redirect_url="https://theirs.example/"),
    sets(
        "hidden",
        type="COOKIE",
        key="c",
        compare_type="CONTAINS",
        value="d",
        invert=True,
        admin_state_up=False,
    ),
    *(sets(name, _ANY_ALARM | rule) for name, rule in _RULES.items()),
    does("mount", "instance_uuid", "volume_id", by=_detach, breaks_link=True),
    does("box", "image", "user_data", by=_rebuild),
    does("box", "flavor", by=_resize),
    does("box", "networks", by=_unplug),
    sets("box", _RENAMED, metadata={"by": "them"}, tags=["theirs"]),
    sets("disk", _RENAMED, description="theirs", metadata={"a": "2"}),
    acts("disk", "volume_type", "RETYPE", new_type=IdOf("tier")),
    acts("disk", "read_only", "SET_READ_ONLY", readonly=True),
    acts("size", "extra_specs", "SET_FLAVOR_SPECS", a="theirs", more="theirs"),
    does("size", "tenants", by=_revoke("size", "REVOKE_FLAVOR", "tenant")),
    sets("tier", name=f"theirs-{uuid4().hex[:8]}", description="theirs"),
    sends("bucket", "X-Container-Read", headers={"x-container-read": ".r:*"}),
    sends("bucket", "X-Container-Write", headers={"x-container-write": "them:*"}),
    sends("bucket", "X-Container-Meta", headers={"x-container-meta-team": "", "x-container-meta-by": "them"}),
    sets("zone", email="them@theirs.example", ttl=9, description="theirs"),
    sets("copy", primaries=["192.0.2.2"]),
    sets("www", records=["192.0.2.2"], ttl=9, description="theirs"),
]
SECOND = [
    acts("tier", "metadata", "UNSET_TYPE_SPEC", key="note:a"),
    sets("reject", position=2),
    does("to_pool", "position", by=lambda intruder: intruder.settled("to_pool")),
    does("tier", "projects", by=_revoke("tier", "REVOKE_TYPE", "project")),
    *(
        does(
            name,
            *(f"{state}_queues" for state in _STATES),
            by=lambda them, name=name: them.update(name, _QUEUED),
        )
        for name in _RULES
    ),
]
"""These would hide one of the first, or be hidden or refused because of it."""
ONE_WAY = [
    acts("disk", "size", "EXTEND", new_size=2),
    sets("ranges", prefixes=["10.64.0.0/15"]),
    does("mount", "mountpoint", by=_attach_elsewhere),
]
"""These are found, and a repair leaves them: it can shrink nothing, and pulls no disk for its name."""
THIRD = [sends("tier", "is_public", is_public=True), *ONE_WAY]
ROUNDS = (FIRST, SECOND, THIRD)
