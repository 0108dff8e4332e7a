from uuid import uuid4

import pytest

from orchweb.cloud.protocol import CloudError, ObjectKind


def test_a_load_balancer_is_built_and_taken_down_a_piece_at_a_time(cloud, tenant):
    def settle():
        return tenant.wait(ObjectKind.LOAD_BALANCER, balancer, provisioning_status="ACTIVE")

    token, (_, subnet) = uuid4().hex, tenant.network()
    balancer = tenant.make(ObjectKind.LOAD_BALANCER, token, vip_subnet_id=subnet, tags=["web"])
    found = settle()
    assert (cloud.find(ObjectKind.LOAD_BALANCER, token)["id"], found["tags"]) == (balancer, ["web"])
    assert (
        cloud.get(ObjectKind.PORT, found["vip_port_id"])["fixed_ips"][0]["ip_address"] == found["vip_address"]
    )
    listener = tenant.make(ObjectKind.LISTENER, loadbalancer_id=balancer, protocol="HTTP", protocol_port=80)
    settle()
    pool = tenant.make(ObjectKind.POOL, listener_id=listener, protocol="HTTP", lb_algorithm="ROUND_ROBIN")
    settle()
    member = tenant.make(ObjectKind.POOL_MEMBER, token, pool, address="192.168.7.9", protocol_port=80)
    settle()
    cloud.update(ObjectKind.POOL_MEMBER, member, {"weight": 5}, parent=pool)
    settle()
    assert cloud.find(ObjectKind.POOL_MEMBER, token, parent=pool)["id"] == member
    with pytest.raises(CloudError):
        cloud.delete(ObjectKind.LOAD_BALANCER, balancer)

    for piece in (
        (ObjectKind.POOL_MEMBER, member, pool),
        (ObjectKind.POOL, pool),
        (ObjectKind.LISTENER, listener),
    ):
        tenant.remove(*piece)
        settle()
    assert cloud.find(ObjectKind.POOL_MEMBER, token, parent=pool) is None
