"""What a check takes for drift, and what it does not."""
# ruff: noqa: F811

import pytest

from orchweb.accounts.models import Role
from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import CloudAction
from orchweb.engine.plan.planner import preview
from orchweb.resources.catalogue import stored_kind
from orchweb.resources.resource import AS_BUILT
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.drift.support import checked, open_port, told
from tests.resources.infrastructure import (
    BALANCER,
    NETWORK,
    attachment,
    neutron,
    octavia,
    server,
    volume,
)
from tests.resources.plugin_site import EXAMPLE, TEMPLATE, site  # noqa: F401
from tests.resources.support import group, ref
from tests.support import blueprint, hot, resource, stored_bytes

FIREWALL = """
heat_template_version: 2021-04-16
resources:
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - {protocol: icmp}
        - {protocol: tcp, port_range_min: 22, port_range_max: 22, remote_ip_prefix: 10.0.0.0/8}
"""


def test_a_rule_that_was_widened_is_told_in_words_at_its_line(stacks, cloud):
    stack = stacks.create(hot({"site": resource("site.yaml")}), {"site.yaml": FIREWALL})
    [ours] = cloud.objects(kinds.SECURITY_GROUP_RULE, protocol="tcp")
    cloud.delete(kinds.SECURITY_GROUP_RULE, ours["id"])
    open_port(cloud, ours["security_group_id"])
    found = stacks.report(stacks.do("check", stack)).diagnostics
    assert [(drift.file, drift.line, drift.arguments["difference"]) for drift in found] == [
        ("site.yaml", 8, 'rules lacks "ingress IPv4 tcp 22 from 10.0.0.0/8"'),
        ("site.yaml", 6, 'rules has "ingress IPv4 tcp 22 from anywhere", which the template does not'),
    ]


def test_what_other_stacks_add_is_no_drift_and_outlasts_a_repair(stacks, cloud, writes):
    shared = NETWORK | {
        "firewall": neutron("SecurityGroup"),
        "router": neutron("Router"),
        "floating": neutron("FloatingIP", floating_network="public"),
        "port": neutron("Port", network=ref("net")),
        "box": server(networks=[{"network": "private"}]),
        "disk": volume(metadata={"a": "b"}, read_only=True),
    }
    ids = stacks.ids(stack := stacks.create(hot(shared)))
    additions = {
        "rule": neutron("SecurityGroupRule", security_group=ids["firewall"]),
        "gateway": neutron("RouterGateway", router_id=ids["router"], network="public"),
        "interface": neutron("RouterInterface", router=ids["router"], subnet=ids["subnet"]),
        "route": neutron(
            "ExtraRoute", router_id=ids["router"], destination="10.1.0.0/24", nexthop="10.9.0.9"
        ),
        "bound": neutron("FloatingIPAssociation", floatingip_id=ids["floating"], port_id=ids["port"])
        | {"depends_on": ["gateway", "interface"]},
        "share": neutron(
            "RBACPolicy",
            object_type="network",
            object_id=ids["net"],
            action="access_as_shared",
            target_tenant="*",
        ),
        "guest": server(networks=[{"port": ids["port"]}]),
        "plug": neutron("Port", network="private", device_id=ids["box"], device_owner="compute:nova"),
        "mount": resource("OS::Cinder::VolumeAttachment", instance_uuid=ids["box"], volume_id=ids["disk"]),
    }
    assert stacks.create(hot(additions)).state == "CREATE_COMPLETE"
    writes.clear()
    assert checked(stacks, stack) == []
    assert (stacks.do("repair", stack).state, writes) == ("UPDATE_COMPLETE", [])


def test_the_address_of_an_automatic_subnet_is_no_drift(stacks, cloud):
    slaac = {"ip_version": 6, "ipv6_ra_mode": "slaac", "ipv6_address_mode": "slaac"}
    parts = NETWORK | {"six": neutron("Subnet", network=ref("net"), cidr="fd00::/64", **slaac)}
    parts["port"] = neutron("Port", network=ref("net"), fixed_ips=[{"subnet": ref("subnet")}])
    stack = stacks.create(hot(parts))
    stack.all_resources.filter(name="port").update(data=stacks.resource(stack, "port").data | {AS_BUILT: {}})
    assert len(cloud.get(kinds.PORT, stacks.ids(stack)["port"])["fixed_ips"]) == 2
    assert checked(stacks, stack) == []


def test_what_one_cloud_makes_of_a_value_and_the_rules_that_it_gives_are_no_drift(stacks, cloud, monkeypatch):
    def create(cloud, kind, fields, token):
        made = real_create(cloud, kind, fields | {"name": fields.get("name", "").upper()}, token)
        if kind == kinds.SECURITY_GROUP:
            open_port(cloud, made["id"])
        return cloud.get(kind, made["id"])

    real_create = LocalCloud.create
    monkeypatch.setattr(LocalCloud, "create", create)
    stack = stacks.create(hot({"net": neutron("Net", name="ours"), "firewall": neutron("SecurityGroup")}))
    assert checked(stacks, stack) == []
    cloud.update(kinds.NETWORK, stacks.ids(stack)["net"], {"name": "theirs"})
    assert checked(stacks, stack) == ['net has drifted: name should be "ours", but is "theirs".']


