"""The queries of an operation do not grow with its stack. docs/performance.md has the times."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchweb.database import bulk
from orchweb.engine.apply import execute
from orchweb.stacks import operations
from orchweb.stacks.models import Event
from orchweb.stacks.storage import rows
from orchweb.stacks.workers import queue, tasks
from tests.api.support import Api
from tests.growth import counted_calls
from tests.support import blueprint, hot, resource

MEMBER = hot(
    {"a": resource("Value", value=1), "b": resource("Value", value={"get_attr": ["a", "value"]})},
    {"out": {"get_attr": ["b", "value"]}},
)


def group_of(count):
    group = resource("ResourceGroup", count=count, resource_def={"type": "member.yaml"})
    return blueprint(hot({"group": group}, {"out": {"get_attr": ["group", "out"]}}), {"member.yaml": MEMBER})


@contextmanager
def counting(counts, name):
    with CaptureQueriesContext(connection) as queries:
        yield
    counts[name] = sum(not one["sql"].startswith(("BEGIN", "COMMIT", "SET ")) for one in queries)


@pytest.fixture
def by_hand(monkeypatch):
    """Tasks run in the test's own thread, and commit when they must and not by the clock."""
    monkeypatch.setattr(execute, "BATCH_SECONDS", 3_600)
    monkeypatch.setattr(queue, "send", lambda *message: None)


def life(member, count):
    counts, api = {}, Api(member)

    def run(name):
        with counting(counts, f"run {name}"):
            tasks.advance(str(stack.pk))
        stack.refresh_from_db()
        assert stack.state == f"{name.upper()}_COMPLETE"

    with counting(counts, "accept create"):
        stack = operations.create(member, f"group-{count}", group_of(count))
    run("create")
    for name, path in (
        ("poll", "?resolve_outputs=false"),
        ("show", ""),
        ("list", "/resources?nested_depth=5"),
    ):
        with counting(counts, name):
            api.get(f"/stacks/{stack.name}/{stack.pk}{path}")
    with counting(counts, "load"):
        assert len(list(rows.load_state(stack.pk).walk())) == 1 + 3 * count
    with counting(counts, "accept update"):
        operations.update(member, stack, group_of(count))
    run("update")
    with counting(counts, "accept delete"):
        operations.delete(member, stack)
    run("delete")
    return counts


def test_two_hundred_resources_take_the_queries_of_seven(member, by_hand):
    small, large = life(member, 2), life(member, 70)
    assert large == small
    assert (large["poll"], large["show"], large["list"], large["load"]) == (2, 3, 4, 4)
    assert large["accept create"] <= 12
    assert large["run create"] <= (24 if connection.vendor == "sqlite" else 26)
    assert max(large.values()) <= 35


def test_what_all_rows_share_is_sent_once_and_their_order_is_kept(member, by_hand):
    stack, names, sent = operations.create(member, "few", group_of(1)), list(map(str, range(3_000))), []

    def note(execute, sql, parameters, *rest):
        sent.extend(parameters)
        return execute(sql, parameters, *rest)

    with connection.execute_wrapper(note):
        bulk.insert(Event, [{"stack_id": stack.pk, "root_id": stack.pk, "name": name} for name in names])
    if connection.vendor == "sqlite":  # Only its driver is slow at parameters.
        assert len(sent) < 4 * len(names)
    assert list(stack.events.values_list("name", flat=True)) == ["few", *names]


def test_what_a_resource_holds_is_worked_out_once_for_all_its_intents(member, by_hand):
    rules = [{"protocol": "tcp", "port_range_min": port, "port_range_max": port} for port in range(1, 21)]
    stack = operations.create(
        member, "rules", blueprint(hot({"g": resource("OS::Neutron::SecurityGroup", rules=rules)}))
    )
    with counted_calls() as calls:
        tasks.advance(str(stack.pk))
    assert 0 < calls["_held_by"] <= 3
