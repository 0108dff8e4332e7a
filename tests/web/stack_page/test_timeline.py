from datetime import timedelta

import pytest

from orchweb.resources.base import Wait
from orchweb.resources.heat.none import Nothing
from orchweb.stacks.graph import graph_of
from orchweb.stacks.operations import Options
from orchweb.web.stack_page.timeline import MAX_IN_A_BOX, Timeline
from orchweb.web.stack_page.waits import Waits
from tests.support import eventually, hot, resource
from tests.web.support import text_of, url_of

CHILD = hot(
    {"quick": resource("None"), "slow": resource("None"), "last": resource("None", ["quick", "slow"])}
)
MAIN = hot({"base": resource("None"), "aside": resource("None"), "child": resource("child.yaml", "base")})
SECONDS = {
    "base": (0, 5),
    "aside": (0, 5),
    "child": (5, 60),
    "child.quick": (5, 6),
    "child.slow": (5, 50),
    "child.last": (50, 60),
}


def timed(operation, seconds):
    """Give its events the times of a slow cloud."""
    for address, ends in seconds.items():
        for status, second in zip(("IN_PROGRESS", "COMPLETE"), ends, strict=True):
            events = operation.events.filter(address=address, status=status)
            events.update(time=operation.created_at + timedelta(seconds=second))


def critical_path(operation):
    return [span.address for span in Timeline(operation, graph_of(operation.stack), {}).critical_path]


@pytest.fixture
def stack(stacks):
    stack = stacks.create(MAIN, {"child.yaml": CHILD})
    timed(stack.operation, SECONDS)
    return stack


def test_the_critical_path_follows_edges_into_nested_stacks(stack, client):
    assert critical_path(stack.operation) == ["base", "child.slow", "child.last"]
    text = text_of(client.get(url_of(stack), {"view": "timeline"}))
    assert "3 steps that set the length, above all child.slow (45 s), child.last (10 s)" in text


def test_what_merely_ended_first_is_not_on_the_path(stacks):
    stack = stacks.create(hot({"early": resource("None"), "slow": resource("None")}))
    timed(stack.operation, {"early": (0, 1), "slow": (1, 60)})
    assert critical_path(stack.operation) == ["slow"]


def test_spans_nest_and_are_placed_by_their_times(stack):
    rows = {row.span.name: row for row in Timeline(stack.operation, graph_of(stack), {}).rows}
    slow = next(row for row in rows["child"].inside if row.span.name == "slow")
    assert (slow.left, slow.width) == (8.33, 75)


def test_a_delete_has_a_path_though_its_edges_are_gone_and_the_create_keeps_its_own(stacks, stack, client):
    create = stack.operation
    stacks.do("delete", stack)
    timed(
        stack.operation,
        {address: (60 - end, 60 - start) for address, (start, end) in SECONDS.items()} | {"aside": (0, 1)},
    )
    assert critical_path(stack.operation) == ["child.last", "child.slow", "base"]
    assert "child.slow (45 s)" in text_of(
        client.get(url_of(stack), {"view": "timeline", "operation": create.pk})
    )


def test_a_large_box_shows_its_slowest_and_counts_the_rest(stacks):
    stack = stacks.create(hot({f"r{number}": resource("None") for number in range(50)}))
    timed(stack.operation, {"r33": (0, 600)})
    *rows, rest = Timeline(stack.operation, graph_of(stack), {}).rows
    assert "r33" in [row.span.name for row in rows]
    assert rest.rest == 50 - MAX_IN_A_BOX
    assert len(Timeline(stack.operation, graph_of(stack), {rest.span.id: True}).rows) == 50


def test_a_wait_knows_its_start_its_nearest_timeout_and_what_it_holds_up(stacks, panel, no_grace):
    child = hot(
        {
            "handle": resource("WaitConditionHandle"),
            "ready": resource("WaitCondition", handle={"get_resource": "handle"}, timeout=600),
        }
    )
    main = hot(
        {
            "child": resource("child.yaml"),
            "run": resource("SoftwareDeployment", server="elsewhere"),
            "after": resource("None", "child"),
        }
    )
    stack = stacks.start(main, {"child.yaml": child}, options=Options(timeout_mins=30))
    ready = stacks.until(stack, "child.ready", waiting_for__startswith="signals")
    stacks.until(stack, "run", waiting_for__startswith="a signal")
    stack.refresh_from_db()
    graph = graph_of(stack)
    waits = {wait.node.address: wait for wait in Waits(stack, graph, graph.root).shown}
    assert {address: (wait.limit.time, wait.holds_up) for address, wait in waits.items()} == {
        "child.ready": (ready.started_at + timedelta(seconds=600), 1),
        "run": (stack.operation.deadline, 0),
    }
    assert waits["child.ready"].since == ready.started_at
    text = panel(stack, "after")
    assert (
        "Why it has not started child.ready WaitsFor signals to the handle handle (0 of 1 received)" in text
    )
    assert "elsewhere" not in text
    stacks.do("cancel", stack, rollback=False)
    assert "still running" not in panel(stack)


def test_after_a_failure_the_grace_limits_any_wait_that_will_not_end_by_itself(stacks, settings, monkeypatch):
    settings.GRACE_SECONDS = 600
    monkeypatch.setattr(Nothing, "create", lambda _, wait, context: Wait("an approval", 60, signal=wait))
    waits = {"approved": resource("None"), "timed": resource("Delay", min_wait=600)}
    stack = stacks.start(hot(waits | {"bad": resource("TestResource", fail=True)}))
    eventually(lambda: stack.all_resources.exclude(waiting_for="").count() == 2)
    eventually(stack.operations.exclude(failed_at=None).exists)
    stack.refresh_from_db()
    graph = graph_of(stack)
    assert {wait.node.address: wait.limit.set_by for wait in Waits(stack, graph, graph.root).shown} == {
        "approved": "the grace that follows a failure",
        "timed": "the timeout of the operation",
    }
    stacks.do("delete", stack)
