import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.stacks.operations import InvalidError, Options
from tests.cloud import kinds
from tests.resources.infrastructure import NETWORK, cause, held, neutron, server, shown, volume
from tests.resources.support import attr, ref
from tests.support import hot, resource

REPLACED = ["create server", "delete server"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ({"flavor": "m1.small"}, ["resize server", "confirmResize server"]),
        ({"flavor": "1"}, []),
        ({"flavor": "m1.small", "flavor_update_policy": "REPLACE"}, REPLACED),
        ({"image": "fedora"}, ["rebuild server"]),
        ({"image": "fedora", "image_update_policy": "REPLACE"}, REPLACED),
        ({"user_data": "new"}, REPLACED),
        ({"user_data": "new", "user_data_update_policy": "IGNORE"}, []),
        ({"user_data": "new", "user_data_update_policy": "REBUILD", "image": "fedora"}, ["rebuild server"]),
        ({"name": "web", "metadata": {"size": 1}, "tags": ["a"]}, ["update server"]),
        ({"admin_pass": "made-up"}, ["changePassword server"]),
        ({"key_name": "other"}, REPLACED),
    ],
)
def test_a_change_does_the_least_that_its_policy_allows(stacks, cloud, writes, change, calls):
    stack = stacks.create(hot({"box": server()}))
    writes.clear()
    assert (stacks.update(stack, hot({"box": server(**change)})).state, writes) == ("UPDATE_COMPLETE", calls)
    assert stacks.report(stacks.do("check", stack)).diagnostics == []


def test_addresses_are_given_by_the_networks_name_and_id_with_their_ports(stacks, cloud):
    outputs = {name: attr("box", name) for name in ("networks", "first_address")}
    outputs["port"] = attr("box", "addresses", "private", 0, "port")
    assert stacks.outputs(stacks.create(hot({"box": server()}, outputs))) == {
        "networks": {"private": ["10.0.0.2"], cloud.resolve(kinds.NETWORK, "private"): ["10.0.0.2"]},
        "first_address": "10.0.0.2",
        "port": held(cloud)[kinds.PORT][0],
    }


def test_new_networks_leave_the_interfaces_that_stay(stacks, cloud):
    def ports(*networks):
        stacks.update(stack, hot(NETWORK | {"box": server(networks=list(networks))}))
        assert stack.state == "UPDATE_COMPLETE"
        return {port["fixed_ips"][0]["ip_address"]: port["id"] for port in cloud.objects(kinds.PORT)}

    stack, private = stacks.create(hot(NETWORK)), {"network": "private"}
    first = ports(private, {"subnet": ref("subnet")})
    second = ports({"subnet": ref("subnet"), "fixed_ip": "10.9.0.50"}, private)
    assert list(first) == ["10.9.0.2", "10.0.0.2"]
    assert (list(second), second["10.0.0.2"]) == (["10.0.0.2", "10.9.0.50"], first["10.0.0.2"])
    assert list(ports()) == ["10.0.0.2"]


@pytest.mark.parametrize(
    "entry",
    [
        {"port": ref("port")},
        {"network": "private", "fixed_ip": "10.0.0.7"},
        {"subnet": "private-subnet", "fixed_ip": "10.0.0.7"},
    ],
)
def test_a_replacement_takes_over_the_address_and_a_rollback_returns_it(stacks, cloud, entry):
    def template(data, **more):
        return hot(
            {"port": neutron("Port", network="private"), "box": server(networks=[entry], user_data=data)}
            | more
        )

    def servers():
        return {
            server["id"]: server["addresses"]["private"][0]["addr"] for server in cloud.objects(kinds.SERVER)
        }

    stack = stacks.create(template("one"))
    [address] = servers().values()
    kept = {stacks.ids(stacks.update(stack, template("two")))["box"]: address}
    assert (stack.state, servers()) == ("UPDATE_COMPLETE", kept)
    doomed = template("three", bad=resource("TestResource", depends_on="box", fail=True))
    stacks.update(stack, doomed, options=Options(disable_rollback=False))
    assert (stack.state, servers()) == ("ROLLBACK_COMPLETE", kept)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_an_interface_gets_its_floating_ip(stacks, cloud):
    box = server(networks=[{"subnet": "private-subnet", "floating_ip": ref("floating")}])
    stack = stacks.create(hot({"floating": neutron("FloatingIP", floating_network="public"), "box": box}))
    roles = [address["OS-EXT-IPS:type"] for address in shown(stacks, stack, "box")["addresses"]["private"]]
    assert roles == ["fixed", "floating"]


