from itertools import cycle

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import ConflictError
from tests.cloud import kinds
from tests.resources.infrastructure import BALANCER, cause, held, octavia
from tests.resources.support import attr, ref
from tests.support import hot


def test_a_busy_load_balancer_is_waited_for(stacks, cloud, monkeypatch):
    busy = cycle([True, False])

    def now_and_then(real):
        def call(on, kind, *args, **kwargs):
            if kind is kinds.POOL_MEMBER and next(busy):
                raise ConflictError("Load Balancer 7 is immutable and cannot be updated.")
            return real(on, kind, *args, **kwargs)

        return call

    for verb in ("create", "update", "delete"):
        monkeypatch.setattr(LocalCloud, verb, now_and_then(getattr(LocalCloud, verb)))
    stack = stacks.create(
        hot(BALANCER, {"members": attr("pool", "members"), "vip": attr("lb", "vip_address")})
    )
    member = stacks.ids(stack)["member"]
    assert stacks.outputs(stack) == {"members": [{"id": member}], "vip": "10.0.0.2"}
    heavier = octavia("PoolMember", **BALANCER["member"]["properties"], weight=5)
    stacks.update(stack, hot(BALANCER | {"member": heavier}))
    assert cloud.get(kinds.POOL_MEMBER, member)["weight"] == 5
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


@pytest.mark.parametrize("verb", ["create", "update", "delete"])
def test_a_change_to_a_part_ends_only_when_its_load_balancer_is_ready(stacks, monkeypatch, verb):
    without = {name: part for name, part in BALANCER.items() if name != "member"}
    heavier = BALANCER | {"member": octavia("PoolMember", **BALANCER["member"]["properties"], weight=5)}
    stack = stacks.create(hot(without if verb == "create" else BALANCER))
    real_write, real_get, statuses, writes = getattr(LocalCloud, verb), LocalCloud.get, [], []

    def write(on, kind, *args, **kwargs):
        writes.append(kind)
        statuses[:] = ["PENDING_UPDATE"] * 2
        return real_write(on, kind, *args, **kwargs)

    def get(on, kind, *args, **kwargs):
        found = real_get(on, kind, *args, **kwargs)
        return (
            found | {"provisioning_status": statuses.pop()}
            if statuses and kind is kinds.LOAD_BALANCER
            else found
        )

    monkeypatch.setattr(LocalCloud, verb, write)
    monkeypatch.setattr(LocalCloud, "get", get)
    stacks.update(stack, hot(without if verb == "delete" else heavier))
    assert (stack.state, writes, statuses) == ("UPDATE_COMPLETE", [kinds.POOL_MEMBER], [])


def test_a_duplicate_is_a_failure_and_no_wait(stacks, cloud):
    again = octavia(
        "Listener", depends_on="listener", loadbalancer=ref("lb"), protocol="HTTP", protocol_port=80
    )
    stack = stacks.create(hot(BALANCER | {"again": again}))
    assert cause(stacks, stack).path == "resources.again.properties.protocol_port"


@pytest.mark.parametrize("verb", ["create", "delete"])
def test_a_load_balancer_in_error_is_a_failure_and_no_wait(stacks, cloud, monkeypatch, verb):
    first = ("lb", "listener") if verb == "delete" else ("lb",)
    stack = stacks.create(hot({name: BALANCER[name] for name in first}))
    balancer = stacks.ids(stack)["lb"]
    cloud.update(kinds.LOAD_BALANCER, balancer, {"provisioning_status": "ERROR"})

    def refuse(*args, **kwargs):
        raise ConflictError(f"Load Balancer {balancer} is immutable and cannot be updated.")

    monkeypatch.setattr(LocalCloud, verb, refuse)
    stack = stacks.do("delete", stack) if verb == "delete" else stacks.update(stack, hot(BALANCER))
    found = cause(stacks, stack)
    assert found.message == f"The load balancer {balancer} is in error, so the cloud refuses this change."
    assert "failover" in found.hint
