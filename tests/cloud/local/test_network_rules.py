"""What Neutron and Octavia refuse. The judge's cases hold the same values against the real services."""

import pytest

from orchweb.cloud.local.catalogue import PRIVATE, PRIVATE_SUBNET, PUBLIC
from orchweb.cloud.protocol import CloudAction, CloudError
from tests.cloud import kinds

MAC = "fa:16:3e:00:00:01"
ROUTE = {"destination": "10.9.0.0/16", "nexthop": "10.1.0.7"}
SLAAC = {"cidr": "fd00:1::/64", "ip_version": 6, "ipv6_address_mode": "slaac"}


@pytest.fixture
def make(cloud):
    return lambda kind, **fields: cloud.create(kind, fields, "")


@pytest.fixture
def subnet(make):
    network = make(kinds.NETWORK)["id"]
    return lambda **fields: make(kinds.SUBNET, **{"network_id": network, "cidr": "10.1.0.0/24"} | fields)


@pytest.fixture
def balanced(make):
    balancer = make(kinds.LOAD_BALANCER, vip_subnet_id=PRIVATE_SUBNET)["id"]
    return lambda kind, **fields: make(kind, **{"loadbalancer_id": balancer, "protocol": "HTTP"} | fields)


def pools(*spans):
    return {
        "allocation_pools": [{"start": f"10.1.0.{start}", "end": f"10.1.0.{end}"} for start, end in spans]
    }


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "x" * 256}, "name: the most is 255"),
        ({"tags": ["a", "a"]}, "tags have a more than once"),
        ({"cidr": "224.1.0.0/24"}, "special range"),
        ({"cidr": "10.1.0.0/31"}, "too small"),
        ({"cidr": "0.0.0.0/0", "enable_dhcp": False}, "needs a prefix"),
        ({"gateway_ip": "10.1.0.255"}, "not the address of a host"),
        ({"gateway_ip": "fd00::1"}, "does not match ip_version"),
        ({"dns_nameservers": ["dns.example"]}, "not a valid IP address"),
        ({"dns_nameservers": ["fd00::8"]}, "does not match ip_version"),
        ({"host_routes": [ROUTE, ROUTE]}, "more than once"),
        (pools((20, 10)), "ends before it starts"),
        (pools((10, 20), (20, 30)), "overlap at 10.1.0.20"),
        (SLAAC | {"cidr": "fd00:1::/80"}, "must be a /64"),
        (SLAAC | {"enable_dhcp": False}, "needs enable_dhcp"),
    ],
)
def test_a_subnet_is_refused(subnet, fields, words):
    with pytest.raises(CloudError, match=words):
        subnet(**fields)


def test_a_link_of_two_addresses_needs_no_dhcp_and_uses_both(subnet):
    made = subnet(cidr="10.1.0.0/31", enable_dhcp=False, gateway_ip=None)
    assert made["allocation_pools"] == pools((0, 1))["allocation_pools"]


def test_a_gateway_stays_while_a_router_has_it(cloud, make, subnet):
    subnet_id = subnet()["id"]
    cloud.act(kinds.ROUTER, make(kinds.ROUTER)["id"], CloudAction.ADD_INTERFACE, {"subnet_id": subnet_id})
    with pytest.raises(CloudError, match="cannot change while a router"):
        cloud.update(kinds.SUBNET, subnet_id, {"gateway_ip": None})


def test_every_port_has_an_automatic_address_for_as_long_as_its_subnet_exists(cloud, make, subnet):
    four, six = subnet(), subnet(**SLAAC)
    port = make(
        kinds.PORT, network_id=six["network_id"], mac_address=MAC, fixed_ips=[{"subnet_id": four["id"]}]
    )
    assert six["gateway_ip"] == "fd00:1::"
    assert [ip["ip_address"] for ip in port["fixed_ips"]] == ["10.1.0.2", "fd00:1::f816:3eff:fe00:1"]
    with pytest.raises(CloudError, match="automatic"):
        make(kinds.PORT, network_id=six["network_id"], fixed_ips=[{"ip_address": "fd00:1::50"}])
    cloud.delete(kinds.SUBNET, six["id"])
    assert cloud.get(kinds.PORT, port["id"])["fixed_ips"] == port["fixed_ips"][:1]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"fixed_ips": [{"ip_address": "10.0.0.255"}]}, "not a valid IP for the subnet"),
        ({"mac_address": MAC.upper()}, "in use"),
        ({"mac_address": "00:00:00:00:00:00"}, "not one that a port can have"),
        ({"allowed_address_pairs": [{"ip_address": "10.0.0.50"}] * 2}, "more than once"),
    ],
)
def test_a_port_is_refused(make, fields, words):
    make(kinds.PORT, network_id=PRIVATE, mac_address=MAC)
    with pytest.raises(CloudError, match=words):
        make(kinds.PORT, network_id=PRIVATE, **fields)


