"""Check, suspend, snapshots, abandon and adopt, and what is kept on deletion."""

import json

import pytest

from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from tests.cloud import kinds
from tests.support import blueprint, hot, resource

BOX = resource("OS::Nova::Server", image="debian", flavor="m1.tiny")
INNER = hot(
    {"box": BOX, "key": resource("RandomString", depends_on="box")},
    {"key": {"get_attr": ["key", "value"]}, "id": {"get_resource": "box"}},
)
MAIN = hot({"inner": resource("inner.yaml")}, {name: {"get_attr": ["inner", name]} for name in ("key", "id")})
NESTED = blueprint(MAIN, {"inner.yaml": INNER})


@pytest.fixture
def cloud(member):
    return local_cloud(member.project_id)


def servers(cloud):
    return [server["id"] for server in cloud.objects(kinds.SERVER)]


def test_check_finds_a_vanished_server_at_any_depth_and_an_update_replaces_it(stacks, cloud):
    stack = stacks.create(NESTED)
    assert stacks.do("check", stack).state == "CHECK_COMPLETE"
    cloud.delete(kinds.SERVER, stacks.outputs(stack)["id"])

    assert stacks.do("check", stack).state == "CHECK_FAILED"
    [cause] = stacks.report(stack).diagnostics
    assert (cause.resource, cause.file, cause.line, [frame.file for frame in cause.trace]) == (
        "inner.box",
        "inner.yaml",
        3,
        ["main.yaml"],
    )
    assert stacks.states(stack)["inner.key"] == "CHECK_COMPLETE"
    assert [stacks.outputs(stacks.update(stack, NESTED))["id"]] == servers(cloud)


def test_check_does_not_pass_a_resource_that_had_failed(stacks):
    stack = stacks.do("check", stacks.create(hot({"bad": resource("TestResource", fail=True)})))
    assert (stack.state, stacks.states(stack)) == ("CHECK_FAILED", {"bad": "CREATE_FAILED"})


def test_suspend_and_resume_go_in_opposite_orders(stacks):
    def order(stack):
        return [
            event.address for event in stack.operation.events.filter(status="COMPLETE") if event.resource_id
        ]

    stack = stacks.do("suspend", stacks.create(NESTED))
    assert (stack.state, order(stack)) == ("SUSPEND_COMPLETE", ["inner.key", "inner.box", "inner"])
    with pytest.raises(operations.UnsupportedError, match="suspended"):
        operations.update(stacks.member, stack, NESTED)
    stacks.do("resume", stack)
    assert (stack.state, order(stack)) == ("RESUME_COMPLETE", ["inner.box", "inner.key", "inner"])


def test_nothing_but_update_delete_and_cancel_can_interrupt_an_operation(stacks):
    stack = stacks.start(hot({"slow": resource("TestResource", action_wait_secs={"create": -1})}))
    for operation in (operations.check, operations.suspend, operations.snapshot, operations.abandon):
        with pytest.raises(operations.BusyError):
            operation(stacks.member, stack)


def test_a_resource_marked_unhealthy_is_replaced_by_the_next_update(stacks):
    stack = stacks.create(NESTED)
    before = stacks.outputs(stack)
    operations.mark_health(
        stacks.member, stacks.resource(stack, "inner.key"), unhealthy=True, reason="leaked"
    )
    assert (stacks.resource(stack, "inner.key").state, stacks.resource(stack, "inner.key").reason) == (
        "CHECK_FAILED",
        "leaked",
    )

    after = stacks.outputs(stacks.update(stack, NESTED))
    assert (after["id"] == before["id"], after["key"] == before["key"]) == (True, False)


def test_an_abandoned_stack_is_adopted_with_nothing_created(stacks, cloud):
    stack = stacks.create(NESTED)
    before = stacks.outputs(stack)
    exported = json.loads(json.dumps(operations.abandon(stacks.member, stack)))
    assert (stacks.wait(stack).state, servers(cloud)) == ("DELETE_COMPLETE", [before["id"]])

    adopted = stacks.wait(operations.create(stacks.member, "again", NESTED, adopt=exported))
    assert (adopted.state, stacks.outputs(adopted), servers(cloud)) == (
        "ADOPT_COMPLETE",
        before,
        [before["id"]],
    )
    assert stacks.outputs(stacks.update(adopted, NESTED)) == before
    stacks.do("delete", adopted)
    assert servers(cloud) == []


