from uuid import uuid4

import pytest

from orchweb.cloud.protocol import CloudError, Kind


def test_a_load_balancer_is_built_and_taken_down_a_piece_at_a_time(cloud, tenant):
    def settle():
        return tenant.wait(Kind.LOAD_BALANCER, balancer, provisioning_status="ACTIVE")

    token, (_, subnet) = uuid4().hex, tenant.network()
    balancer = tenant.make(Kind.LOAD_BALANCER, token, vip_subnet_id=subnet, tags=["web"])
    found = settle()
    assert (cloud.find(Kind.LOAD_BALANCER, token)["id"], found["tags"]) == (balancer, ["web"])
    assert cloud.get(Kind.PORT, found["vip_port_id"])["fixed_ips"][0]["ip_address"] == found["vip_address"]
    listener = tenant.make(Kind.LISTENER, loadbalancer_id=balancer, protocol="HTTP", protocol_port=80)
    settle()
    pool = tenant.make(Kind.POOL, listener_id=listener, protocol="HTTP", lb_algorithm="ROUND_ROBIN")
    settle()
    member = tenant.make(Kind.POOL_MEMBER, token, pool, address="192.168.7.9", protocol_port=80)
    settle()
    cloud.update(Kind.POOL_MEMBER, member, {"weight": 5}, parent=pool)
    settle()
    assert cloud.find(Kind.POOL_MEMBER, token, parent=pool)["id"] == member
    with pytest.raises(CloudError):
        cloud.delete(Kind.LOAD_BALANCER, balancer)

    for piece in ((Kind.POOL_MEMBER, member, pool), (Kind.POOL, pool), (Kind.LISTENER, listener)):
        tenant.remove(*piece)
        settle()
    assert cloud.find(Kind.POOL_MEMBER, token, parent=pool) is None
