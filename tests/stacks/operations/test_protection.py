import pytest

from orchweb.accounts.models import AuditEntry, Role
from orchweb.stacks import operations
from tests.resources.infrastructure import attachment, held, server, volume, wiring
from tests.resources.support import ROLLBACK, adopt, failing_after, group, last_signal, members, ref
from tests.support import blueprint, hot, resource

FILES = {"db.yaml": hot({"disk": volume(), "note": resource("Value", value=1)})}
MAIN = {"db": resource("db.yaml"), "disks": group(2, volume()), "box": server()}
THREATS = {
    "a replacement": ("db.disk", MAIN, {"db.yaml": hot({"disk": volume(availability_zone="nova")})}),
    "a drop that retains": ("db", {"disks": MAIN["disks"], "box": server()}, FILES),
    "a rename of its parent": ("db.disk", MAIN | {"db": resource("None"), "new": MAIN["db"]}, FILES),
    "a false condition": ("db.disk", MAIN | {"db": MAIN["db"] | {"condition": False}}, FILES),
    "a smaller count": ("disks.1", MAIN | {"disks": group(1, volume())}, FILES),
    "a removal policy": (
        "disks",
        MAIN | {"disks": group(2, volume(), removal_policies=[{"resource_list": [0]}])},
        FILES,
    ),
    "a rebuild": ("box", MAIN | {"box": server(image="other")}, FILES),
}


@pytest.fixture
def stack(stacks, cloud):
    return stacks.create(hot(MAIN), FILES)


@pytest.mark.slow
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("threat", THREATS)
def test_a_protected_resource_is_kept_from(stacks, stack, writes, threat, whole):
    address, main, files = THREATS[threat]
    operations.protect(stacks.member, stack, [] if whole else [address])
    writes.clear()
    with pytest.raises(operations.ProtectedError):
        stacks.update(stack, hot(main), files)
    assert (stack.operations.count(), writes) == (1, [])
    operations.unprotect(stacks.member, stack)
    assert stacks.update(stack, hot(main), files).state == "UPDATE_COMPLETE"


def test_nothing_that_holds_it_can_be_deleted_or_abandoned(stacks, stack):
    operations.protect(stacks.member, stack, ["db.disk"])
    for operation, subject in (
        ("delete", stack),
        ("abandon", stack),
        ("delete", stack.children.get(address="db")),
    ):
        with pytest.raises(operations.ProtectedError, match=r"db\.disk"):
            stacks.do(operation, subject)
    assert stacks.do("delete", stack.children.get(address="disks")).state == "DELETE_COMPLETE"


def test_a_protected_stack_still_grows_changes_in_place_and_rolls_back(stacks, stack, cloud):
    operations.protect(stacks.member, stack)
    before, grown = held(cloud), MAIN | {"disks": group(3, volume(name="data"))}
    stacks.update(stack, hot(failing_after(grown)), FILES, options=ROLLBACK)
    assert (stack.state, held(cloud)) == ("ROLLBACK_COMPLETE", before)
    assert stacks.update(stack, hot(grown), FILES).state == "UPDATE_COMPLETE"


def test_what_is_protected_cannot_be_adopted_by_a_second_stack(stacks, stack):
    operations.protect(stacks.member, stack, ["db.disk"])
    with pytest.raises(operations.ProtectedError, match="still holds it"):
        adopt(stacks, hot(MAIN), operations.exported(stack), files=FILES)


def test_a_rollback_leaves_a_protected_link_that_an_earlier_update_made(stacks, cloud):
    parts = {"box": server(), "disk": volume()}
    linked = hot(failing_after(parts | {"mount": attachment()}))
    stack = stacks.update(stacks.create(hot(parts)), linked)
    operations.protect(stacks.member, stack)
    before = wiring(cloud)
    assert (stacks.update(stack, linked, options=ROLLBACK).state, wiring(cloud)) == (
        "ROLLBACK_COMPLETE",
        before,
    )


def test_a_name_that_only_begins_alike_is_not_protected(stacks, cloud):
    stack = stacks.create(hot({"db": volume(), "db.old": volume()}))
    operations.protect(stacks.member, stack, ["db"])
    assert stacks.update(stack, hot({"db": volume()})).state == "UPDATE_COMPLETE"


def test_a_policy_does_not_scale_a_protected_member_away(stacks, cloud):
    policy = {"adjustment_type": "change_in_capacity", "scaling_adjustment": -1}
    pool = resource("AutoScalingGroup", min_size=0, max_size=2, desired_capacity=2, resource=volume())
    stack = stacks.create(
        hot({"pool": pool, "down": resource("ScalingPolicy", auto_scaling_group_id=ref("pool"), **policy)})
    )
    operations.protect(stacks.member, stack, ["pool"])
    stacks.signal(stack, "down")
    assert len(members(stacks.wait(stack), "pool")) == 2
    assert "is protected" in last_signal(stack, "down")


def test_protection_is_audited_takes_real_addresses_and_needs_a_writer(stacks, stack, join):
    with pytest.raises(operations.UnsupportedError, match=r"Did you mean db\.disk"):
        operations.protect(stacks.member, stack, ["db.disc"])
    operations.protect(stacks.member, stack, ["db.disk", "box"])
    with pytest.raises(operations.ForbiddenError):
        operations.unprotect(join(stack.project, Role.READER), stack)
    with pytest.raises(operations.UnsupportedError, match="no protection of its own"):
        operations.unprotect(stacks.member, stack, ["db"])
    operations.unprotect(stacks.member, stack, ["box"])
    entries = AuditEntry.objects.filter(project=stack.project, deed__endswith="protected").order_by("pk")
    assert [(one.deed, one.subject.partition(": ")[2]) for one in entries] == [
        ("protected", "db.disk, box"),
        ("unprotected", "box"),
    ]
    assert stack.protected == ["db.disk"]


def test_a_protection_that_is_added_while_an_update_is_planned_binds_it(stacks, stack):
    stale = type(stack).objects.get(pk=stack.pk)
    operations.protect(stacks.member, stack)
    with pytest.raises(operations.ProtectedError):
        operations.update(stacks.member, stale, blueprint(hot()))
