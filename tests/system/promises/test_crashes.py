"""Promise 2: fail the Nth write or cloud call, for every N, and judge by the cloud's own ledger.

By default it does so for one small stack. With TEST_EVERY_FAULT=1 it does so for every type.
"""

import os
from collections import Counter
from itertools import count, product
from uuid import uuid4

import pytest

from orchweb.cloud.protocol import CloudError
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.cloud.support import public_key
from tests.resources.infrastructure import BALANCER, EVERYTHING, attachment, neutron, octavia, server, volume
from tests.resources.support import ref
from tests.support import blueprint, hot, resource
from tests.system.promises.faults import FAULTS, Saboteur


def small(version):
    return {"disk": volume(availability_zone=f"zone-{version}")}


def compute(version):
    return {
        "key": resource("OS::Nova::KeyPair", name=f"key-{version}", public_key=public_key()),
        "apart": resource("OS::Nova::ServerGroup", name=f"apart-{version}"),
        "box": server(key_name=ref("key"), networks=[{"subnet": "private-subnet"}]),
    }


def storage(version):
    return {"box": server(), "disk": volume(availability_zone=f"zone-{version}"), "mount": attachment()}


def routing(version):
    return {
        "net": neutron("Net"),
        "subnet": neutron("Subnet", network=ref("net"), cidr=f"10.{version}.0.0/24"),
        "router": neutron("Router"),
        "gateway": neutron("RouterGateway", router_id=ref("router"), network="public"),
        "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
    }


def access(version):
    return {
        "group": neutron(
            "SecurityGroup", rules=[{"protocol": "udp", "port_range_min": version, "port_range_max": 9}]
        ),
        "rule": neutron(
            "SecurityGroupRule", security_group=ref("group"), port_range_min=version, port_range_max=9
        ),
        "port": neutron("Port", network="private", mac_address=f"fa:16:3e:00:00:0{version}"),
        "floating": neutron("FloatingIP", floating_network="public"),
        "association": neutron("FloatingIPAssociation", floatingip_id=ref("floating"), port_id=ref("port")),
    }


def balancing(version):
    return BALANCER | {
        "member": octavia("PoolMember", pool=ref("pool"), address="10.0.0.9", protocol_port=version)
    }


def unlabelled(version):
    """A late create is not swept for, so each version has new parents, without which it is refused."""
    policy, net = f"qos{version}", f"net{version}"
    shared = {"object_type": "network", "action": "access_as_shared", "target_tenant": "b" * 32}
    return {
        policy: neutron("QoSPolicy"),
        "limit": neutron("QoSBandwidthLimitRule", policy=ref(policy), max_kbps=version),
        net: neutron("Net"),
        "share": neutron("RBACPolicy", object_id=ref(net), **shared),
    }


def offering(version):
    return {
        "size": resource("OS::Nova::Flavor", name="small", ram=version, vcpus=1, extra_specs={"a": version}),
        "tier": resource("OS::Cinder::VolumeType", name=f"tier-{version}", is_public=False, projects=["a"]),
    }


def forwarding(version):
    kept = ("net", "subnet", "router", "gateway", "interface", "inner", "door", "forward", "routes")
    hop = {"destination": f"10.{version}.9.0/24", "nexthop": "10.9.0.99"}
    return {name: EVERYTHING[name] for name in kept} | {
        "port": neutron("Port", network="private", mac_address=f"fa:16:3e:00:00:0{version}"),
        "trunk": EVERYTHING["trunk"],
        "route": neutron("ExtraRoute", router_id=ref("router"), **hop),
        "ranges": neutron("SubnetPool", prefixes=["10.64.0.0/16"], shared=version > 1),
    }


def filtering(version):
    policy = f"policy{version}"
    return {name: BALANCER[name] for name in ("lb", "listener")} | {
        policy: EVERYTHING["reject"],
        "rule": octavia("L7Rule", l7policy=ref(policy), type="PATH", compare_type="EQUAL_TO", value="/"),
    }


if os.environ.get("TEST_EVERY_FAULT"):
    COMMON = ["write-lost", "killed-after-call", "answer-lost", "call-refused", "paused-in-create"]
    CASES = [*product([compute], FAULTS), *product([storage, routing, access, balancing], COMMON)]
    CASES += product([unlabelled, offering], ["killed-after-call", "call-refused", "paused-in-create"])
    CASES += [(forwarding, "killed-after-call"), (filtering, "paused-in-create")]
else:
    CASES = [(small, "write-lost"), (small, "killed-after-call"), (compute, "paused-in-create")]


@pytest.fixture
def saboteur(member, monkeypatch):
    return Saboteur(monkeypatch, member.project_id)


