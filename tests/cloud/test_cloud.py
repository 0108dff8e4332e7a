import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address, ip_network
from pathlib import Path

import pytest

from orchweb.cloud.local import LocalCloud, addresses
from orchweb.cloud.protocol import CloudError, CloudObject, Kind, UnknownNameError
from tests.cloud.support import PATIENCE, boot


def address(server: CloudObject, network: str = "private") -> str:
    return str(server["addresses"][network][0]["addr"])


def test_flavors_resolve_by_name_or_id(cloud: LocalCloud) -> None:
    assert cloud.resolve(Kind.FLAVOR, "m1.tiny") == "1"
    assert cloud.resolve(Kind.FLAVOR, "5") == "5"


def test_an_unknown_flavor_lists_the_known_ones(cloud: LocalCloud) -> None:
    with pytest.raises(UnknownNameError) as raised:
        cloud.resolve(Kind.FLAVOR, "m1.smal")
    assert raised.value.known == ["m1.tiny", "m1.small", "m1.medium", "m1.large", "m1.xlarge"]


@pytest.mark.parametrize("kind", [Kind.IMAGE, Kind.KEY_PAIR])
def test_any_image_or_key_exists(cloud: LocalCloud, kind: Kind) -> None:
    assert cloud.get(kind, cloud.resolve(kind, "anything")) == {"id": "anything", "name": "anything"}


def test_a_server_name_resolves_until_it_is_ambiguous(cloud: LocalCloud) -> None:
    first = boot(cloud)
    assert cloud.resolve(Kind.SERVER, "web") == first["id"]
    boot(cloud)
    with pytest.raises(CloudError, match="More than one server"):
        cloud.resolve(Kind.SERVER, "web")


def test_a_new_server_is_active_on_the_private_network(cloud: LocalCloud) -> None:
    server = boot(cloud, networks=[], key_name=None, metadata={"role": "web"})
    assert (server["status"], server["flavor"], server["image"]) == ("ACTIVE", {"id": "1"}, {"id": "debian"})
    assert server["metadata"] == {"role": "web"}
    (interface,) = server["addresses"]["private"]
    assert interface.items() >= {"addr": "10.0.0.2", "version": 4, "OS-EXT-IPS:type": "fixed"}.items()


def test_a_server_is_found_again_after_a_restart(cloud: LocalCloud) -> None:
    server = boot(cloud, "t1")
    again = LocalCloud(cloud.directory, "alpha")
    assert again.get(Kind.SERVER, server["id"]) == again.find(Kind.SERVER, "t1") == server
    assert again.find(Kind.SERVER, "t2") is None


def test_another_project_neither_sees_nor_deletes_a_server(cloud: LocalCloud) -> None:
    server = boot(cloud, "t1")
    cloud.disk(server["id"]).prepare_home()
    other = LocalCloud(cloud.directory, "beta")
    assert other.get(Kind.SERVER, server["id"]) is other.find(Kind.SERVER, "t1") is None
    other.delete(Kind.SERVER, server["id"])
    assert cloud.objects(Kind.SERVER) == [server]
    assert cloud.disk(server["id"]).path.is_dir()
    assert address(boot(cloud)) != address(server)


def test_deleting_frees_the_address_and_can_be_repeated(cloud: LocalCloud) -> None:
    first, second = boot(cloud), boot(cloud)
    for server_id in (first["id"], first["id"], "..", ""):
        cloud.delete(Kind.SERVER, server_id)
    assert cloud.objects(Kind.SERVER) == [second]
    assert address(boot(cloud)) == address(first)


def test_each_network_has_its_own_range(cloud: LocalCloud) -> None:
    server = boot(cloud, networks=["front", "back", "front"])
    found = {name: [each["addr"] for each in ports] for name, ports in server["addresses"].items()}
    assert found == {"front": ["10.1.0.2", "10.1.0.3"], "back": ["10.2.0.2"]}


def test_a_full_subnet_spills_into_the_next(cloud: LocalCloud) -> None:
    ports = boot(cloud, networks=["private"] * 254)["addresses"]["private"]
    assert all(ip_address(port["addr"]) in ip_network("10.0.0.0/24") for port in ports[:253])
    assert ports[253]["addr"] == "10.0.1.2"


@pytest.mark.parametrize(
    ("size", "networks"), [("SLOTS", ["private"] * 3), ("BLOCKS", ["private", "a", "b"])]
)
def test_running_out_of_addresses_makes_nothing(
    cloud: LocalCloud, monkeypatch: pytest.MonkeyPatch, size: str, networks: list[str]
) -> None:
    monkeypatch.setattr(addresses, size, 2)
    with pytest.raises(CloudError, match="address"):
        boot(cloud, networks=networks)
    assert cloud.objects(Kind.SERVER) == []
    assert address(boot(cloud)) == "10.0.0.2"


def test_threads_and_processes_never_share_an_address(cloud: LocalCloud) -> None:
    program = f"""
from tests.cloud.support import *
for _ in range(20):
    boot(LocalCloud(Path({str(cloud.directory)!r}), "alpha"))
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=Path(__file__).parents[2]) as other:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: boot(cloud), range(60)))
        assert other.wait(PATIENCE) == 0
    assert len({address(server) for server in cloud.objects(Kind.SERVER)}) == 80


def test_only_the_owner_can_read_the_cloud(cloud: LocalCloud) -> None:
    cloud.disk(boot(cloud)["id"]).prepare_home()
    assert {path.stat().st_mode & 0o077 for path in [cloud.directory, *cloud.directory.rglob("*")]} == {0}


def test_a_damaged_ledger_is_a_cloud_error(cloud: LocalCloud) -> None:
    boot(cloud)
    cloud.ledger.path.write_text("not a database" * 100)
    with pytest.raises(CloudError, match="ledger"):
        cloud.objects(Kind.SERVER)