def test_the_groups_of_a_port_agree_on_state(cloud, make):
    stateful, stateless = (make(kinds.SECURITY_GROUP, stateful=flag)["id"] for flag in (True, False))
    with pytest.raises(CloudError, match="all stateful"):
        make(kinds.PORT, network_id=PRIVATE, security_groups=[stateful, stateless])
    make(kinds.PORT, network_id=PRIVATE, security_groups=[stateful])
    with pytest.raises(CloudError, match="in use"):
        cloud.update(kinds.SECURITY_GROUP, stateful, {"stateful": False})


def test_a_floating_ip_must_say_which_of_several_addresses_it_leads_to(make):
    port = make(kinds.PORT, network_id=PRIVATE, fixed_ips=[{"subnet_id": PRIVATE_SUBNET}] * 2)
    with pytest.raises(CloudError, match="must name one"):
        make(kinds.FLOATING_IP, floating_network_id=PUBLIC, port_id=port["id"])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"protocol": "http"}, "not the name or number"),
        ({"protocol": "icmpv6"}, "does not match the ethertype"),
        ({"protocol": "6", "port_range_min": 0, "port_range_max": 80}, "must be from 1"),
        ({"protocol": "gre", "port_range_min": 80, "port_range_max": 80}, "Only TCP"),
        ({"protocol": "icmp", "port_range_max": 0}, "For ICMP"),
        ({"remote_ip_prefix": "0.0.0.0/0", "port_range_min": 1, "port_range_max": 65535}, "already exists"),
    ],
)
def test_a_rule_is_refused(make, fields, words):
    group = make(kinds.SECURITY_GROUP)["id"]
    with pytest.raises(CloudError, match=words):
        make(kinds.SECURITY_GROUP_RULE, security_group_id=group, direction="egress", **fields)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"protocol": "PROXY"}, "cannot have the protocol"),
        ({"protocol": "TCP", "protocol_port": 80}, "same protocol_port"),
        ({"allowed_cidrs": ["fd00::/8"]}, "does not match ip_version"),
        ({"default_tls_container_ref": "main"}, "can have no default_tls_container_ref"),
    ],
)
def test_a_listener_is_refused(balanced, fields, words):
    balanced(kinds.LISTENER, protocol_port=80)
    with pytest.raises(CloudError, match=words):
        balanced(kinds.LISTENER, **{"protocol_port": 81} | fields)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"protocol": "TCP"}, "does not suit a HTTP listener"),
        ({"session_persistence": {"type": "HTTP_COOKIE", "cookie_name": "who"}}, "takes no cookie_name"),
        ({"session_persistence": {"type": "APP_COOKIE", "cookie_name": "who is it"}}, "has a space"),
    ],
)
def test_a_pool_is_refused(balanced, fields, words):
    listener = balanced(kinds.LISTENER, protocol_port=80)
    with pytest.raises(CloudError, match=words):
        balanced(kinds.POOL, listener_id=listener["id"], **fields)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"type": "UDP-CONNECT"}, "does not suit a HTTP pool"),
        ({"type": "TCP", "url_path": "/up"}, "can have no url_path"),
        ({"type": "HTTP", "url_path": "up"}, "starts with a slash"),
        ({"type": "HTTP", "expected_codes": "2xx"}, "a list of them or a range"),
    ],
)
def test_a_monitor_is_refused(make, balanced, fields, words):
    with pytest.raises(CloudError, match=words):
        make(kinds.HEALTH_MONITOR, pool_id=balanced(kinds.POOL)["id"], **fields)
