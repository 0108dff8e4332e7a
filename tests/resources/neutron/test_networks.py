import pytest

from orchweb.cloud.protocol import CloudAction
from orchweb.stacks.operations import Options
from tests.cloud import kinds
from tests.resources.infrastructure import EVERYTHING, NETWORK, cause, held, neutron, server, shown
from tests.resources.support import attr, diagnostics, ref
from tests.support import hot, resource

ROUTED = NETWORK | {
    "router": neutron("Router", external_gateway_info={"network": "public"}),
    "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
}


def hidden(stack):
    edges = stack.all_edges.exclude(how__in=("get_resource", "get_attr", "depends_on"))
    return {(edge.resource.name, edge.needs.name): edge.how for edge in edges}


def test_hidden_dependencies_are_edges_that_name_their_rule_and_stay_the_same(stacks, cloud):
    other = {"far": neutron("Net"), "far_subnet": neutron("Subnet", network=ref("far"), cidr="10.8.0.0/24")}
    resources = ROUTED | other | {name: EVERYTHING[name] for name in ("floating", "association")}
    resources |= {
        "port": neutron("Port", network=ref("net")),
        "box": server(networks=[{"network": ref("far")}]),
    }
    expected = {
        ("port", "subnet"): "subnet of its network",
        ("box", "far_subnet"): "subnet of its network",
        ("floating", "router"): "gateway to its external network",
        ("association", "interface"): "router interface on its port's subnet",
    }
    stack = stacks.create(hot(resources))
    assert (stack.state, hidden(stack)) == ("CREATE_COMPLETE", expected)
    assert hidden(stacks.update(stack, hot(resources))) == expected


def test_a_hidden_dependency_never_makes_a_circle():
    subnet = neutron("Subnet", depends_on="port", network=ref("net"), cidr="10.9.0.0/24")
    assert diagnostics(hot(NETWORK | {"subnet": subnet, "port": neutron("Port", network=ref("net"))})) == []


def test_outputs_show_what_later_resources_did(stacks, cloud):
    resources = ROUTED | {name: EVERYTHING[name] for name in ("floating", "association")}
    resources |= {
        "port": neutron("Port", network=ref("net")),
        "box": server(networks=[{"port": ref("port")}]),
    }
    outputs = {
        "subnets": attr("net", "subnets"),
        "fixed": attr("floating", "fixed_ip_address"),
        "device": attr("port", "device_id"),
        "addresses": attr("box", "networks", ref("net")),
    }
    stack = stacks.create(hot(resources, outputs))
    ids, floating = stacks.ids(stack), shown(stacks, stack, "floating")["floating_ip_address"]
    assert stacks.outputs(stack) == {
        "subnets": [ids["subnet"]],
        "fixed": "10.9.0.2",
        "device": ids["box"],
        "addresses": ["10.9.0.2", floating],
    }


def test_an_update_changes_only_what_the_template_did(stacks, cloud):
    def template(**properties):
        port = neutron("Port", network="private", **properties)
        return hot({"port": port, "box": server(networks=[{"port": ref("port")}])})

    pairs = [{"ip_address": "10.0.0.99"}]
    stack = stacks.create(template(name="one", tags=["a"], allowed_address_pairs=pairs))
    ids = stacks.ids(stack)
    port = shown(stacks, stacks.update(stack, template(name="two")), "port")
    assert (port["name"], port["tags"], port["allowed_address_pairs"]) == ("two", [], [])
    assert (port["device_id"], stacks.ids(stack)) == (ids["box"], ids)


def test_a_refusal_is_shown_at_the_value_that_the_cloud_names(stacks, cloud):
    fixed = [{"subnet": "private-subnet", "ip_address": "192.168.1.5"}]
    found = cause(stacks, stacks.create(hot({"port": neutron("Port", network="private", fixed_ips=fixed)})))
    assert found.path == "resources.port.properties.fixed_ips[0].ip_address"
    assert "not a valid IP for the subnet" in found.message


