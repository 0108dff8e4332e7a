"""The comparison itself, with values as real services show them."""

import json

import pytest

from orchweb.resources.catalogue import built_in
from orchweb.resources.drift import DriftKind
from orchweb.resources.drift.compare import as_written, differences


def compared(type_name, expected, shown):
    schema = built_in()[f"OS::{type_name}"].properties
    return list(differences(schema, expected, as_written(schema, shown)))


def address(subnet=None, ip_address=None):
    return {"subnet": subnet, "ip_address": ip_address}


TWO_ADDRESSES = [{"subnet_id": "a", "ip_address": "10.0.0.5"}, {"subnet_id": "a", "ip_address": "10.0.0.6"}]
SAME = [
    ("Neutron::Port", {"security_groups": ["a", "b", "a", None]}, {"security_groups": ["b", "a"]}),
    ("Neutron::Port", {"mac_address": "FA-16-3E-00-00-01"}, {"mac_address": "fa:16:3e:00:00:01"}),
    ("Neutron::Port", {"dns_name": "Web"}, {"dns_name": "web"}),
    ("Neutron::Port", {"fixed_ips": [address("a"), address(None, "10.0.0.5")]}, {"fixed_ips": TWO_ADDRESSES}),
    (
        "Neutron::Port",
        {"allowed_address_pairs": [{"ip_address": "10.0.0.9/32", "mac_address": None}]},
        {"allowed_address_pairs": [{"ip_address": "10.0.0.9", "mac_address": "fa:16:3e:00:00:01"}]},
    ),
    ("Neutron::Subnet", {"cidr": "10.0.0.7/24"}, {"cidr": "10.0.0.0/24"}),
    ("Neutron::Subnet", {"dns_nameservers": ["FD00:0::01"]}, {"dns_nameservers": ["fd00::1"]}),
    (
        "Neutron::SubnetPool",
        {"min_prefixlen": 8, "default_quota": 0},
        {"min_prefixlen": "8", "default_quota": None},
    ),
    ("Neutron::ProviderNet", {"segmentation_id": "7"}, {"provider:segmentation_id": 7}),
    ("Neutron::Net", {"dns_domain": "unshown.example."}, {}),
    ("Nova::Flavor", {"swap": 0, "extra_specs": {"hw:cpu": 2}}, {"swap": "", "extra_specs": {"hw:cpu": "2"}}),
    ("Nova::Server", {"availability_zone": "nova:host"}, {"OS-EXT-AZ:availability_zone": "nova"}),
    (
        "Octavia::Listener",
        {"allowed_cidrs": [], "description": ""},
        {"allowed_cidrs": None, "description": None},
    ),
    ("Aodh::PrometheusAlarm", {"threshold": 1}, {"threshold": 1.0}),
    (
        "Swift::Container",
        {"X-Container-Read": ".referrer: *.a.example, b"},
        {"X-Container-Read": ".r:.a.example,b"},
    ),
]


@pytest.mark.parametrize(("type_name", "expected", "shown"), SAME, ids=lambda value: json.dumps(value)[:30])
def test_the_clouds_own_spelling_order_and_defaults_are_no_difference(type_name, expected, shown):
    assert compared(type_name, expected, shown) == []


def test_name_servers_differ_in_their_order():
    servers = ["10.0.0.2", "10.0.0.3"]
    [drift] = compared("Neutron::Subnet", {"dns_nameservers": servers}, {"dns_nameservers": servers[::-1]})
    assert (drift.expected, drift.found) == (servers, servers[::-1])


def test_each_entry_of_a_list_needs_one_of_its_own():
    [drift] = compared("Neutron::Port", {"fixed_ips": [address("a")] * 3}, {"fixed_ips": TWO_ADDRESSES})
    assert (drift.kind, drift.path, drift.expected) == (DriftKind.MISSING, ("fixed_ips", 2), {"subnet": "a"})


def test_a_map_differs_key_by_key():
    found = compared("Nova::Server", {"metadata": {"a": "1", "b": "2"}}, {"metadata": {"a": "0", "c": "3"}})
    assert [(drift.path[1], drift.expected, drift.found) for drift in found] == [
        ("a", "1", "0"),
        ("b", "2", None),
        ("c", None, "3"),
    ]


@pytest.mark.parametrize("shown", ["text", 7, True, {"a": 1}, [[1]], [{"subnet_id": {}}], [None]])
def test_an_answer_of_another_shape_is_a_difference_and_no_error(shown):
    assert compared("Neutron::Port", {"fixed_ips": [address("a")]}, {"fixed_ips": shown})
    assert compared("Nova::Server", {"metadata": {"b": "1"}}, {"metadata": shown})
