import json
import shlex
from uuid import UUID

import pytest

from orchweb.stacks import operations, reports
from orchweb.stacks.guest_access import signalled_resource
from tests.resources.support import attr, last_signal, ref
from tests.support import blueprint, eventually, hot, resource


def waiting(count=1, timeout=600, kind="WaitConditionHandle", handle=None, **outputs):
    resources = {
        "handle": resource(kind, **handle or {}),
        "wait": resource("WaitCondition", handle=ref("handle"), timeout=timeout, count=count),
    }
    return hot(resources, {"data": attr("wait", "data"), **outputs})


def send(stacks, stack, *payloads):
    """Signal the handle once the condition is waiting, and see the operation out."""
    stacks.until(stack, "wait", status="IN_PROGRESS")
    for payload in payloads:
        stacks.signal(stack, "handle", payload)
    return stacks.wait(stack)


def data(stacks, stack):
    return json.loads(stacks.outputs(stack)["data"])


def test_it_waits_for_as_many_different_signals_as_it_counts(stacks):
    stack = stacks.start(waiting(2))
    stacks.until(stack, "wait", status="IN_PROGRESS")
    for text in ("first", "again"):
        stacks.signal(stack, "handle", {"id": "a", "data": text})
    stacks.until(stack, "wait", waiting_for="signals to the handle handle (1 of 2 received)")
    assert send(stacks, stack, None).state == "CREATE_COMPLETE"
    assert data(stacks, stack) == {"a": "again", "2": None}


def test_a_late_signal_reaches_the_outputs(stacks):
    stack = send(stacks, stacks.start(waiting()), {"data": 1})
    stacks.signal(stack, "handle", {"data": {"late": True}})
    assert data(stacks, stacks.wait(stack)) == {"1": 1, "2": {"late": True}}


def test_a_failure_gives_its_reason_and_a_retry_waits_anew(stacks):
    stack = send(stacks, stacks.start(waiting()), {"status": "FAILURE", "reason": "disk full"})
    [error] = stacks.report(stack).diagnostics
    assert (error.code, error.resource) == ("wait-failed", "wait")
    assert "WaitConditionFailure: resources.wait: disk full" in stack.reason

    operations.retry(stacks.member, stack)
    assert send(stacks, stack, {"data": "fixed"}).state == "UPDATE_COMPLETE"
    assert data(stacks, stack) == {"1": "fixed"}


def test_a_time_out_names_the_handle_and_what_had_come(stacks):
    stack = stacks.create(waiting(3, timeout=1))
    [error] = stacks.report(stack).diagnostics
    assert error.message == "The handle handle got 0 of 3 signals within the timeout of 1 s."
    assert "WaitConditionTimeout: resources.wait: 0 of 3 received" in stack.reason


def test_a_higher_count_waits_only_for_the_rest(stacks):
    stack = send(stacks, stacks.start(waiting()), None)
    operations.update(stacks.member, stack, blueprint(waiting(2)))
    assert send(stacks, stack, None).state == "UPDATE_COMPLETE"
    assert list(data(stacks, stack)) == ["1", "2"]


@pytest.mark.parametrize(
    ("payload", "complaint"),
    [
        ({"status": "OK"}, "SUCCESS or FAILURE"),
        ({"Status": "SUCCESS"}, "Did you mean status?"),
        ([1], "a map"),
    ],
)
def test_a_malformed_signal_is_logged_and_does_not_count(stacks, payload, complaint):
    stack = stacks.start(waiting())
    stacks.until(stack, "wait", status="IN_PROGRESS")
    stacks.signal(stack, "handle", payload)
    eventually(stack.events.filter(action="SIGNAL").exists)
    assert complaint in last_signal(stack, "handle")
    assert data(stacks, send(stacks, stack, {"data": "good"})) == {"1": "good"}


def test_the_curl_command_names_the_handles_own_url_and_is_secret(stacks):
    outputs = {name: attr("handle", name) for name in ("curl_cli", "endpoint", "token")}
    stack = stacks.create(hot({"handle": resource("WaitConditionHandle")}, outputs))
    url = shlex.split(stacks.outputs(stack)["curl_cli"])[-1]
    assert url == stacks.outputs(stack)["endpoint"]
    assert signalled_resource(url.rpartition("/")[2]) == stacks.resource(stack, "handle").pk
    assert set(reports.report(stack, revealed=False).outputs.values()) == {"******"}


def test_another_transport_gives_the_url_as_json(stacks):
    handle = resource("WaitConditionHandle", signal_transport="CFN_SIGNAL")
    stack = stacks.create(
        hot({"handle": handle}, {name: attr("handle", name) for name in ("signal", "token")})
    )
    outputs = stacks.outputs(stack)
    assert outputs["token"] is None
    assert isinstance(signalled_resource(json.loads(outputs["signal"])["alarm_url"].rpartition("/")[2]), UUID)


def test_an_update_handle_makes_every_update_wait_at_a_new_url(stacks):
    def signal(text):
        return {"Status": "SUCCESS", "Reason": "done", "UniqueId": "node", "Data": text}

    template = waiting(kind="UpdateWaitConditionHandle", url=ref("handle"))
    stack = send(stacks, stacks.start(template), signal("created"))
    first = stacks.outputs(stack)["url"]
    operations.update(stacks.member, stack, blueprint(template))
    assert data(stacks, send(stacks, stack, signal("updated"))) == {"node": "updated"}
    assert "/signal/" in first != stacks.outputs(stack)["url"]
    assert reports.report(stack, revealed=False).outputs["url"] == "******"


def test_something_that_is_no_handle_is_refused_at_the_property(stacks):
    [error] = stacks.report(stacks.create(waiting(kind="None"))).diagnostics
    assert (error.code, error.path) == ("unknown-object", "resources.wait.properties.handle")


def test_a_handle_that_is_deleted_before_its_old_condition_stays_deleted(stacks):
    files = {"inner.yaml": hot({"handle": resource("UpdateWaitConditionHandle")}, {"url": ref("handle")})}
    wait = resource("WaitCondition", handle=attr("inner", "url"), timeout=600)
    plan = blueprint(hot({"inner": resource("inner.yaml"), "wait": wait}), files)
    signal = {"Status": "SUCCESS", "Reason": "", "UniqueId": "1", "Data": ""}
    stack = stacks.start(plan)
    stacks.until(stack, "wait", status="IN_PROGRESS")
    stacks.signal(stack, "inner.handle", signal)
    operations.update(stacks.member, stacks.wait(stack), plan)
    stacks.until(stack, "wait", status="IN_PROGRESS")
    stacks.signal(stack, "inner.handle", signal)
    assert stacks.wait(stack).all_resources.filter(name="handle").count() == 1