@pytest.mark.parametrize("is_of_an_earlier_release", [False, True])
def test_a_port_is_held_to_the_groups_that_the_cloud_gave_it(stacks, cloud, is_of_an_earlier_release):
    stack = stacks.create(hot({"port": neutron("Port", network="private")}))
    port = stacks.resource(stack, "port")
    if is_of_an_earlier_release:
        del port.data[AS_BUILT]
        port.save()
    before = cloud.get(kinds.PORT, port.physical_id)
    cloud.update(kinds.PORT, port.physical_id, {"security_groups": [], "port_security_enabled": False})
    stacks.do("check", stack)
    assert sorted(checked(stacks, stack)) == [
        "port has drifted: port_security_enabled should be true, but is false.",
        f'port has drifted: security_groups lacks "{before["security_groups"][0]}" (default).',
    ]
    assert told(stacks, stacks.do("repair", stack)) == []
    assert cloud.get(kinds.PORT, port.physical_id) == before


def test_a_server_that_is_stopped_rewired_and_opened_up_is_put_back(stacks, cloud):
    interfaces = [{"network": "private"}, {"network": ref("net")}]
    parts = NETWORK | {"firewall": neutron("SecurityGroup")}
    parts["box"] = server(networks=interfaces, security_groups=[ref("firewall")])
    ids = stacks.ids(stack := stacks.create(hot(parts)))
    kept, lost = cloud.objects(kinds.PORT, device_id=ids["box"])
    cloud.update(kinds.PORT, kept["id"], {"security_groups": [], "port_security_enabled": False})
    cloud.act(kinds.SERVER, ids["box"], CloudAction.DETACH_INTERFACE, {"port_id": lost["id"]})
    cloud.act(kinds.SERVER, ids["box"], CloudAction.ATTACH_INTERFACE, {"net_id": kept["network_id"]})
    cloud.update(kinds.SERVER, ids["box"], {"status": "SHUTOFF"})
    found = stacks.report(stacks.do("check", stack)).diagnostics
    assert [(drift.arguments["property"], drift.arguments["kind"]) for drift in found] == [
        ("status", "changed"),
        ("networks", "missing"),
        ("networks", "added"),
        ("security_groups", "missing"),
    ]
    assert told(stacks, stacks.do("repair", stack)) == []
    ports = cloud.objects(kinds.PORT, device_id=ids["box"])
    assert [(port["network_id"], port["security_groups"]) for port in ports] == [
        (kept["network_id"], [ids["firewall"]]),
        (ids["net"], [ids["firewall"]]),
    ]


def test_of_two_interfaces_on_one_network_the_servers_own_is_kept(stacks, cloud):
    theirs = cloud.create(
        kinds.PORT, {"name": "theirs", "network_id": cloud.resolve(kinds.NETWORK, "private")}, ""
    )
    box = stacks.ids(stack := stacks.create(hot({"box": server(networks=[{"network": "private"}])})))["box"]
    ours = cloud.objects(kinds.PORT, device_id=box)
    cloud.act(kinds.SERVER, box, CloudAction.ATTACH_INTERFACE, {"port_id": theirs["id"]})
    assert told(stacks, stacks.do("repair", stack)) == []
    assert cloud.objects(kinds.PORT, device_id=box) == ours


def test_a_server_with_no_networks_of_its_own_choice_gets_its_one_interface_back(stacks, cloud):
    ids = stacks.ids(stack := stacks.create(hot({"box": server(), "disk": volume(), "mount": attachment()})))
    [port] = cloud.objects(kinds.PORT, device_id=ids["box"])
    cloud.act(kinds.SERVER, ids["box"], CloudAction.DETACH_INTERFACE, {"port_id": port["id"]})
    assert checked(stacks, stack) == ['box has drifted: networks lacks {"allocate_network": "auto"}.']
    stacks.do("repair", stack)
    assert len(cloud.objects(kinds.PORT, device_id=ids["box"])) == 1


def test_members_that_drift_alike_are_told_together_and_each_difference_apart(stacks, cloud):
    ids = stacks.ids(stack := stacks.create(hot({"fleet": group(3, neutron("SecurityGroup"))})))
    for member, numbers in {"fleet.0": (22, 80), "fleet.1": (23,), "fleet.2": (22, 80)}.items():
        for number in numbers:
            open_port(cloud, ids[member], number)
    found = stacks.report(stacks.do("check", stack)).diagnostics
    assert {drift.arguments["found"].split()[3]: drift.members for drift in found} == {
        "22": ("0", "2"),
        "23": ("1",),
        "80": ("0", "2"),
    }


