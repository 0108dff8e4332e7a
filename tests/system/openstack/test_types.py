"""The types and the changes that the shop does not have."""

from tests.cli.support import write
from tests.cloud import kinds
from tests.resources.support import ref
from tests.support import hot, resource


def template(networks, **changes):
    return hot(
        {
            "key": resource("OS::Nova::KeyPair", name={"get_param": "OS::stack_id"}),
            "apart": resource("OS::Nova::ServerGroup", policies=["soft-anti-affinity"]),
            "group": resource("OS::Neutron::SecurityGroup"),
            "ssh": resource(
                "OS::Neutron::SecurityGroupRule",
                security_group=ref("group"),
                port_range_min=22,
                port_range_max=22,
            ),
            "net": resource("OS::Neutron::Net", tags=["a"]),
            "subnet": resource("OS::Neutron::Subnet", network=ref("net"), cidr="192.168.5.0/24"),
            "router": resource("OS::Neutron::Router"),
            "gateway": resource("OS::Neutron::RouterGateway", router_id=ref("router"), network="public"),
            "inside": resource("OS::Neutron::RouterInterface", router=ref("router"), subnet=ref("subnet")),
            "port": resource("OS::Neutron::Port", network=ref("net")),
            "address": resource("OS::Neutron::FloatingIP", floating_network="public"),
            "link": resource(
                "OS::Neutron::FloatingIPAssociation", floatingip_id=ref("address"), port_id=ref("port")
            ),
            "vm": resource(
                "OS::Nova::Server",
                flavor="m1.tiny",
                image="cirros",
                key_name=ref("key"),
                security_groups=[ref("group")],
                scheduler_hints={"group": ref("apart")},
                user_data_update_policy="REBUILD",
                networks=networks,
                **changes,
            ),
            "disk": resource("OS::Cinder::Volume", size=1, image="cirros"),
            "from_disk": resource(
                "OS::Nova::Server",
                flavor="m1.tiny",
                block_device_mapping_v2=[{"volume_id": ref("disk")}],
                networks=[{"network": "private"}],
            ),
        },
        {"vm": ref("vm"), "net": ref("net")},
    )


def test_a_server_is_rebuilt_rewired_suspended_and_checked(site, cloud, census):
    def deploy(text):
        report = site.deploy(write(site.folder, {"main.yaml": text}) / "main.yaml")
        assert report["diagnostics"] == []
        return report["outputs"]

    def act(action):
        assert site.api("POST", f"/stacks/it/{site.report('list')[0]['id']}/actions", json={action: None}).ok
        return site.outcome()

    first = deploy(template([{"subnet": ref("subnet")}], user_data="#!/bin/sh"))
    changed = template([{"network": "private"}], user_data="#!/bin/bash", metadata={"a": 1}, tags=["b"])
    assert deploy(changed) == first
    server = cloud.get(kinds.SERVER, first["vm"])
    assert (list(server["addresses"]), server["metadata"], server["tags"]) == (["private"], {"a": "1"}, ["b"])

    assert act("suspend")["status"] == "SUSPEND_COMPLETE"
    assert cloud.get(kinds.SERVER, first["vm"])["status"] == "SUSPENDED"
    assert act("resume")["status"] == "RESUME_COMPLETE"
    cloud.update(kinds.NETWORK, first["net"], {"admin_state_up": False})
    assert [(diagnostic["code"], diagnostic["resource"]) for diagnostic in act("check")["diagnostics"]] == [
        ("drift", "net")
    ]

    site.delete()
    assert census.new() == {}
