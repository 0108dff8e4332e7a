"""What a call to the local cloud costs does not depend on how much that holds."""

import random

import pytest

from orchweb.cloud.local.catalogue import PRIVATE
from orchweb.cloud.protocol import ConflictError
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


def rule(group, **fields):
    return {"security_group_id": group, "direction": "ingress", "protocol": "tcp"} | fields


@pytest.mark.parametrize(
    "fields",
    [
        lambda number: {"port_range_min": number + 1, "port_range_max": number + 1},
        lambda number: {"remote_ip_prefix": f"10.0.{number}.0/24"},
    ],
)
def test_a_new_rule_is_compared_only_with_its_likes(cloud, fields):
    def work(count):
        group = cloud.create(kinds.SECURITY_GROUP, {}, "")["id"]
        for number in range(count):
            cloud.create(kinds.SECURITY_GROUP_RULE, rule(group, **fields(number)), "")

    assert outgrowing(work) == {}


def test_a_name_is_looked_up_without_reading_the_other_objects(cloud):
    def work(count):
        for name in (f"{count}-{number}" for number in range(count)):
            made = cloud.create(kinds.NETWORK, {"name": name}, "")
            assert cloud.resolve(kinds.NETWORK, name) == made["id"]

    assert outgrowing(work) == {}


def test_what_an_earlier_release_stored_with_no_key_is_still_found(cloud):
    group = cloud.create(kinds.SECURITY_GROUP, {"name": "web"}, "")["id"]
    cloud.create(kinds.SECURITY_GROUP_RULE, rule(group, remote_ip_prefix="0.0.0.0/0"), "")
    with cloud.ledger.transaction(write=True) as records:
        records.db.execute("UPDATE objects SET links = json_remove(links, '$.key')")
    assert cloud.resolve(kinds.SECURITY_GROUP, "web") == group
    with pytest.raises(ConflictError, match="already exists"):
        cloud.create(kinds.SECURITY_GROUP_RULE, rule(group), "")