def test_block_devices_boot_it_and_go_with_it_only_if_asked(stacks, cloud):
    devices = [
        {"image_id": "debian", "volume_size": 2, "delete_on_termination": True},
        {"volume_id": ref("disk"), "boot_index": -1},
    ]
    stack = stacks.create(hot({"disk": volume(), "box": server(image=None, block_device_mapping_v2=devices)}))
    assert [disk["attachments"][0]["device"] for disk in cloud.objects(kinds.VOLUME)] == [
        "/dev/vdb",
        "/dev/vda",
    ]
    assert held(cloud) != {kinds.VOLUME: [stacks.ids(stack)["disk"]]}
    stacks.update(stack, hot({"disk": volume()}))
    assert held(cloud) == {kinds.VOLUME: [stacks.ids(stack)["disk"]]}


def test_a_volume_that_the_older_notation_puts_on_vda_boots_it_whatever_its_image(stacks, cloud):
    def main(image):
        box = server(image=image, block_device_mapping=[{"volume_id": ref("disk"), "device_name": "vda"}])
        return hot({"disk": volume(image="debian"), "box": box})

    stack = stacks.create(main("debian"))
    assert [disk["attachments"][0]["device"] for disk in cloud.objects(kinds.VOLUME)] == ["/dev/vda"]
    ids = stacks.ids(stack)
    assert (stacks.update(stack, main("cirros")).state, stacks.ids(stack)) == ("UPDATE_COMPLETE", ids)
    assert not shown(stacks, stack, "box")["image"]


def test_a_server_in_error_shows_its_fault_at_the_flavor_and_is_replaced(stacks, cloud, monkeypatch):
    create, fault = LocalCloud.create, {"status": "ERROR", "fault": {"message": "No valid host was found."}}
    with monkeypatch.context() as patch:
        patch.setattr(
            LocalCloud, "create", lambda on, kind, fields, token: create(on, kind, fields | fault, token)
        )
        stack = stacks.create(hot({"box": server()}))
    found = cause(stacks, stack)
    assert found.message == "The server is in error: No valid host was found."
    assert found.path == "resources.box.properties.flavor"
    stacks.do("retry", stack)
    assert [server["status"] for server in cloud.objects(kinds.SERVER)] == ["ACTIVE"]


def test_suspend_and_resume_reach_the_cloud(stacks, cloud):
    stack = stacks.create(hot({"box": server()}))
    for action, status in (("suspend", "SUSPENDED"), ("resume", "ACTIVE")):
        assert stacks.do(action, stack).status == "COMPLETE"
        assert [server["status"] for server in cloud.objects(kinds.SERVER)] == [status]


def test_the_policy_snapshot_leaves_an_image(stacks, cloud):
    stacks.do("delete", stacks.create(hot({"box": server() | {"deletion_policy": "Snapshot"}})))
    assert list(held(cloud)) == [kinds.IMAGE]


@pytest.mark.parametrize(
    "source",
    [
        resource("Value", value={"yaql": {"expression": r'dict(text => "\ud800")', "data": 1}}),
        resource("Value", value=r'{"text": "\ud800"}', type="json"),
    ],
    ids=["yaql", "JSON text"],
)
def test_half_a_surrogate_pair_is_refused_before_it_can_reach_a_cloud(stacks, source):
    box = server(user_data={"get_attr": ["source", "value", "text"]}, user_data_format="RAW")
    with pytest.raises(InvalidError) as refused:
        stacks.create(hot({"source": source, "box": box}))
    assert refused.value.diagnostics[0].resource == "source"
