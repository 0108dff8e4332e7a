"""Promise 3: whatever comes at once, late or twice corrupts nothing."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection, transaction
from django.utils import timezone

from orchweb.database import snapshot
from orchweb.engine.apply.store import LeaseLostError
from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Run, Stack
from orchweb.stacks.storage.store import LeasedStore
from orchweb.stacks.workers import queue, sweeper, tasks
from tests.cloud import kinds
from tests.resources.infrastructure import held, volume
from tests.resources.support import ref
from tests.support import blueprint, eventually, hot, resource


def at_once(*calls):
    """Return how many were not refused."""
    start = Barrier(len(calls))

    def call(work):
        with closing(connection), suppress(operations.RefusedError):
            start.wait()
            work()
            return 1
        return 0

    with ThreadPoolExecutor(len(calls)) as threads:
        return sum(threads.map(call, calls))


def zoned(zone):
    return hot({"disk": volume(availability_zone=zone), "handle": resource("WaitConditionHandle")})


def assert_one_operation_at_a_time(stack):
    spans = list(stack.operations.values_list("status", "created_at", "ended_at"))
    assert all(status != "IN_PROGRESS" and ended for status, _, ended in spans)
    assert not stack.signals.exists() or stack.deleted_at


def test_of_two_creates_with_one_name_one_is_taken(stacks, member):
    assert at_once(*[lambda: operations.create(member, "twin", blueprint(zoned("a")))] * 4) == 1
    stacks.wait(Stack.objects.get(project=member.project))
    assert len(local_cloud(member.project_id).objects(kinds.VOLUME)) == 1


@pytest.mark.parametrize("deleting", [False, True])
def test_updates_signals_and_deletes_at_once_end_as_the_last_asked(stacks, member, deleting):
    stack = stacks.create(zoned("first"))
    handle, cloud = stacks.resource(stack, "handle"), local_cloud(member.project_id)

    def own():
        return Stack.objects.get(pk=stack.pk)

    updates = [lambda zone=zone: operations.update(member, own(), blueprint(zoned(zone))) for zone in "abcd"]
    signals = [lambda: operations.signal(handle, {"status": "SUCCESS"})] * 2
    assert at_once(*updates, *signals, *[lambda: operations.delete(member, own())] * 2 * deleting) > 0
    assert_one_operation_at_a_time(stacks.wait(stack))
    if deleting:
        assert (stack.state, held(cloud)) == ("DELETE_COMPLETE", {})
    else:
        [disk] = cloud.objects(kinds.VOLUME)
        assert (stack.state, disk["id"]) == ("UPDATE_COMPLETE", stacks.ids(stack)["disk"])
        assert stack.revision.text_of("main.yaml") == zoned(disk["availability_zone"])


def test_each_of_many_signals_at_once_counts_once(stacks):
    wait = resource("WaitCondition", handle=ref("handle"), count=8, timeout=600)
    stack = stacks.start(hot({"handle": resource("WaitConditionHandle"), "wait": wait}))
    stacks.until(stack, "wait", status="IN_PROGRESS")
    handle = stacks.resource(stack, "handle")
    at_once(*[lambda one=one: operations.signal(handle, {"id": str(one), "data": one}) for one in range(8)])
    assert stacks.wait(stack).state == "CREATE_COMPLETE"
    assert stack.all_events.filter(name="handle", action="SIGNAL").count() == 8


def test_messages_may_be_lost_repeated_and_reordered(stacks, member, monkeypatch):
    publish, held_back, chance = queue._publish, [], random.Random(0)
    with monkeypatch.context() as patch:
        patch.setattr(queue, "_publish", lambda *message: held_back.append(message))
        several = [stacks.start(zoned("a")) for _ in range(3)]
        operations.update(member, several[1], blueprint(zoned("b")))
        operations.delete(member, several[2])
    for message in chance.sample(held_back[1:] * 3, 3 * len(held_back[1:])):
        publish(*message)
    assert [stacks.wait(one).state for one in several] == [
        "CREATE_COMPLETE",
        "UPDATE_COMPLETE",
        "DELETE_COMPLETE",
    ]
    assert sorted(
        one["availability_zone"] for one in local_cloud(member.project_id).objects(kinds.VOLUME)
    ) == ["a", "b"]


def test_a_worker_whose_lease_has_passed_on_can_change_nothing_in_the_cloud(stacks, member):
    with transaction.atomic():
        stack = stacks.start(zoned("a"))
        sleeper = LeasedStore.claim(stack.pk)
    cloud = sleeper.intents.watching(local_cloud(member.project_id), sleeper.run.lease)
    Run.objects.filter(pk=stack.pk).update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    disk = stacks.resource(stacks.wait(stack), "disk")
    with pytest.raises(LeaseLostError):
        cloud.create(kinds.VOLUME, {"size": 1}, str(disk.pk))
    with pytest.raises(LeaseLostError):
        cloud.delete(kinds.VOLUME, disk.physical_id)
    assert [one["id"] for one in cloud.objects(kinds.VOLUME)] == [disk.physical_id]


def test_an_operation_that_kills_every_worker_ends_and_says_so(stacks):
    with transaction.atomic():
        stack = stacks.start(zoned("a"))
        for _ in range(tasks.MAX_INTERRUPTIONS):
            LeasedStore.claim(stack.pk)
            sweeper.revoke(Run.objects.filter(pk=stack.pk))
    assert stacks.wait(stack).state == "CREATE_FAILED"
    assert "lost its worker 25 times" in stack.reason
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"


def test_a_worker_lost_just_after_its_last_commit_leaves_no_lease_or_signal_behind(stacks):
    stack = stacks.create(zoned("a"))
    stack.signals.create(resource_id=stacks.resource(stack, "handle").pk, payload={})
    Run.objects.filter(pk=stack.pk).update(lease=stack.pk, lease_expires_at=timezone.now())
    assert stacks.wait(stack).all_events.filter(action="SIGNAL").count() == 1


def test_a_snapshot_sees_one_moment_and_holds_up_no_writer(stacks, member):
    stack = stacks.create(zoned("a"))
    with snapshot():
        assert stack.all_resources.count() == 2
        at_once(lambda: stacks.do("delete", Stack.objects.get(pk=stack.pk)))
        assert stack.all_resources.count() == 2
    eventually(lambda: not stack.all_resources.exists())
