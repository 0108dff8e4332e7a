"""What must outlive a failure, on the services whose refusals and states the local cloud only imitates."""

import pytest

from orchweb.resources import nova
from tests.cli.support import write
from tests.cloud import kinds
from tests.resources.infrastructure import attachment, neutron, server, volume
from tests.resources.support import failing_after, ref
from tests.support import hot, resource

PRIVATE = [{"network": "private"}]


@pytest.fixture
def deploy(site):
    def deploy(resources, *words):
        main = write(site.folder, {"main.yaml": hot(resources)}) / "main.yaml"
        return site.report("deploy", "it", "-t", main, "--yes", "--timeout", 15, *words)

    return deploy


def box(**properties):
    return server(**{"image": "cirros", "networks": PRIVATE} | properties)


def path_of(site):
    return f"/stacks/it/{site.report('list')[0]['id']}"


def test_a_restore_brings_back_an_attached_volume_and_its_server(site, census, deploy):
    deploy({"box": box(), "disk": volume(), "mount": attachment()})
    [before] = census.new()[kinds.SERVER]
    snapshot = site.api("POST", f"{path_of(site)}/snapshots", json={}).json()["id"]
    assert site.outcome()["status"] == "SNAPSHOT_COMPLETE"
    site.api("POST", f"{path_of(site)}/snapshots/{snapshot}/restore").raise_for_status()
    assert site.outcome()["status"] == "RESTORE_COMPLETE"
    made = census.new()
    [after], [disk], [image] = made[kinds.SERVER], made[kinds.VOLUME], made[kinds.IMAGE]
    assert (after["id"], after["image"]["id"]) == (before["id"], image["id"])
    assert disk["metadata"]["src_backup_id"] == made[kinds.VOLUME_BACKUP][0]["id"]
    assert [link["server_id"] for link in disk["attachments"]] == [after["id"]]
    site.delete()
    assert census.new() == {}


def test_a_locked_server_is_taken_back_with_its_floating_ip(site, census, cloud, deploy):
    def parts(data):
        networks = [{"network": "private", "floating_ip": ref("ip")}]
        return {
            "ip": neutron("FloatingIP", floating_network="public"),
            "box": box(user_data=data, networks=networks),
        }

    def linked():
        made = census.new()
        return [server["id"] for server in made[kinds.SERVER]], made[kinds.FLOATING_IP][0]["port_id"]

    deploy(parts("one"))
    before = linked()
    action = f"/servers/{before[0][0]}/action"
    cloud.client.call(nova.SERVICE, "POST", action, {"lock": None})
    try:
        assert deploy(parts("two"), "--rollback")["status"] == "ROLLBACK_COMPLETE"
        assert linked() == before
    finally:
        cloud.client.call(nova.SERVICE, "POST", action, {"unlock": None})
    site.delete()


def test_a_volume_that_the_stack_keeps_outlasts_the_server_that_would_take_it_along(site, census, deploy):
    disk = {"disk": volume(image="cirros")}
    device = {"volume_id": ref("disk"), "boot_index": 0, "delete_on_termination": True}
    deploy(disk | {"box": box(image=None, block_device_mapping_v2=[device])})
    assert deploy(disk)["status"] == "UPDATE_COMPLETE"
    assert list(census.new()) == [kinds.VOLUME]
    site.delete()


def test_a_port_and_a_key_pair_are_replaced_under_a_fixed_address_and_name_and_come_back(
    site, census, deploy
):
    def parts(key, **port):
        address = [{"ip_address": "10.77.0.40"}]
        return {
            "net": neutron("Net"),
            "subnet": neutron("Subnet", network=ref("net"), cidr="10.77.0.0/24"),
            "router": neutron("Router", external_gateway_info={"network": "public"}),
            "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
            "port": neutron("Port", network=ref("net"), fixed_ips=address, **port),
            "ip": neutron("FloatingIP", floating_network="public", port_id=ref("port")),
            "key": resource("OS::Nova::KeyPair", name="fixed-name", save_private_key=key),
        }

    def linked():
        made = census.new()
        [floating], [key] = made[kinds.FLOATING_IP], made[kinds.KEY_PAIR]
        return floating["port_id"], floating["fixed_ip_address"], key["public_key"]

    deploy(parts(False))
    before, changed = linked(), parts(True, mac_address="fa:16:3e:77:00:40")
    report = deploy(failing_after(changed), "--rollback")
    found = [(diagnostic["resource"], diagnostic["severity"]) for diagnostic in report["diagnostics"]]
    assert found == [("bad", "error"), ("ip", "warning")]  # Heat would race the router interface.
    assert (report["status"], linked()) == ("ROLLBACK_COMPLETE", before)
    assert deploy(changed)["status"] == "UPDATE_COMPLETE"
    assert [old == new for old, new in zip(before, linked(), strict=True)] == [False, True, False]
    site.delete()
    assert census.new() == {}
