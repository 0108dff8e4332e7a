import pytest

from orchweb.stacks.operations import InvalidError
from tests.cloud import kinds
from tests.resources.infrastructure import attachment, held, server, volume
from tests.resources.support import attr
from tests.support import hot


def test_attributes_are_text_where_heats_are(stacks, cloud):
    names = ("size", "encrypted", "metadata", "metadata_values", "display_name", "display_description")
    disk = volume(name="data", metadata={"tier": 1})
    outputs = stacks.outputs(stacks.create(hot({"disk": disk}, {name: attr("disk", name) for name in names})))
    assert list(outputs.values()) == ["1", "False", '{"tier": "1"}', {"tier": "1"}, "data", None]


def test_a_volume_grows_in_place_and_never_shrinks(stacks, cloud):
    stack = stacks.create(hot({"disk": volume()}))
    ids = stacks.ids(stack)
    stacks.update(stack, hot({"disk": volume(size=3, read_only=True)}))
    grown = cloud.get(kinds.VOLUME, ids["disk"])
    assert (grown["size"], grown["metadata"]) == (3, {"readonly": "True"})
    with pytest.raises(InvalidError, match="cannot shrink"):
        stacks.update(stack, hot({"disk": volume(size=2)}))


def test_a_volume_follows_its_server_through_a_replacement(stacks, cloud):
    def template(data):
        return hot(
            {"box": server(user_data=data), "disk": volume(), "mount": attachment(mountpoint="/dev/vdc")}
        )

    stack = stacks.update(stacks.create(template("one")), template("two"))
    [[link]] = (disk["attachments"] for disk in cloud.objects(kinds.VOLUME))
    assert (link["server_id"], link["device"]) == (stacks.ids(stack)["box"], "/dev/vdc")


def test_the_policy_snapshot_leaves_a_backup_that_a_new_volume_can_start_from(stacks, cloud):
    stacks.do("delete", stacks.create(hot({"disk": volume(size=4) | {"deletion_policy": "Snapshot"}})))
    [(kind, [backup])] = held(cloud).items()
    assert kind is kinds.VOLUME_BACKUP
    restored = {"disk": {"type": "OS::Cinder::Volume", "properties": {"backup_id": backup}}}
    assert stacks.outputs(stacks.create(hot(restored, {"size": attr("disk", "size")}))) == {"size": "4"}
