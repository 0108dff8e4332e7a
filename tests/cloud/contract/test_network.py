from uuid import uuid4

import pytest

from orchweb.cloud.protocol import (
    CloudAction,
    CloudError,
    ConflictError,
    NotFoundError,
    UnknownNameError,
)
from tests.cloud import kinds


@pytest.mark.parametrize("kind", [kinds.NETWORK, kinds.ROUTER, kinds.SECURITY_GROUP])
def test_an_object_is_found_by_its_token_and_shows_no_label(cloud, tenant, kind):
    token = uuid4().hex
    assert cloud.find(kind, token) is None
    made = tenant.make(kind, token, name="mine", description="as written")
    assert cloud.find(kind, token)["id"] == made
    assert cloud.get(kind, made)["description"] == "as written"
    twin = tenant.make(kind, token, name="late")
    assert sorted(cloud.labelled(kind, token)) == sorted([made, twin])

    tenant.remove(kind, twin)
    tenant.remove(kind, made)
    assert cloud.find(kind, token) is None


@pytest.mark.parametrize(
    "kind",
    [kinds.SERVER, kinds.PORT, kinds.FLOATING_IP, kinds.VOLUME, kinds.LOAD_BALANCER],
)
def test_what_is_gone_reads_as_none_and_can_be_deleted(cloud, kind):
    cloud.delete(kind, gone := str(uuid4()))
    assert cloud.get(kind, gone) is None


def test_a_name_or_an_id_resolves_unless_it_is_unknown_or_ambiguous(cloud, tenant):
    made = tenant.make(kinds.NETWORK, name=(name := f"net é/{uuid4().hex}"))
    assert cloud.resolve(kinds.NETWORK, name) == cloud.resolve(kinds.NETWORK, made) == made
    with pytest.raises(UnknownNameError) as caught:
        cloud.resolve(kinds.NETWORK, "privat")
    assert {"private", "public"} <= set(caught.value.known)

    tenant.make(kinds.NETWORK, name=name)
    with pytest.raises(CloudError, match="More than one"):
        cloud.resolve(kinds.NETWORK, name)


def test_an_update_changes_the_given_fields_and_replaces_tags_whole(cloud, tenant):
    made = tenant.make(kinds.NETWORK, name="old", description="kept")
    cloud.update(kinds.NETWORK, made, {"tags": ["a", "b"]})
    cloud.update(kinds.NETWORK, made, {"name": "new", "tags": ["b"]})
    found = cloud.get(kinds.NETWORK, made)
    assert (found["name"], found["description"], found["tags"]) == ("new", "kept", ["b"])
    with pytest.raises(NotFoundError):
        cloud.update(kinds.NETWORK, str(uuid4()), {"name": "new"})


def test_a_port_gets_a_free_address_from_its_subnet_s_pool(cloud, tenant):
    network, subnet = tenant.network()
    found = cloud.get(kinds.SUBNET, subnet)
    assert found["gateway_ip"] == "192.168.7.1"
    assert found["allocation_pools"] == [{"start": "192.168.7.2", "end": "192.168.7.254"}]
    port = tenant.make(kinds.PORT, network_id=network)
    (fixed,) = cloud.get(kinds.PORT, port)["fixed_ips"]
    assert (fixed["subnet_id"], fixed["ip_address"].rpartition(".")[0]) == (subnet, "192.168.7")
    assert [port["id"] for port in cloud.objects(kinds.PORT, network_id=network)] == [port]
    with pytest.raises(ConflictError):
        tenant.make(kinds.PORT, network_id=network, fixed_ips=[fixed])


def test_what_is_in_use_cannot_be_deleted(cloud, tenant):
    (network, subnet), group = tenant.network(), tenant.make(kinds.SECURITY_GROUP, name="web")
    tenant.make(kinds.PORT, network_id=network, security_groups=[group])
    for used in (
        (kinds.NETWORK, network),
        (kinds.SUBNET, subnet),
        (kinds.SECURITY_GROUP, group),
    ):
        with pytest.raises(ConflictError):
            cloud.delete(*used)


def test_a_group_starts_with_egress_rules_and_refuses_a_rule_twice(cloud, tenant):
    group = tenant.make(kinds.SECURITY_GROUP, name="web")
    rules = cloud.get(kinds.SECURITY_GROUP, group)["security_group_rules"]
    assert {(rule["direction"], rule["ethertype"]) for rule in rules} == {
        ("egress", "IPv4"),
        ("egress", "IPv6"),
    }
    rule = {"security_group_id": group, "direction": "ingress", "protocol": "icmp"}
    tenant.make(kinds.SECURITY_GROUP_RULE, **rule)
    with pytest.raises(ConflictError):
        tenant.make(kinds.SECURITY_GROUP_RULE, **rule)


def test_a_floating_ip_needs_a_router_between_its_networks(cloud, tenant):
    (network, subnet), public = tenant.network(), cloud.resolve(kinds.NETWORK, "public")
    port = tenant.make(kinds.PORT, network_id=network)
    router = tenant.make(kinds.ROUTER, external_gateway_info={"network_id": public})
    floating = tenant.make(kinds.FLOATING_IP, floating_network_id=public)
    with pytest.raises(CloudError):
        cloud.update(kinds.FLOATING_IP, floating, {"port_id": port})

    cloud.act(kinds.ROUTER, router, CloudAction.ADD_INTERFACE, {"subnet_id": subnet})
    cloud.update(kinds.FLOATING_IP, floating, {"port_id": port})
    assert cloud.get(kinds.FLOATING_IP, floating)["fixed_ip_address"].startswith("192.168.7.")
    with pytest.raises(ConflictError):
        cloud.act(kinds.ROUTER, router, CloudAction.REMOVE_INTERFACE, {"subnet_id": subnet})
    with pytest.raises(ConflictError):
        cloud.delete(kinds.ROUTER, router)

    cloud.update(kinds.FLOATING_IP, floating, {"port_id": None})
    cloud.act(kinds.ROUTER, router, CloudAction.REMOVE_INTERFACE, {"subnet_id": subnet})
    assert cloud.objects(kinds.PORT, network_id=network, device_id=router) == []


def test_the_answer_to_a_create_holds_all_that_a_read_does(cloud, tenant):
    """Neutron's types store it as their attributes, and spare the read."""

    def make(kind, **fields):
        made = tenant.create(kind, fields)
        assert made | cloud.get(kind, made["id"]) == made, kind
        return made["id"]

    public, network = cloud.resolve(kinds.NETWORK, "public"), make(kinds.NETWORK, name="net")
    make(kinds.SUBNET, network_id=network, ip_version=4, cidr="192.168.7.0/24")
    group = make(kinds.SECURITY_GROUP, name="web")
    make(kinds.SECURITY_GROUP_RULE, security_group_id=group, direction="ingress", protocol="icmp")
    make(kinds.PORT, network_id=network, security_groups=[group])
    make(kinds.ROUTER, external_gateway_info={"network_id": public})
    make(kinds.FLOATING_IP, floating_network_id=public)
