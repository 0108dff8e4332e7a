import pytest

from tests.resources.lints.support import check, codes, group, param, ref, resource, server, text_of

LAN = {
    "net": resource("Neutron::Net"),
    "sub": resource("Neutron::Subnet", network=ref("net"), cidr="10.0.0.0/24"),
}
ROUTED = LAN | {
    "router": resource("Neutron::Router", external_gateway_info={"network": "public"}),
    "uplink": resource("Neutron::RouterInterface", router=ref("router"), subnet=ref("sub")),
}
ON_LAN = server(networks=[{"network": ref("net")}])
PORT = resource("Neutron::Port", network=ref("net"))
FIXED_PORT = resource("Neutron::Port", network=ref("net"), fixed_ips=[{"subnet": ref("sub")}])
ADDRESS = resource("Neutron::FloatingIP", floating_network="public")
LINK = resource("Neutron::FloatingIPAssociation", floatingip_id=ref("address"), port_id=ref("port"))
HOST = text_of(
    {
        "port": resource("Neutron::Port", network=param("net")),
        "address": resource("Neutron::FloatingIP", floating_network="public", port_id=ref("port")),
    },
    {"net": "string"},
)


def floating(port_id):
    return resource("Neutron::FloatingIP", floating_network="public", port_id=port_id)


def hints(*arguments, **children):
    return [diagnostic.hint for diagnostic in check(*arguments, **children)]


@pytest.mark.parametrize("count", [0, 1, 50])
def test_a_group_that_races_its_subnet_draws_one_warning_at_the_group(count):
    [found] = check(LAN | {"nodes": group(ON_LAN, count)})
    assert (found.code, found.line, found.count) == ("race", 4, 1)
    assert found.hint == "Add sub to the depends_on of nodes, in main.yaml."


@pytest.mark.parametrize(
    "resources",
    [
        {"web": ON_LAN, "port": PORT},
        {"nodes": group(ON_LAN, depends_on=["sub"])},
        {"nodes": group(server(networks=[{"network": ref("net"), "subnet": ref("sub")}]))},
        {"nodes": group(server(networks=[{"network": "private"}]))},
        {"port": PORT, "nodes": group(ON_LAN, depends_on=["port"])},
        {"ports": group(resource("Neutron::Port", network=ref("net"), no_fixed_ips=True))},
        {"net": {"type": "OS::Neutron::Net", "external_id": "n1"}, "nodes": group(ON_LAN)},
    ],
)
def test_whatever_waits_for_its_subnet_or_needs_none_draws_nothing(resources):
    assert codes(LAN | resources) == []


def test_a_network_from_a_nested_template_comes_with_its_subnets():
    nodes = group(server(networks=[{"network": {"get_attr": ["lan", "id"]}}]))
    assert (
        codes({"lan": resource("lan.yaml"), "nodes": nodes}, lan=text_of(LAN, None, {"id": ref("net")})) == []
    )


def test_a_subnet_in_a_nested_template_is_waited_for_by_way_of_its_holder():
    child = text_of(
        {"sub": resource("Neutron::Subnet", network=param("net"), cidr="10.0.0.0/24")}, {"net": "string"}
    )
    resources = {"net": LAN["net"], "ranges": resource("ranges.yaml", net=ref("net")), "web": ON_LAN}
    assert hints(resources, ranges=child) == ["Add ranges to the depends_on of web, in main.yaml."]


def test_one_depends_on_that_mends_several_races_is_named_once():
    resources = ROUTED | {
        "first": resource("host.yaml", net=ref("net")),
        "second": resource("host.yaml", ["first"], net=ref("net")),
    }
    assert hints(resources, host=HOST) == ["Add uplink to the depends_on of first, in main.yaml."]


def test_following_the_hint_ends_the_race():
    assert codes(ROUTED | {"host": resource("host.yaml", ["uplink"], net=ref("net"))}, host=HOST) == []


@pytest.mark.parametrize(
    ("resources", "races"),
    [
        ({"port": PORT, "it": floating(ref("port"))}, True),
        ({"port": FIXED_PORT, "it": floating(ref("port"))}, False),
        ({"port": FIXED_PORT, "address": ADDRESS, "it": LINK}, False),
        ({"port": PORT, "address": ADDRESS, "it": LINK}, True),
        ({"web": ON_LAN, "it": floating({"get_attr": ["web", "addresses", "lan", 0, "port"]})}, True),
        (
            {
                "port": FIXED_PORT,
                "address": ADDRESS,
                "it": server(networks=[{"port": ref("port"), "floating_ip": ref("address")}]),
            },
            True,
        ),
        (
            {
                "balancer": resource("Octavia::LoadBalancer", vip_subnet=ref("sub")),
                "it": floating({"get_attr": ["balancer", "vip_port_id"]}),
            },
            True,
        ),
    ],
)
def test_within_one_stack_only_heats_own_implicit_dependencies_count(resources, races):
    assert hints(ROUTED | resources) == ["Add uplink to the depends_on of it, in main.yaml."] * races


def test_a_router_with_no_gateway_is_not_worth_waiting_for():
    resources = ROUTED | {
        "router": resource("Neutron::Router"),
        "host": resource("host.yaml", ["sub"], net=ref("net")),
    }
    assert codes(resources, host=HOST) == []


def test_no_depends_on_is_named_that_would_make_a_circle():
    late = resource("Neutron::Subnet", ["nodes"], network=ref("net"), cidr="10.0.0.0/24")
    [hint] = hints(LAN | {"sub": late, "nodes": group(ON_LAN)})
    assert hint.startswith("sub waits for nodes")


@pytest.mark.parametrize(("depends_on", "expected"), [([], ["race"]), (["sub"], [])])
def test_a_group_that_is_off_races_too(depends_on, expected):
    assert codes(LAN | {"nodes": group(ON_LAN, depends_on=depends_on, condition=param("on"))}) == expected


def test_an_order_that_holds_only_in_the_other_branch_is_enough_for_that_branch():
    resources = LAN | {
        "sub": LAN["sub"] | {"condition": param("on")},
        "nodes": group(
            server(networks=[{"network": ref("net")}], name={"if": [param("on"), ref("sub"), "x"]})
        ),
    }
    assert codes(resources) == []
