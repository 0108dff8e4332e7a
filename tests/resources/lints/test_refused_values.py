import pytest

from tests.hot import support
from tests.resources.lints.support import (
    check,
    codes,
    group,
    hidden,
    param,
    ref,
    resource,
    server,
    shown,
    text_of,
)

REFUSED = ["cloud-will-refuse"]


def lan(**properties):
    subnet = resource("Neutron::Subnet", **{"network": ref("net"), "cidr": "10.0.0.0/24"} | properties)
    return {"net": resource("Neutron::Net"), "sub": subnet}


def port(address, **options):
    return resource("Neutron::Port", network=ref("net"), fixed_ips=[{"ip_address": address}], **options)


def pools(*ends):
    return {"allocation_pools": [{"start": f"10.0.{start}", "end": f"10.0.{end}"} for start, end in ends]}


@pytest.mark.parametrize(
    ("properties", "path"),
    [
        ({"gateway_ip": "10.0.1.1"}, "gateway_ip"),
        ({"gateway_ip": "10.0.0.255"}, "gateway_ip"),
        ({"cidr": "fd00::/64"}, "cidr"),
        (pools(("0.10", "1.10")), "allocation_pools[0].end"),
        (pools(("0.90", "0.10")), "allocation_pools[0].start"),
        (pools(("0.1", "0.10")), "allocation_pools[0].start"),
        (pools(("0.10", "0.50"), ("0.50", "0.60")), "allocation_pools[1].start"),
        ({"gateway_ip": "10.0.5.1"} | pools(("5.10", "5.20")), "gateway_ip"),
    ],
)
def test_a_subnet_whose_addresses_do_not_fit_draws_one_warning(properties, path):
    uplink = resource("Neutron::RouterInterface", router="edge", subnet=ref("sub"))
    [found] = check(lan(**properties) | {"uplink": uplink})
    assert found.path == f"resources.sub.properties.{path}"


@pytest.mark.parametrize(
    "properties",
    [
        {"gateway_ip": "10.0.0.254"} | pools(("0.1", "0.10"), ("0.11", "0.20")),
        {"gateway_ip": "10.0.1.1"},
        {"gateway_ip": None} | pools(("0.1", "0.254")),
        {"cidr": "fd00::/64", "ip_version": 6, "gateway_ip": "fe80::1"},
        {"cidr": param("cidr"), "gateway_ip": "10.9.9.1"},
    ],
)
def test_a_sound_subnet_draws_nothing(properties):
    assert codes(lan(**properties), {"cidr": "string"}) == []


@pytest.mark.parametrize(
    ("address", "expected"), [("10.0.0.9", []), ("10.0.1.9", REFUSED), ("10.0.0.0", REFUSED)]
)
@pytest.mark.parametrize(
    "user",
    [
        port,
        lambda address: server(networks=[{"network": ref("net"), "fixed_ip": address}]),
        lambda address: resource("Octavia::LoadBalancer", vip_subnet=ref("sub"), vip_address=address),
    ],
)
def test_a_fixed_address_must_lie_in_its_subnet(user, address, expected):
    assert codes(lan() | {"user": user(address)}) == expected


def test_any_subnet_of_the_network_may_hold_the_address():
    other = resource("Neutron::Subnet", network=ref("net"), cidr="10.0.1.0/24")
    assert codes(lan() | {"other": other, "port": port("10.0.1.9")}) == []


def test_a_network_that_exists_may_have_other_subnets():
    existing = resource("Neutron::Port", network="private", fixed_ips=[{"ip_address": "10.0.1.9"}])
    assert codes(lan(network="private") | {"port": existing}) == []


def test_the_members_whose_index_takes_them_out_of_the_subnet_are_one_warning():
    [found] = check(
        lan(cidr="10.0.0.0/28") | {"ports": group(port("10.0.0.1%index%"), 8, depends_on=["sub"])}
    )
    assert found.members == ("5", "6", "7")


