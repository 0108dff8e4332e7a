import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.services.servers import Servers
from orchweb.cloud.protocol import (
    CloudAction,
    CloudError,
    CloudObject,
    ConflictError,
    ObjectKind,
    UnknownNameError,
)
from tests import CHECKOUT
from tests.cloud import kinds
from tests.cloud.support import boot
from tests.support import PATIENCE


def address(server: CloudObject, network: str = "private") -> str:
    return str(server["addresses"][network][0]["addr"])


def test_flavors_resolve_by_name_or_id(cloud: LocalCloud) -> None:
    assert cloud.resolve(kinds.FLAVOR, "m1.tiny") == "1"
    assert cloud.resolve(kinds.FLAVOR, "5") == "5"


def test_an_unknown_flavor_lists_the_known_ones(cloud: LocalCloud) -> None:
    with pytest.raises(UnknownNameError) as raised:
        cloud.resolve(kinds.FLAVOR, "m1.smal")
    assert raised.value.known == ["m1.tiny", "m1.small", "m1.medium", "m1.large", "m1.xlarge"]


@pytest.mark.parametrize("kind", [kinds.IMAGE, kinds.KEY_PAIR])
def test_any_image_or_key_exists(cloud: LocalCloud, kind: ObjectKind) -> None:
    assert cloud.resolve(kind, "anything") == "anything"


def test_a_server_name_resolves_until_it_is_ambiguous(cloud: LocalCloud) -> None:
    first = boot(cloud)
    assert cloud.resolve(kinds.SERVER, "web") == first["id"]
    boot(cloud)
    with pytest.raises(CloudError, match="More than one server"):
        cloud.resolve(kinds.SERVER, "web")


def test_a_new_server_is_active_on_the_private_network(cloud: LocalCloud) -> None:
    server = boot(cloud, networks="auto", key_name=None, metadata={"role": "web"})
    assert (server["status"], server["flavor"]["original_name"]) == ("ACTIVE", "m1.tiny")
    assert server["metadata"] == {"role": "web"}
    (interface,) = server["addresses"]["private"]
    assert interface.items() >= {"addr": "10.0.0.2", "version": 4, "OS-EXT-IPS:type": "fixed"}.items()


def test_a_server_is_found_again_after_a_restart(cloud: LocalCloud) -> None:
    server = boot(cloud, "t1")
    again = LocalCloud(cloud.directory, "alpha")
    assert again.get(kinds.SERVER, server["id"]) == again.find(kinds.SERVER, "t1") == server
    assert again.find(kinds.SERVER, "t2") is None


def test_another_project_neither_sees_nor_deletes_a_server(cloud: LocalCloud) -> None:
    server = boot(cloud, "t1")
    cloud.disk(server["id"]).prepare_home()
    other = LocalCloud(cloud.directory, "beta")
    assert other.get(kinds.SERVER, server["id"]) is other.find(kinds.SERVER, "t1") is None
    other.delete(kinds.SERVER, server["id"])
    assert cloud.objects(kinds.SERVER) == [server]
    assert cloud.disk(server["id"]).path.is_dir()


def test_deleting_frees_the_address_and_can_be_repeated(cloud: LocalCloud) -> None:
    first, second = boot(cloud), boot(cloud)
    for server_id in (first["id"], first["id"], "..", ""):
        cloud.delete(kinds.SERVER, server_id)
    assert cloud.objects(kinds.SERVER) == [second]
    assert address(boot(cloud)) == address(first)


def subnet(cloud: LocalCloud, cidr: str, **fields: object) -> CloudObject:
    network = cloud.create(kinds.NETWORK, {"name": cidr}, "")
    return cloud.create(kinds.SUBNET, {"network_id": network["id"], "cidr": cidr, **fields}, "")


def test_the_private_subnet_spills_into_the_next_range(cloud: LocalCloud) -> None:
    fixed = [{"subnet_id": cloud.resolve(kinds.SUBNET, "private-subnet")}] * 253
    cloud.create(kinds.PORT, {"network_id": cloud.resolve(kinds.NETWORK, "private"), "fixed_ips": fixed}, "")
    assert address(boot(cloud)) == "10.0.1.2"


