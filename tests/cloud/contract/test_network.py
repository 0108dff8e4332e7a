from uuid import uuid4

import pytest

from orchweb.cloud.protocol import (
    CloudAction,
    CloudError,
    ConflictError,
    NotFoundError,
    ObjectKind,
    UnknownNameError,
)


@pytest.mark.parametrize("kind", [ObjectKind.NETWORK, ObjectKind.ROUTER, ObjectKind.SECURITY_GROUP])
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
    [ObjectKind.SERVER, ObjectKind.PORT, ObjectKind.FLOATING_IP, ObjectKind.VOLUME, ObjectKind.LOAD_BALANCER],
)
def test_what_is_gone_reads_as_none_and_can_be_deleted(cloud, kind):
    cloud.delete(kind, gone := str(uuid4()))
    assert cloud.get(kind, gone) is None


def test_a_name_or_an_id_resolves_unless_it_is_unknown_or_ambiguous(cloud, tenant):
    made = tenant.make(ObjectKind.NETWORK, name=(name := f"net é/{uuid4().hex}"))
    assert cloud.resolve(ObjectKind.NETWORK, name) == cloud.resolve(ObjectKind.NETWORK, made) == made
    with pytest.raises(UnknownNameError) as caught:
        cloud.resolve(ObjectKind.NETWORK, "privat")
    assert {"private", "public"} <= set(caught.value.known)

    tenant.make(ObjectKind.NETWORK, name=name)
    with pytest.raises(CloudError, match="More than one"):
        cloud.resolve(ObjectKind.NETWORK, name)


def test_an_update_changes_the_given_fields_and_replaces_tags_whole(cloud, tenant):
    made = tenant.make(ObjectKind.NETWORK, name="old", description="kept")
    cloud.update(ObjectKind.NETWORK, made, {"tags": ["a", "b"]})
    cloud.update(ObjectKind.NETWORK, made, {"name": "new", "tags": ["b"]})
    found = cloud.get(ObjectKind.NETWORK, made)
    assert (found["name"], found["description"], found["tags"]) == ("new", "kept", ["b"])
    with pytest.raises(NotFoundError):
        cloud.update(ObjectKind.NETWORK, str(uuid4()), {"name": "new"})


def test_a_port_gets_a_free_address_from_its_subnet_s_pool(cloud, tenant):
    network, subnet = tenant.network()
    found = cloud.get(ObjectKind.SUBNET, subnet)
    assert found["gateway_ip"] == "192.168.7.1"
    assert found["allocation_pools"] == [{"start": "192.168.7.2", "end": "192.168.7.254"}]
    port = tenant.make(ObjectKind.PORT, network_id=network)
    (fixed,) = cloud.get(ObjectKind.PORT, port)["fixed_ips"]
    assert (fixed["subnet_id"], fixed["ip_address"].rpartition(".")[0]) == (subnet, "192.168.7")
    assert [one["id"] for one in cloud.objects(ObjectKind.PORT, network_id=network)] == [port]
    with pytest.raises(ConflictError):
        tenant.make(ObjectKind.PORT, network_id=network, fixed_ips=[fixed])


def test_what_is_in_use_cannot_be_deleted(cloud, tenant):
    (network, subnet), group = tenant.network(), tenant.make(ObjectKind.SECURITY_GROUP, name="web")
    tenant.make(ObjectKind.PORT, network_id=network, security_groups=[group])
    for used in (
        (ObjectKind.NETWORK, network),
        (ObjectKind.SUBNET, subnet),
        (ObjectKind.SECURITY_GROUP, group),
    ):
        with pytest.raises(ConflictError):
            cloud.delete(*used)


def test_a_group_starts_with_egress_rules_and_refuses_a_rule_twice(cloud, tenant):
    group = tenant.make(ObjectKind.SECURITY_GROUP, name="web")
    rules = cloud.get(ObjectKind.SECURITY_GROUP, group)["security_group_rules"]
    assert {(one["direction"], one["ethertype"]) for one in rules} == {("egress", "IPv4"), ("egress", "IPv6")}
    rule = {"security_group_id": group, "direction": "ingress", "protocol": "icmp"}
    tenant.make(ObjectKind.SECURITY_GROUP_RULE, **rule)
    with pytest.raises(ConflictError):
        tenant.make(ObjectKind.SECURITY_GROUP_RULE, **rule)


def test_a_floating_ip_needs_a_router_between_its_networks(cloud, tenant):
    (network, subnet), public = tenant.network(), cloud.resolve(ObjectKind.NETWORK, "public")
    port = tenant.make(ObjectKind.PORT, network_id=network)
    router = tenant.make(ObjectKind.ROUTER, external_gateway_info={"network_id": public})
    floating = tenant.make(ObjectKind.FLOATING_IP, floating_network_id=public)
    with pytest.raises(CloudError):
        cloud.update(ObjectKind.FLOATING_IP, floating, {"port_id": port})

    cloud.act(ObjectKind.ROUTER, router, CloudAction.ADD_INTERFACE, {"subnet_id": subnet})
    cloud.update(ObjectKind.FLOATING_IP, floating, {"port_id": port})
    assert cloud.get(ObjectKind.FLOATING_IP, floating)["fixed_ip_address"].startswith("192.168.7.")
    with pytest.raises(ConflictError):
        cloud.act(ObjectKind.ROUTER, router, CloudAction.REMOVE_INTERFACE, {"subnet_id": subnet})
    with pytest.raises(ConflictError):
        cloud.delete(ObjectKind.ROUTER, router)

    cloud.update(ObjectKind.FLOATING_IP, floating, {"port_id": None})
    cloud.act(ObjectKind.ROUTER, router, CloudAction.REMOVE_INTERFACE, {"subnet_id": subnet})
    assert cloud.objects(ObjectKind.PORT, network_id=network, device_id=router) == []


def test_the_answer_to_a_create_holds_all_that_a_read_does(cloud, tenant):
    """Neutron's types store it as their attributes, and spare the read."""

    def make(kind, **fields):
        made = tenant.create(kind, fields)
        assert made | cloud.get(kind, made["id"]) == made, kind
        return made["id"]

    public, network = cloud.resolve(ObjectKind.NETWORK, "public"), make(ObjectKind.NETWORK, name="net")
    make(ObjectKind.SUBNET, network_id=network, ip_version=4, cidr="192.168.7.0/24")
    group = make(ObjectKind.SECURITY_GROUP, name="web")
    make(ObjectKind.SECURITY_GROUP_RULE, security_group_id=group, direction="ingress", protocol="icmp")
    make(ObjectKind.PORT, network_id=network, security_groups=[group])
    make(ObjectKind.ROUTER, external_gateway_info={"network_id": public})
    make(ObjectKind.FLOATING_IP, floating_network_id=public)
