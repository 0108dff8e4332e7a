from orchweb.stacks.graph import graph_of
from orchweb.stacks.topology import topology_of
from tests.graph.topology.support import wires_of
from tests.support import resource
from tests.web.support import client_of, stack_at


def test_a_copy_is_wired_even_where_heat_tells_no_attributes(heat, member, monkeypatch):
    monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", heat.root.removeprefix("http://"))
    name, net, vm = heat.play("slow"), {"get_resource": "net"}, {"get_resource": "vm"}
    built = {
        "net": resource("OS::Neutron::Net"),
        "vm": resource("OS::Nova::Server", flavor="small", networks=[{"network": net}]),
        "pool": resource("OS::Neutron::LBaaS::Pool", loadbalancer="shared"),
        "member": resource(
            "OS::Octavia::PoolMember",
            pool={"get_resource": "pool"},
            address={"get_attr": ["vm", "first_address"]},
        ),
    }
    waiting = {
        "disk": resource("OS::Cinder::Volume", size=1),
        "mount": resource(
            "OS::Cinder::VolumeAttachment", instance_uuid=vm, volume_id={"get_resource": "disk"}
        ),
    }
    unstarted = heat.reading["resources"][0] | {"required_by": []}
    heat.reading |= {"nested": [], "events": [], "resources": []}
    heat.reading["template"]["resources"] = built | waiting
    for key, definition in (built | waiting).items():
        done = {"physical_resource_id": f"id-of-{key}", "resource_status": "CREATE_COMPLETE"}
        named = {"resource_name": key, "resource_type": definition["type"]}
        heat.reading["resources"].append(unstarted | named | (done if key in built else {}))

    copy = stack_at(client_of(member).post("/inspect/", {"stack": name, "endpoint": heat.url}))

    assert wires_of(topology_of(copy, graph_of(copy))) == {
        "vm > net",
        "shared > pool",
        "vm > pool by member",
        "vm > disk by mount",
    }
