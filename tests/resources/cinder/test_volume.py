import pytest
from django.template.loader import render_to_string

from orchweb.cli.formats import changes
from orchweb.cloud.local.services.volumes import Volumes
from orchweb.cloud.protocol import CloudAction, CloudError
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from orchweb.stacks.operations import InvalidError
from orchweb.web.editing.plans import ShownPlan
from tests.cloud import kinds
from tests.resources.infrastructure import attachment, cause, held, server, volume
from tests.resources.support import attr, ref
from tests.support import blueprint, hot, resource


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


def mounted(**properties):
    return hot({"box": server(), "disk": volume(**properties), "mount": attachment(mountpoint="/dev/vdc")})


def devices_and_flag(cloud):
    [disk] = cloud.objects(kinds.VOLUME)
    return [link["device"] for link in disk["attachments"]], disk["metadata"].get("readonly")


def test_an_attached_volume_is_taken_off_only_to_change_read_only(stacks, cloud, writes):
    stack = stacks.update(stacks.create(mounted()), mounted(read_only=True))
    assert (stack.state, devices_and_flag(cloud)) == ("UPDATE_COMPLETE", (["/dev/vdc"], "True"))
    writes.clear()
    stacks.update(stack, mounted(read_only=True, metadata={"a": "b"}))
    assert (writes, devices_and_flag(cloud)) == (["update volume"], (["/dev/vdc"], "True"))


def test_a_plan_says_that_a_volume_is_taken_off(stacks):
    stack = stacks.create(mounted(read_only=False))

    def shown(**properties):
        plan = preview(operations.plan_update(stacks.member, stack, blueprint(mounted(**properties))))
        lines = changes.described(change.to_json() for change in plan.changes if change.properties)
        return "".join(lines), render_to_string("web/changes/plan.html", {"plan": ShownPlan(plan)})

    assert ["detached and attached again" in text for text in shown(read_only=True)] == [True, True]
    assert "detached" not in "".join(shown(size=2))


def test_a_volume_goes_back_to_its_server_if_the_flag_is_refused(stacks, cloud, monkeypatch):
    def refuse(*args):
        raise CloudError("Policy doesn't allow that.")

    stack = stacks.create(mounted())
    monkeypatch.setattr(Volumes, "set_read_only", refuse)
    stacks.update(stack, mounted(read_only=True))
    assert cause(stacks, stack).path == "resources.disk.properties.read_only"
    assert devices_and_flag(cloud) == (["/dev/vdc"], None)


@pytest.mark.parametrize(("boot_index", "state"), [(-1, "UPDATE_COMPLETE"), (0, "UPDATE_FAILED")])
def test_a_block_device_is_left_as_its_server_had_it(stacks, cloud, boot_index, state):
    device = {"volume_id": ref("disk"), "boot_index": boot_index, "delete_on_termination": True}
    box = server(image="debian" if boot_index else None, block_device_mapping_v2=[device])
    stack = stacks.create(hot({"box": box, "disk": volume(image="debian")}))
    before = cloud.objects(kinds.SERVER)
    stacks.update(stack, hot({"box": box, "disk": volume(image="debian", read_only=True)}))
    assert (stack.state, cloud.objects(kinds.SERVER)) == (state, before)


@pytest.mark.parametrize(("policy", "left"), [("Delete", []), ("Retain", ["SUSPENDED"])])
def test_a_suspended_stack_with_attachments_is_deleted(stacks, cloud, policy, left):
    parts = {"box": server() | {"deletion_policy": policy}, "a": volume(), "b": volume()}
    parts |= {f"mount-{disk}": attachment(disk=disk) for disk in "ab"}
    stack = stacks.do("delete", stacks.do("suspend", stacks.create(hot(parts))))
    assert (stack.state, cloud.objects(kinds.VOLUME)) == ("DELETE_COMPLETE", [])
    assert [box["status"] for box in cloud.objects(kinds.SERVER)] == left


def test_a_server_that_is_suspended_again_just_before_a_detach_is_woken_again(stacks, cloud, monkeypatch):
    parts = {"box": server() | {"deletion_policy": "Retain"}, "disk": volume(), "mount": attachment()}
    stack, act, overtaken = stacks.do("suspend", stacks.create(hot(parts))), type(cloud).act, []

    def overtaking(self, kind, object_id, action, *fields):
        if action is CloudAction.DETACH_VOLUME and not overtaken:
            overtaken.append(act(self, kind, object_id, CloudAction.SUSPEND))
        return act(self, kind, object_id, action, *fields)

    monkeypatch.setattr(type(cloud), "act", overtaking)
    assert (stacks.do("delete", stack).state, len(overtaken)) == ("DELETE_COMPLETE", 1)
    assert [box["status"] for box in cloud.objects(kinds.SERVER)] == ["SUSPENDED"]


def test_a_server_that_someone_else_suspended_is_not_woken(stacks, cloud):
    box = stacks.ids(stacks.create(hot({"box": server()})))["box"]
    mount = resource("OS::Cinder::VolumeAttachment", instance_uuid=box, volume_id=ref("disk"))
    stack = stacks.create(hot({"disk": volume(), "mount": mount}))
    cloud.act(kinds.SERVER, box, CloudAction.SUSPEND)
    assert "SUSPENDED" in cause(stacks, stacks.do("delete", stack)).message