def test_a_port_that_is_off_is_not_held_to_the_range_of_today():
    child = text_of(
        lan(cidr=param("cidr")), {"cidr": {"type": "string", "default": "10.0.0.0/24"}}, {"id": ref("net")}
    )
    off = resource(
        "Neutron::Port",
        condition=param("on"),
        network={"get_attr": ["lan", "id"]},
        fixed_ips=[{"ip_address": "10.5.0.9"}],
    )
    assert codes({"lan": resource("lan.yaml"), "port": off}, lan=child) == []


def test_hidden_addresses_stay_hidden():
    found = check(
        lan(cidr=param("cidr")) | {"port": port(param("ip"))},
        {"cidr": hidden("10.41.0.0/24"), "ip": hidden("10.42.0.9")},
    )
    assert [diagnostic.code for diagnostic in found] == REFUSED
    assert "10.4" not in shown(found)


@pytest.mark.parametrize(
    ("rule", "is_refused"),
    [
        ({"protocol": "tcp", "port_range_min": 443, "port_range_max": 80}, True),
        ({"protocol": "17", "port_range_min": 443, "port_range_max": 80}, True),
        ({"protocol": "tcp", "port_range_min": 0, "port_range_max": 65535}, True),
        ({"protocol": "udp", "port_range_min": 53}, True),
        ({"port_range_min": 22, "port_range_max": 22}, True),
        ({"protocol": "icmp", "port_range_min": 1, "port_range_max": 65535}, True),
        ({"remote_ip_prefix": "::/0"}, True),
        ({"remote_ip_prefix": "10.0.0.0/8", "ethertype": "IPv6"}, True),
        ({"protocol": "icmp", "port_range_min": 8, "port_range_max": 0}, False),
        ({"protocol": "TCP", "port_range_min": 80, "port_range_max": 80}, False),
        ({"protocol": param("open"), "port_range_min": 8, "port_range_max": 0}, False),
        ({"protocol": "tcp", "port_range_min": 80, "port_range_max": param("open")}, False),
        ({"remote_ip_prefix": "::/0", "ethertype": "IPv6"}, False),
        ({"remote_ip_prefix": "::/0", "ethertype": param("open")}, False),
    ],
)
def test_a_rule_that_neutron_refuses_draws_one_diagnostic(rule, is_refused):
    text = text_of({"firewall": resource("Neutron::SecurityGroup", rules=[rule])}, {"open": "string"})
    assert len(support.check(text)) == is_refused


def test_a_range_that_the_type_refuses_itself_is_not_told_twice():
    rule = resource("Neutron::SecurityGroupRule", security_group="web", port_range_min=443, port_range_max=80)
    assert support.codes(text_of({"rule": rule})) == ["constraint"]


OBJECTS = lan() | {"nic": port("10.0.0.9"), "disk": resource("Cinder::Volume", size=1)}
OPEN = {"needed": "string", "blank": {"type": "string", "default": ""}}


@pytest.mark.parametrize(
    ("definition", "conflicts"),
    [
        (server(security_groups=["web"], networks=[{"port": ref("nic")}]), True),
        (server(security_groups=["web"], networks=[{"port": param("needed")}]), True),
        (server(networks=[{"port": ref("nic"), "fixed_ip": param("needed")}]), True),
        (group(server(security_groups=["web"], networks=[{"port": ref("nic")}])), True),
        (resource("Cinder::Volume", size=1, image="cirros", source_volid=param("needed")), True),
        (resource("Neutron::RouterInterface", router="r", subnet=ref("sub"), port=ref("nic")), True),
        (resource("Neutron::Port", network=ref("net"), network_id={"get_attr": ["nic", "network_id"]}), True),
        (resource("Cinder::Volume", size=1, image=param("blank"), source_volid=ref("disk")), False),
        (server(security_groups=["web"], networks=[{"network": ref("net")}]), False),
        (
            resource(
                "Cinder::Volume",
                size=1,
                image={"if": [{"equals": [param("needed"), ""]}, "cirros", ""]},
                source_volid={"if": [{"equals": [param("needed"), ""]}, "", ref("disk")]},
            ),
            False,
        ),
    ],
)
def test_properties_exclude_each_other_once_both_are_sure_to_be_set(definition, conflicts):
    assert codes(OBJECTS | {"it": definition}, OPEN) == ["constraint"] * conflicts