def test_addresses_come_from_the_pool_and_running_out_makes_nothing(cloud: LocalCloud) -> None:
    small = subnet(cloud, "10.5.0.0/24", allocation_pools=[{"start": "10.5.0.8", "end": "10.5.0.9"}])
    on_it = [{"uuid": small["network_id"]}]
    with pytest.raises(ConflictError, match="No more IP addresses"):
        boot(cloud, networks=on_it * 3)
    assert cloud.objects(kinds.SERVER) == cloud.objects(kinds.PORT) == []
    assert address(boot(cloud, networks=on_it), "10.5.0.0/24") == "10.5.0.8"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"ip_version": 6}, "does not match ip_version"),
        ({"allocation_pools": [{"start": "10.6.0.2", "end": "10.6.0.9"}]}, "does not lie within"),
        ({"allocation_pools": [{"start": "10.5.0.1", "end": "10.5.0.9"}]}, "gateway_ip"),
        ({"allocation_pools": [3]}, "malformed"),
    ],
)
def test_a_subnet_that_cannot_work_is_refused(
    cloud: LocalCloud, fields: dict[str, object], words: str
) -> None:
    with pytest.raises(CloudError, match=words):
        subnet(cloud, "10.5.0.0/24", **fields)


def test_what_is_in_use_cannot_be_deleted(cloud: LocalCloud) -> None:
    own, group = subnet(cloud, "10.5.0.0/24"), cloud.create(kinds.SECURITY_GROUP, {"name": "web"}, "")
    disk = cloud.create(kinds.VOLUME, {"size": 1}, "")
    server = boot(cloud, networks=[{"uuid": own["network_id"]}], security_groups=[{"name": "web"}])
    cloud.act(kinds.SERVER, server["id"], CloudAction.ATTACH_VOLUME, {"volumeId": disk["id"]})
    used = {
        kinds.SUBNET: own["id"],
        kinds.NETWORK: own["network_id"],
        kinds.SECURITY_GROUP: group["id"],
        kinds.VOLUME: disk["id"],
    }
    for kind, object_id in used.items():
        with pytest.raises(ConflictError, match="in use"):
            cloud.delete(kind, object_id)
    cloud.delete(kinds.SERVER, server["id"])
    for kind, object_id in used.items():
        cloud.delete(kind, object_id)
        assert cloud.get(kind, object_id) is None


def test_the_clouds_own_networks_cannot_be_changed(cloud: LocalCloud) -> None:
    private = cloud.resolve(kinds.NETWORK, "private")
    with pytest.raises(CloudError, match="belongs to the cloud"):
        cloud.delete(kinds.NETWORK, private)
    with pytest.raises(CloudError, match="belongs to the cloud"):
        cloud.update(kinds.NETWORK, private, {"name": "mine"})


def test_threads_and_processes_never_share_an_address(cloud: LocalCloud) -> None:
    program = f"""
from tests.cloud.support import *
for _ in range(20):
    boot(LocalCloud(Path({str(cloud.directory)!r}), "alpha"))
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=CHECKOUT) as other:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: boot(cloud), range(60)))
        assert other.wait(PATIENCE) == 0
    assert len({address(server) for server in cloud.objects(kinds.SERVER)}) == 80


def test_showing_a_server_costs_the_same_however_many_there_are(cloud: LocalCloud) -> None:
    def sqlite_steps() -> int:
        steps: list[None] = []
        with cloud.ledger.transaction() as records:
            records.db.set_progress_handler(lambda: steps.append(None), 1)
            Servers(records).show(server)
            records.db.set_progress_handler(None, 1)
        return len(steps)

    server = boot(cloud)
    alone = sqlite_steps()
    for _ in range(30):
        boot(cloud)
    assert 0 < sqlite_steps() < 1.5 * alone


def test_only_the_owner_can_read_the_cloud(cloud: LocalCloud) -> None:
    cloud.disk(boot(cloud)["id"]).prepare_home()
    assert {path.stat().st_mode & 0o077 for path in [cloud.directory, *cloud.directory.rglob("*")]} == {0}


def test_a_damaged_ledger_is_a_cloud_error_until_it_is_restored(cloud: LocalCloud) -> None:
    server, sound = boot(cloud), cloud.ledger.path.read_bytes()
    cloud.ledger.path.write_text("not a database" * 100)
    with pytest.raises(CloudError, match="ledger"):
        cloud.objects(kinds.SERVER)
    cloud.ledger.path.unlink()
    cloud.ledger.path.write_bytes(sound)
    assert cloud.objects(kinds.SERVER) == [server]
