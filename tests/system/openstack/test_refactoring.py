from tests.cloud import kinds
from tests.cloud.contract.support import Tenant
from tests.resources.infrastructure import attachment, neutron, server, volume
from tests.resources.support import failing_after, ref
from tests.support import hot, resource


def test_objects_made_by_hand_are_imported_handed_back_moved_and_deleted(site, cloud, census, tmp_path):
    def deploy(resources, *words):
        (tmp_path / "main.yaml").write_text(hot(resources))
        return site.report("deploy", "it", "-t", tmp_path / "main.yaml", *words)

    def ids():
        return {found["id"] for objects in census.new().values() for found in objects}

    tenant, private = Tenant(cloud), cloud.resolve(kinds.NETWORK, "private")
    disk = tenant.make(kinds.VOLUME, name="by-hand", size=1)
    port = tenant.make(kinds.PORT, name="by-hand", network_id=private)
    tenant.wait(kinds.VOLUME, disk, status="available")
    made, imports = ids(), ["--import", f"disk={disk}", "--import", f"port={port}"]
    parts = {
        "disk": volume(name="data"),
        "group": neutron("SecurityGroup"),
        "port": neutron("Port", network="private", security_groups=[ref("group")]),
    }
    assert deploy(failing_after(parts), *imports, "--rollback")["status"] == "ROLLBACK_COMPLETE"
    assert (ids(), cloud.get(kinds.VOLUME, disk)["name"]) == (made, "by-hand")

    parts |= {"box": server(image="cirros", networks=[{"port": ref("port")}]), "mount": attachment()}
    assert deploy(parts, *imports)["status"] == "UPDATE_COMPLETE"
    built = ids()
    (tmp_path / "host.yaml").write_text(hot(parts))
    planned = deploy({"host": resource("host.yaml")}, "--dry-run")["changes"]
    moves = [f"--move={move}" for change in planned if (move := change["suggested_move"])]
    assert (deploy({"host": resource("host.yaml")}, *moves)["status"], ids()) == ("UPDATE_COMPLETE", built)
    assert site.run("check", "it").returncode == 0
    site.delete()
    assert census.new() == {}
