"""What a call to the local cloud costs does not depend on how much that holds."""

import random

from orchweb.cloud.local.catalogue import PRIVATE
from tests.cloud import kinds
from tests.growth import outgrowing


def test_addresses_are_handed_out_without_a_look_at_those_that_are_taken(cloud):
    def work(count):
        for _ in range(count):
            cloud.create(kinds.PORT, {"network_id": PRIVATE}, "")

    assert outgrowing(work) == {}


def test_the_lowest_free_address_is_next_whatever_was_freed_or_asked_for(cloud):
    network, chance = cloud.create(kinds.NETWORK, {}, "")["id"], random.Random(1)
    pools = [{"start": f"10.1.0.{start}", "end": f"10.1.0.{start + 3}"} for start in (20, 10)]
    cloud.create(kinds.SUBNET, {"network_id": network, "cidr": "10.1.0.0/24", "allocation_pools": pools}, "")
    ports = dict.fromkeys(f"10.1.0.{host}" for host in (*range(20, 24), *range(10, 14)))
    for _ in range(80):
        address = chance.choice(list(ports))
        if ports[address]:
            ports[address] = cloud.delete(kinds.PORT, ports[address])
            continue
        if chance.random() < 0.3:
            port = cloud.create(
                kinds.PORT, {"network_id": network, "fixed_ips": [{"ip_address": address}]}, ""
            )
        else:
            address = next(free for free, holder in ports.items() if not holder)
            port = cloud.create(kinds.PORT, {"network_id": network}, "")
        assert port["fixed_ips"][0]["ip_address"] == address
        ports[address] = port["id"]
