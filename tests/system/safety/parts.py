"""The resources that a design needs, before it is decided which template each goes in."""

from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.system.safety.design import FIRST_AUTOMATIC, LANS

STAGES = (
    *("nets", "subnets", "router", "interfaces", "gateway", "balancer", "secrets"),
    *("disks", "ports", "floating", "hosts", "links", "groups"),
)
"""A resource needs only those of its own stage and of earlier ones."""
NODE = "node.yaml"


@dataclass(frozen=True)
class Ref:
    """The id of a part, or with a path one of its attributes."""

    label: str
    path: tuple = ()


@dataclass
class Part:
    stage: str
    label: str
    type: str
    properties: dict
    after: list = field(default_factory=list)
    update_policy: dict = field(default_factory=dict)


def parts_of(design, prefix):
    """The name of each cloud object is `prefix` and its label."""
    makers = (_network, _secrets, _hosts, _disks, _floating, _balancer, _groups)
    parts = [part for make in makers for part in make(design, prefix)]
    if (trap := design.trap) and trap.place in STAGES:
        earlier = STAGES[: STAGES.index(trap.place) + 1]
        for part in parts:
            if trap.blocks and part.stage not in earlier:
                part.after = [*part.after, "trap"]
        after = [part.label for part in parts if part.stage in earlier]
        properties = {"fail": True} if trap.fails else {"action_wait_secs": {"create": -1}}
        parts.append(Part(trap.place, "trap", "OS::Heat::TestResource", properties, after))
    return parts


def public_key(edition):
    key = Ed25519PrivateKey.from_private_bytes(edition.to_bytes(32)).public_key()
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def _network(design, prefix):
    router = {"name": f"{prefix}router", "tags": [f"note{design.notes['router']}"]}
    interfaces = []
    for lan in LANS:
        net, subnet = f"{lan}_net", f"{lan}_subnet"
        pool = {"start": design.address(lan, FIRST_AUTOMATIC), "end": design.address(lan, 250)}
        ranges = {"cidr": design.cidr(lan), "allocation_pools": [pool]}
        yield Part("nets", net, "OS::Neutron::Net", {"name": prefix + net})
        properties = {"name": prefix + subnet, "network": Ref(net), **ranges}
        yield Part("subnets", subnet, "OS::Neutron::Subnet", properties)
        if lan == "front" or design.back_is_routed:
            interfaces.append(f"{lan}_interface")
            ends = {"router": Ref("router"), "subnet": Ref(subnet)}
            yield Part("interfaces", interfaces[-1], "OS::Neutron::RouterInterface", ends)
    if design.inline_gateway:
        router["external_gateway_info"] = {"network": "public"}
    else:
        ends = {"router_id": Ref("router"), "network": "public"}
        yield Part("gateway", "gateway", "OS::Neutron::RouterGateway", ends, interfaces)
    yield Part("router", "router", "OS::Neutron::Router", router)


def _secrets(design, prefix):
    key = {"name": prefix + design.key, "public_key": public_key(design.editions[design.key])}
    yield Part("secrets", "key", "OS::Nova::KeyPair", key)
    yield Part("secrets", "word", "OS::Heat::RandomString", {"salt": str(design.editions["word"])})


def _hosts(design, prefix):
    for label, host in design.hosts.items():
        net, subnet = Ref(f"{host.lan}_net"), Ref(f"{host.lan}_subnet")
        address = host.address and design.address(host.lan, host.address)
        if host.port:
            fixed = _given(subnet=host.names_subnet and subnet, ip_address=address)
            edition = design.editions[host.port]
            port = _given(
                name=prefix + host.port,
                network=net,
                fixed_ips=fixed and [fixed],
                tags=[f"note{design.notes[host.port]}"],
                mac_address=edition and f"fa:16:3e:77:{edition.to_bytes(2).hex(':')}",
            )
            yield Part("ports", host.port, "OS::Neutron::Port", port, [subnet.label])
            nic = {"port": Ref(host.port)}
        else:
            nic = _given(network=net, subnet=host.names_subnet and subnet, fixed_ip=address)
        for name, floating in design.floating.items():
            if (floating.host, floating.form) == (label, "server"):
                nic["floating_ip"] = Ref(name)
        server = _given(
            name=prefix + label,
            image="cirros",
            flavor=host.flavor,
            key_name=host.keyed and Ref("key"),
            networks=[nic],
            metadata={"note": f"note{design.notes[label]}"},
            user_data=f"edition{design.editions[label]}",
        )
        yield Part("hosts", label, "OS::Nova::Server", server, [subnet.label])


def _volume(name, note, edition):
    return {"name": name, "size": 1, "description": note, "scheduler_hints": {"edition": edition}}


