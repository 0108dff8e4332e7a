"""What is connected to what, from the templates alone."""

from orchweb.graph.topology.piles import pile_up
from tests.graph.topology.support import SITE_WIRES, name_of, site, unbuilt, wires_of
from tests.support import blueprint, hot, resource


def ref(name):
    return {"get_resource": name}


def server(*networks, **properties):
    return resource("OS::Nova::Server", flavor="m1.tiny", networks=list(networks), **properties)


def topology_of(resources, files=None, env=None):
    return unbuilt(blueprint(hot(resources), files, env))[0]


def test_references_are_followed_into_a_group_that_was_never_made():
    topology, _ = unbuilt(site())
    assert wires_of(topology) == SITE_WIRES
    member = next(part for part in topology.parts if part.node.name == "web.0")
    assert member.subject.address == "web"


def test_what_lies_outside_is_named_with_its_parameter():
    outside = {part.node.name: part.parameter for part in unbuilt(site())[0].parts if part.is_outside}
    assert outside == {"public": "public", "private": "mgmt"}


def test_ids_pass_through_outputs_values_and_functions():
    inner = hot({"net": resource("OS::Neutron::Net")}, {"OS::stack_id": ref("net")})
    listed = {
        "repeat": {"for_each": {"NET": {"get_attr": ["held", "value"]}}, "template": {"network": "NET"}}
    }
    resources = {
        "box": resource("box.yaml"),
        "held": resource("Value", value=[ref("box")]),
        "vm": resource("OS::Nova::Server", flavor="m1.tiny", networks=listed),
    }
    assert wires_of(topology_of(resources, {"box.yaml": inner})) == {"vm > box.net"}


def test_a_name_means_the_nearest_network_that_has_it():
    cell = hot({"net": resource("OS::Neutron::Net", name="lan"), "vm": server({"network": "lan"})})
    topology = topology_of({"a": resource("cell.yaml"), "b": resource("cell.yaml")}, {"cell.yaml": cell})
    assert wires_of(topology) == {"a.vm > a.net", "b.vm > b.net"}
    assert {part.node.name for part in topology.parts} == {"a.vm", "a.net", "b.vm", "b.net"}


def test_the_older_and_rarer_ways_to_connect_are_drawn():
    resources = {
        "router": resource("OS::Neutron::Router"),
        "gateway": resource("OS::Neutron::RouterGateway", router_id=ref("router"), network_id="wan"),
        "leg": resource("OS::Neutron::Port", network_id="lan"),
        "interface": resource("OS::Neutron::RouterInterface", router_id=ref("router"), port_id=ref("leg")),
        "parent": resource("OS::Neutron::Port", network="lan"),
        "child": resource("OS::Neutron::Port", network="vlan"),
        "trunk": resource("OS::Neutron::Trunk", port=ref("parent"), sub_ports=[{"port": ref("child")}]),
        "disk": resource("OS::Cinder::Volume", size=1),
        "vm": server(
            {"port": ref("parent")}, {"port": "given"}, block_device_mapping_v2=[{"volume_id": ref("disk")}]
        ),
        "ip": resource("OS::Nova::FloatingIP", pool="wan"),
        "bind": resource("OS::Nova::FloatingIPAssociation", floating_ip=ref("ip"), server_id=ref("vm")),
        "reserved": resource("OS::Neutron::Port", network="lan"),
    }
    assert wires_of(topology_of(resources)) == {
        "router > wan by gateway",
        "router > lan by leg, interface",
        "vm > lan by parent",
        "vm > vlan by child, trunk",
        "vm > given",
        "vm > disk",
        "vm > ip by bind",
        "ip > wan",
        "reserved > lan",
    }


def test_a_server_reaches_its_port_through_a_trunk_that_was_never_built():
    resources = {
        "parent": resource("OS::Neutron::Port", network="lan"),
        "trunk": resource("OS::Neutron::Trunk", port=ref("parent")),
        "vm": server({"port": {"get_attr": ["trunk", "port_id"]}}),
    }
    assert "vm > lan by parent" in wires_of(topology_of(resources))


def test_a_joint_whose_ends_are_unknown_is_a_node():
    topology = topology_of({"mount": resource("OS::Cinder::VolumeAttachment", volume_id="disk")})
    assert list(map(name_of, topology.parts)) == ["mount"]


def test_a_type_that_is_mapped_to_nothing_is_not_drawn():
    env = {"resource_registry": {"OS::Neutron::Net": "OS::Heat::None"}}
    assert topology_of({"net": resource("OS::Neutron::Net")}, env=env).parts == []


def test_a_large_group_is_piled_until_it_is_opened():
    topology, graph = unbuilt(site(count=120))

    def servers(*opened):
        piled = pile_up(topology, dict.fromkeys(opened, True), graph.root, ())
        return [part for part in piled.parts if "web" in part.node.name], piled

    shown, piled = servers()
    assert [part.node.name for part in shown] == ["web.0", "web.1", "118 more web"]
    assert {"web.*.server > pool by web.*.member", "web.*.server > front_subnet by web.*.port"} < wires_of(
        piled
    )
    more, _ = servers(shown[-1].opener)
    assert (len(more), more[-1].node.name) == (103, "18 more web")
