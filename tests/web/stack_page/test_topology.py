from xml.etree.ElementTree import fromstring

import pytest

from orchweb.accounts.models import Role
from orchweb.cloud.local.catalogue import PRIVATE, PRIVATE_SUBNET, PUBLIC
from orchweb.stacks.graph import graph_of
from orchweb.stacks.operations import Options
from orchweb.stacks.topology import topology_of
from tests.graph.topology.support import SITE_WIRES, site, spelt, wires_of
from tests.support import hot, resource
from tests.web.support import client_of, text_of, url_of

VIEW = {"view": "topology"}


def rehearsed(stacks, files, *fail, **more):
    return stacks.create(files, options=Options(rehearse=True, fail=fail), **more)


def topology(stack):
    return topology_of(stack, graph_of(stack))


def drawn(client, stack, **query):
    """The classes of each node and joint, by address."""
    text = client.get(url_of(stack), VIEW | query).text
    start = text.index('<svg class="graph topology')
    svg = fromstring(text[start : text.index("</svg>", start)] + "</svg>")
    return {
        part.get("data-address"): part.get("class").split() for part in svg.iterfind(".//*[@data-address]")
    }


def test_a_built_stack_is_wired_by_its_ids_and_labelled_with_its_addresses(stacks):
    stack = rehearsed(stacks, site())
    labels = {spelt(wire): wire.label for wire in topology(stack).wires}
    assert labels.keys() == SITE_WIRES | {"db > back_v6"}
    assert labels["web.0.server > pool by web.0.member"] == ":8080"
    on_back = {labels["db > back_v4"], labels["bastion > back_v4"]}
    assert {address.rpartition(".")[0] for address in on_back} == {"10.2.0"}
    assert labels["db > back_v6"].startswith("fd00:2::")


def test_what_lies_outside_is_drawn_once_by_its_name_unless_that_would_tell_a_secret(stacks):
    def port(network, subnet):
        return resource("OS::Neutron::Port", network=network, fixed_ips=[{"subnet": subnet}])

    resources = {
        "by_id": port(PRIVATE, PRIVATE_SUBNET),
        "by_name": port("private", "private-subnet"),
        "router": resource("OS::Neutron::Router", external_gateway_info={"network": {"get_param": "wan"}}),
        "ip": resource("OS::Neutron::FloatingIP", floating_network=PUBLIC),
    }
    for hidden, wan in ((False, ["public"]), (True, ["******", "10ca1000…0001"])):
        parameters = {"wan": {"type": "string", "default": "public", "hidden": hidden}}
        parts = topology(stacks.create(hot(resources, parameters=parameters))).parts
        outside = sorted(part.node.name for part in parts if part.is_outside)
        assert outside == sorted(["private", "private-subnet", *wan])


def test_a_subnet_from_outside_lies_in_its_network_and_an_address_is_said_once(stacks):
    resources = {
        "vm": resource(
            "OS::Nova::Server", image="debian", flavor="m1.tiny", networks=[{"network": "private"}]
        ),
        "lb": resource("OS::Octavia::LoadBalancer", vip_subnet=PRIVATE_SUBNET),
    }
    found = topology(stacks.create(hot(resources)))
    assert wires_of(found) == {"vm > private-subnet", "lb > private-subnet"}
    wire = next(wire for wire in found.wires if wire.owner.node.name == "vm")
    assert wire.target.network.node.name == "private"
    assert (wire.owner.node.fact, wire.label.startswith("10.0.0.")) == ("m1.tiny", True)


def test_a_failed_stack_has_the_same_wires(stacks, client):
    stack = rehearsed(stacks, site(), "front", "back_v6", "mount_data")
    assert wires_of(topology(stack)) == SITE_WIRES
    classes = drawn(client, stack)
    assert "style-cause" in classes["front"]
    assert "style-blocked" in classes["web.0.server"]
    assert "mount_data" in client.get(url_of(stack, "graph.svg"), VIEW).text


def test_a_pile_leaves_out_no_member_that_failed_or_is_selected(stacks, client):
    member = {"type": "OS::Neutron::Port", "properties": {"network": "private"}}
    stack = rehearsed(stacks, hot({"all": resource("ResourceGroup", count=9, resource_def=member)}), "all.7")
    assert drawn(client, stack, node="all.5").keys() - {""} == {"all.5", "all.7", "all.*"}
    searched = drawn(client, stack, q="all.4")
    assert "match" in searched["all.4"]
    assert "unmatched" in searched["all.7"]


def test_a_failed_deployment_is_drawn_at_its_server_and_other_causes_are_named(stacks, client):
    resources = {
        "vm": resource("DeployedServer"),
        "run": resource("SoftwareDeployment", server={"get_resource": "vm"}),
        "key": resource("RandomString"),
    }
    stack = rehearsed(stacks, hot(resources), "run", "key")
    assert wires_of(topology(stack)) == {"vm > run"}
    assert "Failed, and not drawn here: key" in text_of(client.get(url_of(stack), VIEW))
    assert "key is not part of the topology" in text_of(client.get(url_of(stack), VIEW | {"node": "key"}))


def test_a_replaced_port_is_drawn_until_it_is_deleted(stacks):
    def template(network):
        port = resource("OS::Neutron::Port", network={"get_resource": network})
        nets = dict.fromkeys("ab", resource("OS::Neutron::Net"))
        return hot(nets | {"port": port, "last": resource("TestResource", "port", fail=network == "b")})

    stack = stacks.update(stacks.create(template("a")), template("b"))
    assert {spelt(wire): wire.owner.node.retired for wire in topology(stack).wires} == {
        "port > a": True,
        "port > b": False,
    }


@pytest.mark.parametrize("fail", [(), ("port",)], ids=["built", "failed"])
def test_hidden_values_stay_masked_and_names_stay_text(stacks, member, join, fail):
    parameters = {"net": {"type": "string", "hidden": True, "default": "qz7"}}
    port = resource("OS::Neutron::Port", network={"get_param": "net"})
    stack = rehearsed(stacks, hot({"port": port, "<b>&": port}, parameters=parameters), *fail)
    reader = client_of(join(member.project, Role.READER))
    assert (
        "qz7" not in reader.get(url_of(stack), VIEW).text + reader.get(url_of(stack, "graph.svg"), VIEW).text
    )
    assert "<b>&" in drawn(reader, stack)


def test_the_page_holds_through_a_rollback_and_a_delete(stacks, client):
    options = Options(rehearse=True, fail=["web.0.server"], disable_rollback=False)
    stack = stacks.create(site(), options=options)
    assert "This stack has no resources" in text_of(client.get(url_of(stack), VIEW))
    assert "has been deleted" in text_of(client.get(url_of(stacks.do("delete", stack)), VIEW))


def test_a_stack_with_no_infrastructure_says_so(stacks, client):
    page = text_of(client.get(url_of(stacks.create(hot({"key": resource("RandomString")}))), VIEW))
    assert "no networks, routers, servers, volumes or load balancers. See its 1 resource in the graph" in page
