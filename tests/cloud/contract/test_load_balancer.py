from uuid import uuid4

import pytest

from orchweb.cloud.protocol import CloudError
from tests.cloud import kinds


def test_a_load_balancer_is_built_and_taken_down_a_piece_at_a_time(cloud, tenant):
    def settle():
        return tenant.wait(kinds.LOAD_BALANCER, balancer, provisioning_status="ACTIVE")

    token, (_, subnet) = uuid4().hex, tenant.network()
    balancer = tenant.make(kinds.LOAD_BALANCER, token, vip_subnet_id=subnet, tags=["web"])
    found = settle()
    assert (cloud.find(kinds.LOAD_BALANCER, token)["id"], found["tags"]) == (balancer, ["web"])
    assert cloud.get(kinds.PORT, found["vip_port_id"])["fixed_ips"][0]["ip_address"] == found["vip_address"]
    listener = tenant.make(kinds.LISTENER, loadbalancer_id=balancer, protocol="HTTP", protocol_port=80)
    settle()
    pool = tenant.make(kinds.POOL, listener_id=listener, protocol="HTTP", lb_algorithm="ROUND_ROBIN")
    settle()
    member = tenant.make(kinds.POOL_MEMBER, token, pool, address="192.168.7.9", protocol_port=80)
    settle()
    cloud.update(kinds.POOL_MEMBER, member, {"weight": 5}, parent=pool)
    settle()
    assert cloud.find(kinds.POOL_MEMBER, token, parent=pool)["id"] == member
    with pytest.raises(CloudError):
        cloud.delete(kinds.LOAD_BALANCER, balancer)

    for piece in (
        (kinds.POOL_MEMBER, member, pool),
        (kinds.POOL, pool),
        (kinds.LISTENER, listener),
    ):
        tenant.remove(*piece)
        settle()
    assert cloud.find(kinds.POOL_MEMBER, token, parent=pool) is None