def test_neither_a_secret_nor_what_took_its_place_is_shown_or_stored(stacks, cloud):
    parameters = {
        "word": {"type": "string", "hidden": True, "default": "first-passphrase"},
        "words": {"type": "json", "hidden": True, "default": {"hidden-key": "x"}},
    }
    parts = {
        "a": server(metadata={"word": {"get_param": "word"}}),
        "b": server(metadata={"get_param": "words"}),
    }
    ids = stacks.ids(stack := stacks.create(hot(parts, parameters=parameters)))
    cloud.update(
        kinds.SERVER, ids["a"], {"metadata": {"word": "second-passphrase", "copy": "first-passphrase"}}
    )
    cloud.update(kinds.SERVER, ids["b"], {"metadata": {"hidden-key": "third-passphrase"}})
    found = stacks.report(stacks.do("check", stack)).diagnostics
    assert found[0].message == 'a has drifted: metadata.word should be "******", but is "******".'
    shown = str([drift.to_json() for drift in found])
    assert (len(found), "passphrase" in shown, "hidden-key" in shown) == (3, False, False)
    assert b"passphrase" not in stored_bytes()
    stacks.do("repair", stack)
    assert cloud.get(kinds.SERVER, ids["b"])["metadata"] == {"hidden-key": "x"}


def test_a_plug_in_that_declares_its_object_gets_drift_and_repair(site, stacks, cloud):
    site.install(EXAMPLE["py"], {"Acme::Queues::Queue": "acme_notes:Queue"})
    stack = stacks.create(hot({"jobs": resource("Acme::Queues::Queue", description="ours")}))
    cloud.update(stored_kind("queue"), stacks.ids(stack)["jobs"], {"description": "theirs"})
    assert checked(stacks, stack) == ['jobs has drifted: description should be "ours", but is "theirs".']
    assert checked(stacks, stacks.do("repair", stack)) == []


def test_so_does_a_plug_in_that_reads_its_object_itself(site, stacks, tmp_path):
    site.install()
    stack = stacks.create(TEMPLATE)
    [note] = tmp_path.glob("*.txt")
    note.write_text("theirs")
    assert checked(stacks, stack) == ['note has drifted: text should be "hello", but is "theirs".']
    assert (told(stacks, stacks.do("repair", stack)), note.read_text()) == ([], "hello")


def test_a_readers_plan_shows_no_secret_that_its_own_files_leave_out(stacks, cloud, join):
    parameters = {"word": {"type": "string", "hidden": True, "default": "first-passphrase"}}
    parts = {"box": server()}
    stack = stacks.create(hot(parts | {"kept": resource("Value", value="a")}, parameters=parameters))
    copies = {"copy": "first-passphrase", "first-passphrase": "key"}
    cloud.update(kinds.SERVER, stacks.ids(stack)["box"], {"metadata": copies})
    stacks.do("check", stack)
    plan = operations.plan_update(join(stacks.member.project, Role.READER), stack, blueprint(hot(parts)))
    shown = [found.to_json() for found in plan.diagnostics], preview(plan).to_json()
    assert (len(plan.diagnostics), "passphrase" in str(shown)) == (2, False)


def test_an_update_of_a_property_does_not_excuse_what_is_left_of_its_drift(stacks, cloud):
    def main(team):
        return hot({"bucket": resource("OS::Swift::Container", **{"X-Container-Meta": {"team": team}})})

    stack = stacks.create(main("a"))
    cloud.update("container", stacks.ids(stack)["bucket"], {"headers": {"x-container-meta-by": "them"}})
    assert checked(stacks, stacks.update(stack, main("b"))) == [
        'bucket has drifted: X-Container-Meta.by should not be set, but is "them".'
    ]


def test_what_follows_from_an_update_for_a_property_that_is_left_out_is_no_drift(stacks, cloud):
    def main(**specs):
        return hot({"qos": neutron("QoSPolicy"), "net": neutron("Net", value_specs=specs)})

    stack = stacks.update(stacks.create(main()), main(qos_policy_id=ref("qos")))
    assert checked(stacks, stack) == []


def test_a_policy_has_drifted_only_if_a_stranger_has_got_ahead_of_it(stacks, cloud):
    def policy(position, listener=None):
        return octavia("L7Policy", listener=listener or ref("listener"), action="REJECT", position=position)

    rest = {name: BALANCER[name] for name in ("lb", "listener")} | {"b": policy(2), "c": policy(3)}
    ids = stacks.ids(stack := stacks.create(hot(rest | {"a": policy(1)})))
    assert checked(stacks, stacks.update(stack, hot(rest))) == []
    stacks.create(hot({name: policy(1, ids["listener"]) for name in "xy"}))
    assert checked(stacks, stack) == []
    stack = stacks.create(hot({name: BALANCER[name] for name in ("lb", "listener")} | {"a": policy(1)}))
    stranger = {"listener_id": stacks.ids(stack)["listener"], "action": "REJECT", "position": 1}
    cloud.create(kinds.L7_POLICY, stranger, "")
    assert checked(stacks, stack) == ["a has drifted: position should be 1, but is 2."]
    assert checked(stacks, stacks.do("repair", stack)) == []
