from uuid import uuid4

import pytest

from orchweb.cloud.protocol import CloudAction, CloudError, ConflictError
from tests.cloud import kinds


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

    cloud.act(kinds.SERVER, server, CloudAction.DETACH_VOLUME, {"volumeId": volume})
    tenant.wait(kinds.VOLUME, volume, status="available")
    cloud.act(kinds.VOLUME, volume, CloudAction.EXTEND, {"new_size": 2})
    tenant.wait(kinds.VOLUME, volume, status="available", size=2)


def test_a_key_pair_s_id_is_its_name_which_cannot_be_used_twice(cloud, tenant):
    name = f"key-{uuid4().hex}"
    assert tenant.make(kinds.KEY_PAIR, name=name) == cloud.resolve(kinds.KEY_PAIR, name) == name
    assert [pair["id"] for pair in cloud.objects(kinds.KEY_PAIR, name=name)] == [name]
    with pytest.raises(ConflictError):
        tenant.make(kinds.KEY_PAIR, name=name)
    cloud.delete(kinds.KEY_PAIR, name)
    assert cloud.objects(kinds.KEY_PAIR, name=name) == []


def test_a_server_group_is_known_by_its_name_alone(cloud, tenant):
    group = tenant.make(kinds.SERVER_GROUP, "token", name=(name := uuid4().hex), policy="anti-affinity")
    assert cloud.find(kinds.SERVER_GROUP, "token") is None
    assert [group["id"] for group in cloud.objects(kinds.SERVER_GROUP, name=name)] == [group]
