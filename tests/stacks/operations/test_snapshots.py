import pytest

from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.infrastructure import attachment, held, server, volume
from tests.resources.support import attr, group, ref
from tests.support import hot, resource

FILES = {"db.yaml": hot({"box": server(), "disk": volume(size=2), "mount": attachment()})}
MAIN = hot({"db": resource("db.yaml"), "word": resource("RandomString")}, {"word": attr("word", "value")})


def snapshot_of(stacks, stack):
    taken = operations.snapshot(stacks.member, stack)
    assert stacks.wait(stack).state == "SNAPSHOT_COMPLETE"
    return type(taken).objects.get(pk=taken.pk)


def restore(stacks, taken):
    taken.stack.refresh_from_db()
    operations.restore(stacks.member, taken)
    return stacks.wait(taken.stack)


@pytest.mark.slow
@pytest.mark.parametrize("meanwhile", [MAIN, hot()], ids=["kept", "dropped"])
def test_a_restore_brings_the_data_back(stacks, cloud, meanwhile):
    stack = stacks.create(MAIN, FILES)
    taken, word = snapshot_of(stacks, stack), stacks.outputs(stack)
    [backup], [image] = held(cloud)[kinds.VOLUME_BACKUP], held(cloud)[kinds.IMAGE]
    assert taken.export["resources"]["db"]["resources"]["disk"]["resource_data"]["backup_id"] == backup
    stacks.update(stack, meanwhile, FILES)
    stack = restore(stacks, taken)
    [disk], [box] = cloud.objects(kinds.VOLUME), cloud.objects(kinds.SERVER)
    assert (stack.state, stacks.outputs(stack)) == ("RESTORE_COMPLETE", word)
    assert (disk["backup_id"], box["image"]["id"]) == (backup, image)
    assert [one["server_id"] for one in disk["attachments"]] == [box["id"]]

    ids = stacks.ids(stack)
    assert stacks.ids(stacks.update(stack, MAIN, FILES)) == ids
    assert cloud.get(kinds.SERVER, box["id"])["image"]["id"] == image
    assert stacks.report(stacks.do("check", stack)).diagnostics == []


def test_the_plan_of_a_restore_names_the_data_that_it_overwrites(stacks, cloud):
    taken = snapshot_of(stacks, stacks.create(MAIN, FILES))
    plan = operations.plan_restore(stacks.member, taken)
    assert {str(change.address): change.verb for change, _ in plan.losses} == {
        "db.box": "erase",
        "db.disk": "replace",
    }


def test_a_restore_is_refused_when_a_backup_is_gone(stacks, cloud):
    taken = snapshot_of(stacks, stacks.create(MAIN, FILES))
    cloud.delete(kinds.VOLUME_BACKUP, held(cloud)[kinds.VOLUME_BACKUP][0])
    with pytest.raises(operations.InvalidError, match=r"no data for db\.disk"):
        restore(stacks, taken)


@pytest.mark.parametrize("made_by_nova", [True, False])
def test_a_restore_is_refused_for_a_server_whose_disk_was_not_saved(stacks, cloud, made_by_nova):
    foreign = cloud.create(kinds.VOLUME, {"size": 1, "imageRef": "debian"}, "")["id"]
    source = {"image": "debian", "volume_size": 1} if made_by_nova else {"volume_id": foreign}
    box = server(image=None, block_device_mapping_v2=[source | {"boot_index": 0}])
    stack = stacks.create(hot({"box": box}))
    taken = snapshot_of(stacks, stack)
    assert [one.code for one in stacks.report(stack).diagnostics] == ["not-saved"]
    with pytest.raises(operations.InvalidError, match="no data for box"):
        restore(stacks, taken)


def test_a_restore_has_the_members_that_the_snapshot_had(stacks, cloud):
    stack = stacks.create(hot({"disks": group(2, volume())}))
    taken = snapshot_of(stacks, stack)
    stacks.update(stack, hot({"disks": group(2, volume(), removal_policies=[{"resource_list": ["0"]}])}))
    assert sorted(stacks.ids(restore(stacks, taken))) == ["disks", "disks.0", "disks.1"]


def test_a_server_that_boots_from_the_stacks_volume_is_restored_by_that_volume(stacks, cloud):
    box = server(image=None, block_device_mapping_v2=[{"volume_id": ref("disk"), "boot_index": 0}])
    taken = snapshot_of(stacks, stacks.create(hot({"disk": volume(image="debian"), "box": box})))
    assert restore(stacks, taken).state == "RESTORE_COMPLETE"
    [disk], [box] = cloud.objects(kinds.VOLUME), cloud.objects(kinds.SERVER)
    assert (disk["backup_id"], disk["attachments"][0]["server_id"]) == (taken.copies[0][1], box["id"])


def test_each_snapshot_has_its_own_copies_which_go_with_it_or_with_the_stack(stacks, cloud):
    stack = stacks.create(MAIN, FILES)
    first, second = snapshot_of(stacks, stack), snapshot_of(stacks, stack)
    operations.delete_snapshot(stacks.member, first)
    assert {(kind, held(cloud)[kind][0]) for kind in (kinds.IMAGE, kinds.VOLUME_BACKUP)} == set(second.copies)
    assert set(operations.plan_delete(stacks.member, stack).copies) == set(second.copies)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})