def start(member, resources):
    return operations.create(member, f"stack-{uuid4().hex[:8]}", blueprint(hot(resources)))


def life(member, resources):
    """Ask for a create, a replacement and a delete, and yield the stack after each request."""
    yield (stack := start(member, resources(1)))
    operations.update(member, stack, blueprint(hot(resources(2))))
    yield stack
    operations.delete(member, stack)
    yield stack


def assert_deletes_cleanly(saboteur, member, stack):
    saboteur.disarm()
    operations.delete(member, stack)
    assert saboteur.finish(stack).state == "DELETE_COMPLETE", stack.reason
    saboteur.land_and_sweep(stack)
    assert saboteur.census() == {}


@pytest.mark.parametrize(("resources", "fault"), CASES)
def test_no_fault_makes_an_object_twice_or_forgets_one(saboteur, member, resources, fault):
    faultless = [
        (saboteur.finish(stack).state, saboteur.census(), saboteur.made.copy())
        for stack in life(member, resources)
    ]
    (_, _, first_made), (_, _, then_made), (last_state, left, _) = faultless
    assert (then_made > first_made, last_state, left) == (True, "DELETE_COMPLETE", {})

    for nth in count(1):
        saboteur.struck, saboteur.made = False, Counter()
        for stack, (state, census, made) in zip(life(member, resources), faultless, strict=True):
            saboteur.arm(FAULTS[fault], nth)
            saboteur.finish(stack)
            if FAULTS[fault].error is CloudError and stack.status == "FAILED":
                assert "made to fail" in stack.reason, nth
                (operations.delete if stack.action == "DELETE" else operations.retry)(member, stack)
                assert saboteur.finish(stack).status == "COMPLETE", (nth, state, stack.reason)
            elif FAULTS[fault].error is not CloudError:
                assert (stack.state, saboteur.made) == (state, made), (nth, stack.reason)
            saboteur.disarm()
            before, made = saboteur.held(), saboteur.made.copy()
            saboteur.land_and_sweep(stack)
            saboteur.made = made
            assert (saboteur.census(), saboteur.held()) == (census, before), (nth, state)
        if not saboteur.struck:
            break
    assert nth > 1


@pytest.mark.parametrize(
    ("resources", "fault"), [case for case in CASES if case[1] in ("killed-after-call", "paused-in-create")]
)
def test_a_delete_that_overtakes_a_crashed_create_leaves_nothing(saboteur, member, resources, fault):
    for nth in count(1):
        stack, saboteur.struck = start(member, resources(1)), False
        saboteur.arm(FAULTS[fault], nth)
        saboteur.work(stack)
        assert_deletes_cleanly(saboteur, member, stack)
        if not saboteur.struck:
            break
    assert nth > 1


def test_a_create_that_lands_after_its_resource_is_gone_is_swept_from_a_stack_that_stays(saboteur, member):
    pool = {name: BALANCER[name] for name in ("lb", "listener", "pool")}
    stack = saboteur.finish(start(member, pool))
    operations.update(member, stack, blueprint(hot(pool | {"member": BALANCER["member"]})))
    saboteur.arm(FAULTS["paused-in-create"], 1)
    saboteur.finish(stack)
    operations.update(member, stack, blueprint(hot(pool)))
    before = saboteur.finish(stack) and saboteur.held()
    saboteur.land_and_sweep(stack)
    assert (saboteur.made[kinds.POOL_MEMBER], saboteur.held()) == (2, before)


def test_of_two_backups_one_is_kept(saboteur, member):
    stack = saboteur.finish(start(member, {"disk": volume() | {"deletion_policy": "Snapshot"}}))
    disk = stack.all_resources.get()
    operations.delete(member, stack)
    saboteur.arm(FAULTS["killed-after-call"], 1)
    saboteur.work(stack)
    saboteur.cloud.create(kinds.VOLUME_BACKUP, {"volume_id": disk.physical_id}, str(disk.pk))
    saboteur.land_and_sweep(saboteur.finish(stack))
    assert (saboteur.made[kinds.VOLUME_BACKUP], saboteur.census()) == (2, {kinds.VOLUME_BACKUP: 1})


def test_a_sweep_spares_the_like_key_pair_of_a_later_stack(saboteur, member):
    first = start(member, key := {"key": compute(1)["key"]})
    saboteur.arm(FAULTS["killed-after-call"], 1)
    assert_deletes_cleanly(saboteur, member, saboteur.finish(first))
    saboteur.finish(start(member, key))
    assert first.intents.exists()
    saboteur.land_and_sweep(first)
    assert saboteur.census() == {kinds.KEY_PAIR: 1}