def _disks(design, prefix):
    for label, disk in design.disks.items():
        volume = _volume(prefix + label, f"note{design.notes[label]}", f"edition{design.editions[label]}")
        volume |= {"size": disk.size, "metadata": {"word": Ref("word", ("value",))}}
        yield Part("disks", label, "OS::Cinder::Volume", volume)
        if disk.host:
            ends = {"instance_uuid": Ref(disk.host), "volume_id": Ref(label)}
            yield Part("links", f"{label}_attachment", "OS::Cinder::VolumeAttachment", ends)


def _floating(design, prefix):
    way_out = ["front_interface", "router" if design.inline_gateway else "gateway"]
    for label, floating in design.floating.items():
        form = floating.host and floating.form
        port = form and Ref(design.hosts[floating.host].port)
        properties = _given(
            floating_network="public",
            value_specs={"description": f"{prefix}{label} edition{design.editions[label]}"},
            port_id=form == "port_id" and port,
        )
        yield Part("floating", label, "OS::Neutron::FloatingIP", properties, way_out)
        if form == "association":
            ends = {"floatingip_id": Ref(label), "port_id": port}
            yield Part("links", f"{label}_association", "OS::Neutron::FloatingIPAssociation", ends, way_out)


def _balancer(design, prefix):
    if not design.members:
        return
    balancer = {"name": f"{prefix}balancer", "vip_subnet": Ref("front_subnet")}
    yield Part("balancer", "balancer", "OS::Octavia::LoadBalancer", balancer)
    pool = {"loadbalancer": Ref("balancer"), "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
    yield Part("balancer", "pool", "OS::Octavia::Pool", {"name": f"{prefix}pool", **pool})
    for number, host in design.members.items():
        label = f"member{number}"
        member = {
            "pool": Ref("pool"),
            "address": Ref(design.hosts[host].port, ("fixed_ips", 0, "ip_address")),
            "protocol_port": number,
            "weight": 1 + design.notes[label],
            "monitor_port": 1 + design.editions[label],
        }
        yield Part("links", label, "OS::Octavia::PoolMember", member)


def _groups(design, prefix):
    for label, group in design.groups.items():
        name = f"{prefix}{label}-{'x' if group.kind == 'scaling' else '%index%'}"
        note, edition = f"note{design.notes[label]}", f"edition{design.editions[label]}"
        member = {"type": "OS::Cinder::Volume", "properties": _volume(f"{name}-disk", note, edition)}
        if group.of_nodes:
            trap = design.trap.place if design.trap and design.trap.place.startswith(f"{label}-") else ""
            given = {"name": name, "note": note, "edition": edition, "doomed": prefix + trap}
            member = {
                "type": NODE,
                "properties": given | {"net": Ref("back_net"), "subnet": Ref("back_subnet")},
            }
        batches = {"max_batch_size": 1, "min_in_service": 1}
        if group.kind == "scaling":
            sizes = {"min_size": 1, "max_size": 3, "desired_capacity": group.count}
            properties = {"resource": member, "rolling_updates": batches, **sizes}
            yield Part("groups", label, "OS::Heat::AutoScalingGroup", properties)
            continue
        properties = {
            "count": group.count,
            "resource_def": member,
            "removal_policies": [{"resource_list": list(map(str, group.removed))}],
            "removal_policies_mode": group.removal_mode,
        }
        policy = {"rolling_update": batches} if group.kind == "rolling" else {}
        yield Part("groups", label, "OS::Heat::ResourceGroup", properties, update_policy=policy)


def node_template():
    """It fails at the end if `doomed` is its own name."""
    names = ("name", "note", "edition", "doomed", "net", "subnet")
    name, note, edition, doomed, net, subnet = ({"get_param": name} for name in names)
    port, host, disk = ({"list_join": ["-", [name, part]]} for part in ("port", "host", "disk"))
    server = {"name": host, "image": "cirros", "flavor": "m1.tiny", "user_data": edition}
    server |= {"metadata": {"note": note}, "networks": [{"port": {"get_resource": "port"}}]}
    resources = {
        "port": ("OS::Neutron::Port", {"name": port, "network": net, "fixed_ips": [{"subnet": subnet}]}),
        "host": ("OS::Nova::Server", server),
        "disk": ("OS::Cinder::Volume", _volume(disk, note, edition)),
        "attachment": (
            "OS::Cinder::VolumeAttachment",
            {"instance_uuid": {"get_resource": "host"}, "volume_id": {"get_resource": "disk"}},
        ),
        "trap": ("OS::Heat::TestResource", {"fail": True}),
    }
    resources = {key: {"type": kind, "properties": given} for key, (kind, given) in resources.items()}
    resources["trap"] |= {"depends_on": "attachment", "condition": {"equals": [name, doomed]}}
    return {"parameters": {name: {"type": "string"} for name in names}, "resources": resources}


def _given(**properties):
    return {name: value for name, value in properties.items() if value}
