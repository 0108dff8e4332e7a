"""One of the stack's own resources has the address, the volume or the port that another asks for."""

import pytest

from orchweb.stacks import operations
from tests.resources.infrastructure import NETWORK, attachment, cause, neutron, octavia, server, volume
from tests.resources.support import group, ref
from tests.support import blueprint, hot, resource

ADDRESS = "10.0.0.200"
PORT = neutron("Port", network="private", fixed_ips=[{"ip_address": ADDRESS}])
BOX = server(networks=[{"network": "private", "fixed_ip": ADDRESS}])
BOX_BY_SUBNET = server(networks=[{"subnet": "private-subnet", "fixed_ip": ADDRESS}])
BALANCER = octavia("LoadBalancer", vip_subnet="private-subnet", vip_address=ADDRESS)
FLOATING = neutron("FloatingIP", floating_network="public", floating_ip_address="172.24.9.77")
GATEWAY = {"network": "public", "external_fixed_ips": [{"ip_address": "172.24.9.77"}]}
ROUTER = neutron("Router", external_gateway_info=GATEWAY)
DISKS = {"disk": volume(image="debian"), "box": server()}


def booting(**properties):
    return server(image=None, block_device_mapping_v2=[{"volume_id": ref("disk")}], **properties)


def plan(stacks, stack, *args, **kwargs):
    return operations.plan_update(stacks.member, stack, blueprint(*args, **kwargs))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        (PORT, BOX, f"address {ADDRESS}"),
        (BOX, PORT, f"address {ADDRESS}"),
        (PORT, BALANCER, f"address {ADDRESS}"),
        (BALANCER, BOX_BY_SUBNET, f"address {ADDRESS}"),
        (BALANCER, BALANCER, f"address {ADDRESS}"),
        (FLOATING, FLOATING, "address 172.24.9.77"),
        (ROUTER, FLOATING, "address 172.24.9.77"),
        (ROUTER, ROUTER, "address 172.24.9.77"),
        (booting(), booting(), "volume disk"),
        (booting(), attachment(), "volume disk"),
        (attachment(), booting(), "volume disk"),
    ],
)
def test_what_cannot_pass_is_foreseen_named_and_has_a_way_out(stacks, cloud, old, new, subject):
    stack, wanted = stacks.create(hot(DISKS | {"front": old})), hot(DISKS | {"back": new})
    [foreseen] = plan(stacks, stack, wanted).failures
    assert (
        foreseen.message
        == f"back cannot have the {subject}, because front has it until the end of the update."
    )
    assert foreseen.hint.startswith("Take front out in one update, and add back in the next.")

    failure = cause(stacks, stacks.update(stack, wanted))
    assert failure.message.startswith(f"{foreseen.message} The cloud refused: ")
    assert (failure.hint, failure.path) == (foreseen.hint, foreseen.path)

    stacks.update(stack, hot(DISKS))
    assert plan(stacks, stack, wanted).diagnostics == []
    assert stacks.update(stack, wanted).state == "UPDATE_COMPLETE"


@pytest.mark.parametrize(
    ("old", "new"), [(PORT, PORT), (BOX, BOX), (BOX, BOX_BY_SUBNET), (BOX_BY_SUBNET, BOX)]
)
def test_an_address_that_passes_is_a_warning(stacks, cloud, old, new):
    stack, wanted = stacks.create(hot({"front": old})), hot({"back": new})
    validation = plan(stacks, stack, wanted)
    [warning] = validation.diagnostics
    assert (
        warning.message == f"This update takes the address {ADDRESS} away from front, before back is ready."
    )
    assert validation.failures == []
    assert stacks.update(stack, wanted).state == "UPDATE_COMPLETE"
    assert stacks.report(stack).diagnostics == []


