"""Whatever has failed, there is a way on."""

import pytest

from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.infrastructure import cause, held, server, volume
from tests.resources.support import ROLLBACK, failing_after, ref
from tests.support import hot, resource


def script(text, **properties):
    config = resource("SoftwareConfig", group="script", config=f"#!/bin/sh\n{text}\n")
    run = resource("SoftwareDeployment", server=ref("box"), config=ref("config"), **properties)
    return {
        "job.yaml": hot({"box": server(user_data_format="SOFTWARE_CONFIG"), "config": config, "run": run})
    }


MAIN = hot({"job": resource("job.yaml"), "disk": volume()})


@pytest.fixture
def undeletable(stacks, cloud):
    stack = stacks.do("delete", stacks.create(MAIN, script("exit 4", actions=["DELETE"])))
    assert stack.state == "DELETE_FAILED"
    return stack


def test_a_failing_delete_script_can_be_mended(stacks, cloud, undeletable):
    box = stacks.ids(undeletable)["job.box"]
    stacks.update(undeletable, MAIN, script("exit 0", actions=["DELETE"]))
    assert (undeletable.state, stacks.ids(undeletable)["job.box"]) == ("UPDATE_COMPLETE", box)
    assert (stacks.do("delete", undeletable).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_a_script_that_fails_on_create_and_on_delete_can_be_mended(stacks, cloud):
    stack = stacks.do("delete", stacks.create(MAIN, script("exit 4", actions=["CREATE", "DELETE"])))
    assert (
        stacks.update(stack, MAIN, script("exit 0", actions=["CREATE", "DELETE"])).state == "UPDATE_COMPLETE"
    )


def test_a_retry_repeats_the_delete_and_can_give_up_on_a_resource(stacks, cloud, undeletable):
    assert stacks.do("retry", undeletable).state == "DELETE_FAILED"
    with pytest.raises(operations.UnsupportedError, match=r"Did you mean job\.run"):
        stacks.do("retry", undeletable, give_up=["job.rum"])
    assert (stacks.do("retry", undeletable, give_up=["job.run"]).state, held(cloud)) == (
        "DELETE_COMPLETE",
        {},
    )


@pytest.mark.parametrize("failed", ["update", "delete"])
def test_what_is_given_up_is_listed_and_stays_on_the_cloud(stacks, cloud, failed):
    stack = stacks.create(hot({"disk": volume()}))
    disk = stacks.ids(stack)["disk"]
    cloud.create(kinds.VOLUME_SNAPSHOT, {"volume_id": disk}, "")
    assert (
        stacks.update(stack, hot()) if failed == "update" else stacks.do("delete", stack)
    ).status == "FAILED"
    assert stacks.do("retry", stack, give_up=["disk"]).status == "COMPLETE"
    [note] = stacks.report(stack).diagnostics
    assert (note.code, note.arguments["id"]) == ("left-behind", disk)
    assert held(cloud)[kinds.VOLUME] == [disk]


def test_a_failed_updates_reason_is_its_own_and_not_that_of_the_update_before(stacks):
    stack = stacks.create(hot({"old": resource("TestResource", fail=True)}))
    stacks.update(
        stack, hot({"new": resource("TestResource", fail=True), "old": resource("TestResource", "new")})
    )
    assert "resources.new" in stack.reason


def test_checks_keep_the_cause_and_its_stderr(stacks, cloud):
    stack = stacks.create(MAIN, script("echo the kettle is empty >&2; exit 3"))
    before = cause(stacks, stack)
    for _ in range(2):
        assert stacks.do("check", stack).state == "CHECK_FAILED"
        assert cause(stacks, stack) == before
        assert stacks.resource(stack, "job.run").role == "cause"
    assert "kettle" in before.deploy_stderr
    assert "job.resources.run" in stack.reason


def test_a_check_after_a_rollback_keeps_the_cause_and_the_retry(stacks, cloud):
    stack = stacks.update(stacks.create(hot()), hot(failing_after({})), options=ROLLBACK)
    assert stacks.do("check", stack).state == "CHECK_COMPLETE"
    assert cause(stacks, stack).resource == "bad"
    assert stacks.do("retry", stack).state == "ROLLBACK_COMPLETE"


def test_what_a_check_found_goes_with_the_next_check(stacks, cloud):
    stack = stacks.create(hot({"box": server()}))
    box = stacks.ids(stack)["box"]
    cloud.update(kinds.SERVER, box, {"status": "ERROR"})
    assert cause(stacks, stacks.do("check", stack)).resource == "box"
    cloud.update(kinds.SERVER, box, {"status": "ACTIVE"})
    assert stacks.report(stacks.do("check", stack)).diagnostics == []
    assert not stack.can_retry
