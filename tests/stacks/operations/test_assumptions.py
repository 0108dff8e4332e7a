"""What a rehearsal assumes is never the cause of a failure."""

import pytest

from orchweb.cloud.local import LocalCatalogue
from orchweb.stacks.operations import Options
from tests.resources.infrastructure import NETWORK, attachment, neutron, octavia, server, volume
from tests.resources.support import attr, ref
from tests.support import hot, resource

REHEARSE = Options(rehearse=True)
AN_ID = "11111111-2222-4333-8444-555555555555"


def after(name, definition):
    return definition | {"depends_on": name}


def external(type_name):
    return {"type": f"OS::{type_name}", "external_id": "prod"}


def member_at(*path):
    return octavia("PoolMember", pool="front", address=attr(*path), protocol_port=80)


def routed(gateway, pool):
    return NETWORK | {
        "router": neutron("Router", external_gateway_info={"network": gateway}),
        "leg": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
        "port": neutron("Port", network=ref("net")),
        "floating": after("leg", neutron("FloatingIP", floating_network=pool, port_id=ref("port"))),
    }


PLAUSIBLE = {
    "an external network by name and by id": routed("outside", AN_ID),
    "public by name and by id": routed(AN_ID, "public"),
    "private as an external network": routed("private", "private"),
    "a new gateway for router1": {"it": neutron("RouterGateway", router_id="router1", network="outside")},
    "a subnet on private by id": {
        "subnet": neutron("Subnet", network=AN_ID, cidr="10.9.0.0/24"),
        "port": neutron("Port", network="private", fixed_ips=[{"subnet": ref("subnet")}]),
    },
    "an address that the made-up range has handed out": {
        "first": server(),
        "second": after("first", server(networks=[{"network": "private", "fixed_ip": "10.0.0.2"}])),
    },
    "an address in a subnet from an assumed pool": {
        "net": neutron("Net"),
        "subnet": neutron("Subnet", network=ref("net"), subnetpool="shared"),
        "port": neutron("Port", network=ref("net"), fixed_ips=[{"ip_address": "192.0.2.9"}]),
    },
    "an address by the name of a network that was given by id": {
        "box": server(networks=[{"network": AN_ID}]),
        "member": member_at("box", "networks", "prod", 0),
    },
    "an address by the name of an assumed subnet's network": {
        "box": server(networks=[{"subnet": "prod-a"}]),
        "member": member_at("box", "addresses", "prod", 0, "addr"),
    },
    "the second address on an assumed network": {
        "box": server(networks=[{"network": "dual-stack"}]),
        "member": member_at("box", "networks", "dual-stack", 1),
    },
    "an external server's address": {
        "box": external("Nova::Server"),
        "it": member_at("box", "networks", "a", 0),
    },
    "an external balancer's address": {
        "lb": external("Octavia::LoadBalancer"),
        "it": member_at("lb", "vip_address"),
    },
    "an external key pair": {"key": external("Nova::KeyPair"), "box": server(key_name=ref("key"))},
    "a key pair that is used by name before it is made": {
        "box": server(key_name="ops"),
        "key": after("box", resource("OS::Nova::KeyPair", name="ops")),
    },
    "a shared volume of an assumed type": {
        "disk": volume(volume_type="shared"),
        **{name: server() for name in "ab"},
        **{f"mount-{name}": attachment(name) for name in "ab"},
    },
    "a boot volume from an assumed snapshot, with swap": {
        "disk": volume(snapshot_id="golden"),
        "box": server(image=None, block_device_mapping_v2=[{"volume_id": ref("disk")}, {"swap_size": 64}]),
    },
    "an assumed boot volume": {"box": server(image=None, block_device_mapping_v2=[{"volume_id": "root"}])},
}


@pytest.mark.slow
@pytest.mark.parametrize("resources", PLAUSIBLE.values(), ids=PLAUSIBLE)
def test_what_may_work_on_the_real_cloud_is_rehearsed_and_deleted(stacks, resources):
    stack = stacks.create(hot(resources), options=REHEARSE)
    assert [found.message for found in stacks.report(stack).diagnostics if found.code != "assumed"] == []
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


@pytest.mark.parametrize(
    "resources",
    [
        routed("outside", AN_ID) | {"router": neutron("Router")},
        {name: server(networks=[{"network": "prod", "fixed_ip": "192.0.2.9"}]) for name in "ab"},
        {"box": server(networks=[{"network": "prod"}]), "member": member_at("box", "networks", "private", 0)},
    ],
    ids=["a router with no gateway", "one address twice", "an address on another network"],
)
def test_what_fails_on_any_cloud_still_fails(stacks, resources):
    assert stacks.create(hot(resources), options=REHEARSE).state == "CREATE_FAILED"


def test_neither_the_catalogues_keys_nor_assumed_objects_are_in_the_way(stacks, monkeypatch):
    catalogue = LocalCatalogue(keys=["ops"], quotas={"network": 1})
    monkeypatch.setattr("orchweb.stacks.clouds.local_catalogue", lambda: catalogue)
    resources = {
        "key": resource("OS::Nova::KeyPair", name="ops"),
        "port": neutron("Port", network="prod"),
        "net": after("port", neutron("Net")),
    }
    assert stacks.create(hot(resources), options=REHEARSE).state == "CREATE_COMPLETE"


def test_what_a_server_would_have_sent_fails_no_resource_and_no_output(stacks):
    resources = {
        "box": server(user_data_format="SOFTWARE_CONFIG"),
        "script": resource("SoftwareConfig", group="script", config="true", outputs=[{"name": "ip"}]),
        "job": resource("SoftwareDeployment", server=ref("box"), config=ref("script")),
        "handle": resource("WaitConditionHandle"),
        "wait": after("box", resource("WaitCondition", handle=ref("handle"), timeout=60)),
        "member": octavia(
            "PoolMember",
            pool="front",
            address=attr("job", "ip"),
            protocol_port={"str_split": [":", attr("job", "deploy_stdout"), 1]},
        ),
    }
    token = {"str_split": ['"', attr("wait", "data"), 3]}
    outputs = {"ip": attr("job", "ip"), "token": token, "wrong": {"str_split": [",", attr("box", "name"), 1]}}
    stack = stacks.create(main := hot(resources, outputs), options=REHEARSE)
    assert (stack.state, stacks.outputs(stack)) == ("CREATE_COMPLETE", dict.fromkeys(outputs))
    assert [found.path for found in stacks.report(stack).diagnostics if "outputs" in found.path] == [
        "outputs.wrong.value.str_split[2]"
    ]
    ids = stacks.ids(stack)
    assert (stacks.update(stack, main).state, stacks.ids(stack)) == ("UPDATE_COMPLETE", ids)


def test_a_nested_output_that_needs_a_signals_data_is_made_up_for_its_parent(stacks):
    waiting = {
        "handle": resource("WaitConditionHandle"),
        "wait": resource("WaitCondition", handle=ref("handle"), timeout=60),
    }
    node = hot(waiting, {"ip": {"str_split": ['"', attr("wait", "data"), 3]}})
    main = hot({"node": resource("node.yaml"), "member": member_at("node", "ip")})
    assert stacks.create(main, {"node.yaml": node}, options=REHEARSE).state == "CREATE_COMPLETE"