def test_a_replaced_server_is_in_its_own_way(stacks, cloud):
    stack = stacks.create(hot({"disk": volume(image="debian"), "db": booting()}))
    wanted = hot({"disk": volume(image="debian"), "db": booting(user_data="#!/bin/sh")})
    [foreseen] = plan(stacks, stack, wanted).failures
    assert "because the old db has it" in foreseen.message
    assert foreseen.path == "resources.db.properties.block_device_mapping_v2[0].volume_id"
    assert cause(stacks, stacks.update(stack, wanted)).message.startswith(foreseen.message)


def test_the_holder_is_named_across_nested_stacks(stacks, cloud):
    files = {"lb.yaml": hot({"lb": BALANCER})}
    stack, wanted = stacks.create(hot({"edge": resource("lb.yaml")}), files), hot({"doors": group(1, PORT)})
    [foreseen] = plan(stacks, stack, wanted).failures
    assert foreseen.message.startswith(
        f"doors.0 cannot have the address {ADDRESS}, because edge.lb has it until"
    )
    assert cause(stacks, stacks.update(stack, wanted)).message.startswith(foreseen.message)


@pytest.mark.parametrize(
    ("kept", "added", "subject"),
    [
        ({"front": PORT}, PORT, f"address {ADDRESS}"),
        ({"port": PORT, "front": server(networks=[{"port": ref("port")}])}, None, "port port"),
    ],
)
def test_a_holder_that_stays_is_named(stacks, cloud, kept, added, subject):
    stack, wanted = stacks.create(hot(kept)), hot(kept | {"back": added or kept["front"]})
    [foreseen] = plan(stacks, stack, wanted).failures
    assert foreseen.message == f"back cannot have the {subject}, because front has it."
    assert cause(stacks, stacks.update(stack, wanted)).message.startswith(foreseen.message)


def test_a_retained_holder_has_to_be_freed_on_the_cloud(stacks, cloud):
    stack = stacks.create(hot({"front": FLOATING | {"deletion_policy": "Retain"}}))
    [foreseen] = plan(stacks, stack, hot({"back": FLOATING})).failures
    assert "free the address on the cloud yourself" in foreseen.hint


ELSEWHERE = neutron("Port", network=ref("net"), fixed_ips=[{"ip_address": ADDRESS}])
TWIN = NETWORK | {"subnet": neutron("Subnet", network=ref("net"), cidr="10.0.0.0/24")}
MOVED = neutron("Port", network="private", fixed_ips=[{"ip_address": "10.0.0.201"}])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (TWIN | {"front": BOX}, TWIN | {"back": ELSEWHERE}),
        ({"front": BOX}, TWIN | {"back": ELSEWHERE}),
        ({"front": PORT}, {"front": MOVED, "back": BOX | {"depends_on": "front"}}),
        ({"front": BOX}, {"front": server(**BOX["properties"], name="renamed")}),
        (DISKS | {"front": attachment()}, DISKS | {"back": attachment()}),
        (DISKS | {"db": booting()}, DISKS | {"db": booting(flavor="m1.small")}),
    ],
    ids=["another network", "a new network", "freed first", "in place", "an attachment", "a resize"],
)
def test_an_update_that_nothing_obstructs_has_no_warning(stacks, cloud, before, after):
    stack = stacks.create(hot(before))
    validation = plan(stacks, stack, hot(after))
    assert validation.diagnostics + validation.failures == []
    assert stacks.update(stack, hot(after)).state == "UPDATE_COMPLETE"


def test_a_hidden_address_stays_hidden(stacks, cloud):
    parameters = {"ip": {"type": "string", "hidden": True, "default": ADDRESS}}
    balancer = octavia("LoadBalancer", vip_subnet="private-subnet", vip_address={"get_param": "ip"})
    stack = stacks.create(hot({"front": balancer}, parameters=parameters))
    wanted = hot({"back": balancer}, parameters=parameters)
    for found in (*plan(stacks, stack, wanted).failures, cause(stacks, stacks.update(stack, wanted))):
        assert "because front has it" in found.message
        assert ADDRESS not in str(found.to_json())