def test_a_replaced_port_hands_over_its_address_and_gets_it_back_on_rollback(stacks, cloud):
    def template(mac, **more):
        fixed = [{"ip_address": "10.0.0.7"}]
        return hot({"port": neutron("Port", network="private", fixed_ips=fixed, mac_address=mac), **more})

    stack = stacks.update(stacks.create(template("fa:16:3e:00:00:01")), template("fa:16:3e:00:00:02"))
    [port] = cloud.objects(kinds.PORT)
    assert (stack.state, port["mac_address"]) == ("UPDATE_COMPLETE", "fa:16:3e:00:00:02")
    doomed = template("fa:16:3e:00:00:03", bad=resource("TestResource", depends_on="port", fail=True))
    stacks.update(stack, doomed, options=Options(disable_rollback=False))
    assert (stack.state, cloud.objects(kinds.PORT)) == ("ROLLBACK_COMPLETE", [port])


def test_a_null_gateway_means_none(stacks, cloud):
    subnet = neutron("Subnet", network=ref("net"), cidr="10.9.0.0/24", gateway_ip=None)
    assert shown(stacks, stacks.create(hot(NETWORK | {"subnet": subnet})), "subnet")["gateway_ip"] is None


def test_an_interface_that_someone_else_made_is_not_taken_or_removed(stacks, cloud):
    ids = stacks.ids(stacks.create(hot(ROUTED)))
    before = held(cloud)
    stack = stacks.create(
        hot({"again": neutron("RouterInterface", router=ids["router"], subnet=ids["subnet"])})
    )
    assert "already has a port" in cause(stacks, stack).message
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", before)


def test_a_link_that_has_gone_fails_a_check_and_an_update_makes_it_again(stacks, cloud):
    stack = stacks.create(hot(ROUTED))
    ids = stacks.ids(stack)
    cloud.act(kinds.ROUTER, ids["router"], CloudAction.REMOVE_INTERFACE, {"subnet_id": ids["subnet"]})
    assert cause(stacks, stacks.do("check", stack)).resource == "interface"
    stacks.update(stack, hot(ROUTED))
    assert len(cloud.objects(kinds.PORT, device_id=ids["router"])) == 1


def test_a_floating_ip_needs_a_router(stacks, cloud):
    floating = neutron("FloatingIP", floating_network="public", port_id=ref("port"))
    stack = stacks.create(hot(NETWORK | {"port": neutron("Port", network=ref("net")), "floating": floating}))
    assert cause(stacks, stack).path == "resources.floating.properties.port_id"


@pytest.mark.parametrize(
    ("definition", "path"),
    [
        (neutron("Port", network=""), "network"),
        (neutron("Port", network_id=""), "network"),
        (neutron("Router", external_gateway_info={"network": ""}), "external_gateway_info.network"),
        (server(flavor=""), "flavor"),
    ],
)
def test_a_needed_name_that_is_empty_passes_validation_and_fails_at_its_property(stacks, definition, path):
    assert diagnostics(hot({"it": definition})) == []
    found = cause(stacks, stacks.create(hot({"it": definition})))
    assert (found.code, found.path) == ("missing-property", f"resources.it.properties.{path}")
    assert "is empty" in found.message


def test_an_empty_name_gives_way_to_its_old_spelling(stacks):
    stack = stacks.create(hot({"port": neutron("Port", network="", network_id="private")}))
    assert stack.state == "CREATE_COMPLETE"


def test_a_subnet_whose_pools_are_taken_away_hands_out_its_whole_range(stacks, cloud):
    pools = [{"start": "10.9.0.10", "end": "10.9.0.19"}]
    narrow = neutron("Subnet", **NETWORK["subnet"]["properties"], allocation_pools=pools)
    stack = stacks.update(stacks.create(hot(NETWORK | {"subnet": narrow})), hot(NETWORK))
    found = cloud.get(kinds.SUBNET, stacks.ids(stack)["subnet"])
    assert found["allocation_pools"] == [{"start": "10.9.0.2", "end": "10.9.0.254"}]
