from base64 import b64encode
from uuid import uuid4

import pytest

from orchweb.cloud.compute_rules import MOST_USER_DATA
from orchweb.cloud.protocol import CloudAction, CloudError, ConflictError
from tests.cloud import kinds
from tests.cloud.support import public_key


def test_a_server_is_found_at_once_and_takes_its_own_port_with_it(cloud, tenant):
    server = tenant.server(token := uuid4().hex, metadata={"a": "1"}, tags=["web"])
    assert cloud.find(kinds.SERVER, token)["id"] == server
    found = tenant.wait(kinds.SERVER, server, status="ACTIVE")
    assert (found["metadata"], found["tags"]) == ({"a": "1"}, ["web"])
    (port,) = cloud.objects(kinds.PORT, device_id=server)
    assert [address["addr"] for address in found["addresses"]["private"]] == [
        port["fixed_ips"][0]["ip_address"]
    ]
    assert isinstance(cloud.act(kinds.SERVER, server, CloudAction.CONSOLE_LOG, {"length": 5})["output"], str)

    cloud.update(kinds.SERVER, server, {"name": "new", "metadata": {"b": "2"}, "tags": []})
    found = cloud.get(kinds.SERVER, server)
    assert (found["name"], found["metadata"], found["tags"]) == ("new", {"b": "2"}, [])
    tenant.remove(kinds.SERVER, server)
    assert cloud.get(kinds.PORT, port["id"]) is None


def test_a_server_is_suspended_resumed_and_resized(cloud, tenant):
    tenant.wait(kinds.SERVER, server := tenant.server(), status="ACTIVE")
    idle = {"OS-EXT-STS:task_state": None}
    for action, fields, status in [
        (CloudAction.SUSPEND, None, "SUSPENDED"),
        (CloudAction.RESUME, None, "ACTIVE"),
        (CloudAction.RESIZE, {"flavorRef": cloud.resolve(kinds.FLAVOR, "m1.small")}, "VERIFY_RESIZE"),
        (CloudAction.CONFIRM_RESIZE, None, "ACTIVE"),
    ]:
        cloud.act(kinds.SERVER, server, action, fields)
        found = tenant.wait(kinds.SERVER, server, status=status, **idle)
    assert found["flavor"]["original_name"] == "m1.small"
    with pytest.raises(ConflictError):
        cloud.act(kinds.SERVER, server, CloudAction.RESUME)


def test_an_attached_volume_cannot_be_deleted(cloud, tenant):
    volume = tenant.make(kinds.VOLUME, token := uuid4().hex, size=1, metadata={"a": "1"})
    assert cloud.find(kinds.VOLUME, token)["id"] == volume
    tenant.wait(kinds.SERVER, server := tenant.server(), status="ACTIVE")
    assert tenant.wait(kinds.VOLUME, volume, status="available")["metadata"] == {"a": "1"}
    cloud.act(kinds.SERVER, server, CloudAction.ATTACH_VOLUME, {"volumeId": volume})
    found = tenant.wait(kinds.VOLUME, volume, status="in-use")
    assert [link["server_id"] for link in found["attachments"]] == [server]
    with pytest.raises(CloudError):
        cloud.delete(kinds.VOLUME, volume)
    with pytest.raises(CloudError, match="must be available"):
        cloud.act(kinds.VOLUME, volume, CloudAction.SET_READ_ONLY, {"readonly": True})

    cloud.act(kinds.SERVER, server, CloudAction.DETACH_VOLUME, {"volumeId": volume})
    tenant.wait(kinds.VOLUME, volume, status="available")
    cloud.act(kinds.VOLUME, volume, CloudAction.EXTEND, {"new_size": 2})
    tenant.wait(kinds.VOLUME, volume, status="available", size=2)


def test_a_key_pair_s_id_is_its_name_which_cannot_be_used_twice(cloud, tenant):
    name, key = f"{uuid4().hex}@example.com", public_key()
    assert (
        tenant.make(kinds.KEY_PAIR, name=name, public_key=key) == cloud.resolve(kinds.KEY_PAIR, name) == name
    )
    assert [pair["id"] for pair in cloud.objects(kinds.KEY_PAIR, name=name)] == [name]
    with pytest.raises(ConflictError):
        tenant.make(kinds.KEY_PAIR, name=name, public_key=key)
    cloud.delete(kinds.KEY_PAIR, name)
    assert cloud.objects(kinds.KEY_PAIR, name=name) == []


def test_a_server_group_is_known_by_its_name_alone(cloud, tenant):
    group = tenant.make(kinds.SERVER_GROUP, "token", name=(name := uuid4().hex), policy="anti-affinity")
    assert cloud.find(kinds.SERVER_GROUP, "token") is None
    assert [group["id"] for group in cloud.objects(kinds.SERVER_GROUP, name=name)] == [group]


def test_a_server_is_refused_what_no_nova_takes(cloud, tenant):
    tenant.wait(kinds.VOLUME, blank := tenant.make(kinds.VOLUME, size=1), status="available")
    disk = {"source_type": "volume", "destination_type": "volume", "uuid": blank}
    image = {"source_type": "image", "uuid": cloud.resolve(kinds.IMAGE, "cirros"), "boot_index": 0}
    own = image | {"destination_type": "local"}
    swap = {"source_type": "blank", "destination_type": "local", "guest_format": "swap", "volume_size": 64}
    devices = "block_device_mapping_v2"
    for fields, words in [
        ({"user_data": b64encode(bytes(MOST_USER_DATA + 1)).decode()}, "user.data"),
        ({"metadata": {"key": "x" * 256}}, "too long|at most"),
        ({"metadata": {"a/b": ""}}, "metadata|a/b"),
        ({"metadata": {str(number): "" for number in range(129)}}, "metadata"),
        ({"os:scheduler_hints": {"group": str(uuid4())}}, "group"),
        ({devices: [disk | {"boot_index": -1}]}, "[Bb]oot"),
        ({devices: [own, disk | {"boot_index": -1, "device_name": "vda"}]}, "vda"),
        ({devices: [own, swap]}, "[Ss]wap"),
        ({devices: [disk | {"boot_index": 0}], "imageRef": ""}, "not bootable"),
        ({devices: [image | {"destination_type": "volume"}], "imageRef": ""}, "size"),
    ]:
        with pytest.raises(CloudError, match=words):
            tenant.server(**fields)
    with pytest.raises(CloudError):
        tenant.make(kinds.KEY_PAIR, name=uuid4().hex, public_key="ssh-ed25519 AAAA")