def test_adoption_fails_for_a_resource_that_the_export_lacks(stacks, cloud):
    stack = stacks.wait(
        operations.create(stacks.member, "partial", blueprint(hot({"box": BOX})), adopt={"resources": {}})
    )
    assert (stack.state, servers(cloud)) == ("ADOPT_FAILED", [])
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_a_snapshot_restores_the_templates_of_its_time(stacks):
    def template(word):
        return hot({"word": resource("Value", value=word)}, {"word": {"get_attr": ["word", "value"]}})

    stack = stacks.create(template("then"))
    taken = operations.snapshot(stacks.member, stack, "before")
    assert stacks.wait(stack).state == "SNAPSHOT_COMPLETE"
    stacks.update(stack, template("now"))
    operations.restore(stacks.member, stack.snapshots.get(pk=taken.pk))
    assert (stacks.wait(stack).state, stacks.outputs(stack)) == ("RESTORE_COMPLETE", {"word": "then"})


def test_retained_and_external_resources_outlive_their_stack(stacks, cloud):
    first = stacks.create(hot({"box": BOX | {"deletion_policy": "retain"}}))
    box = stacks.ids(first)["box"]
    stacks.do("delete", first)
    second = stacks.create(
        hot(
            {"box": {"type": BOX["type"], "external_id": box}}, {"at": {"get_attr": ["box", "first_address"]}}
        )
    )
    assert stacks.outputs(second)["at"].startswith("10.0.0.")
    assert (stacks.do("delete", second).state, servers(cloud)) == ("DELETE_COMPLETE", [box])


def test_a_nested_stack_can_be_deleted_alone_and_comes_back_with_an_update(stacks, cloud):
    stack = stacks.create(NESTED)
    inner = stacks.do("delete", stack.children.get())
    stack.refresh_from_db()
    assert (inner.state, stack.state, servers(cloud)) == ("DELETE_COMPLETE", "CREATE_COMPLETE", [])
    assert [stacks.outputs(stacks.update(stack, NESTED))["id"]] == servers(cloud)


@pytest.mark.parametrize(
    ("disable_rollback", "state"), [(True, "ADOPT_FAILED"), (False, "ROLLBACK_COMPLETE")]
)
def test_a_failed_adoption_deletes_nothing_and_is_not_retried(stacks, cloud, disable_rollback, state):
    first = stacks.create(hot({"box": BOX}))
    box, exported = stacks.ids(first)["box"], operations.abandon(stacks.member, first)
    larger = blueprint(hot({"box": BOX, "unexported": BOX | {"depends_on": "box"}}))
    options = operations.Options(disable_rollback=disable_rollback)
    stack = stacks.wait(operations.create(stacks.member, "larger", larger, options, adopt=exported))

    assert (stack.state, servers(cloud)) == (state, [box])
    with pytest.raises(operations.UnsupportedError, match="adopt again"):
        operations.retry(stacks.member, stack)


def test_a_resource_that_was_never_tried_cannot_be_marked_into_existence(stacks):
    word = resource("TestResource", value="soon")
    wait = resource("WaitCondition", handle="0" * 32, timeout={"get_attr": ["word", "output"]})
    stack = stacks.create(hot({"word": word, "wait": wait}))
    operations.mark_health(stacks.member, stacks.resource(stack, "wait"), unhealthy=True)

    assert stacks.states(stack)["wait"] == "CREATE_FAILED"
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_an_operation_that_gives_up_its_worker_names_an_earlier_failure_once(stacks):
    slow = resource("Delay", min_wait=3, actions=["SUSPEND"])
    stack = stacks.create(hot({"slow": slow, "bad": resource("TestResource")}))
    operations.mark_health(stacks.member, stacks.resource(stack, "bad"), unhealthy=True)

    assert stacks.do("suspend", stack).state == "SUSPEND_FAILED"
    assert stack.operation.causes.count() == 1
