"""The database is the truth: messages may be lost or repeated, and workers may die or wake late."""

from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from orchweb.cloud.local import LocalCloud
from orchweb.engine.apply.store import Changes, LeaseLostError
from orchweb.engine.state import Status
from orchweb.resources.heat.value import Value
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Resource, Run
from orchweb.stacks.storage.store import LeasedStore
from orchweb.stacks.workers import queue, tasks
from tests.cloud import kinds
from tests.support import eventually, hot, resource

BOX = resource("OS::Nova::Server", image="debian", flavor="m1.tiny")


def test_a_lost_message_only_delays_the_work(stacks, monkeypatch):
    monkeypatch.setattr("orchweb.stacks.storage.transitions.advance_soon", lambda root_id: None)
    assert stacks.create(hot({"box": BOX})).state == "CREATE_COMPLETE"


def test_repeated_messages_do_nothing_twice(stacks):
    stack = stacks.start(hot({"box": BOX, "slow": resource("TestResource", wait_secs=0.2)}))
    for _ in range(20):
        queue.advance_soon(stack.pk)
    stacks.wait(stack)
    tasks.advance(str(stack.pk))
    assert stack.all_events.count() == 6
    assert len(local_cloud(stack.project_id).objects(kinds.SERVER)) == 1


def test_a_worker_whose_lease_has_passed_on_cannot_write(stacks):
    with transaction.atomic():
        stack = stacks.start(hot({"box": BOX}))
        sleeper = LeasedStore.claim(stack.pk)
    assert LeasedStore.claim(stack.pk) is None

    Run.objects.filter(pk=stack.pk).update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    assert stacks.wait(stack).state == "CREATE_COMPLETE"
    with pytest.raises(LeaseLostError):
        sleeper.commit(Changes(outcome=Status.FAILED))
    assert stacks.wait(stack).state == "CREATE_COMPLETE"


def test_a_busy_worker_renews_its_lease_between_commits(stacks, settings, monkeypatch):
    def busy(kind, resource, context):
        ends = Run.objects.filter(pk=resource.stack.id).values_list("lease_expires_at", flat=True)
        first = ends.get()
        eventually(lambda: ends.get() > first)

    settings.LEASE_SECONDS = 4
    monkeypatch.setattr(Value, "create", busy)
    stack = stacks.create(hot({"slow": resource("Value", value=1)}))
    assert (stack.state, stack.all_events.count()) == ("CREATE_COMPLETE", 4)


def test_a_long_wait_holds_no_worker(stacks):
    stack = stacks.start(hot({"waiter": resource("SoftwareDeployment", server="elsewhere")}))
    eventually(Run.objects.filter(pk=stack.pk, lease=None, wake_at__gt=timezone.now()).exists)
    stacks.signal(stack, "waiter")
    assert stacks.wait(stack).state == "CREATE_COMPLETE"


def test_the_intent_is_committed_before_the_cloud_is_called(stacks, monkeypatch):
    seen, create = [], LocalCloud.create

    def watched(cloud, kind, fields, token):
        seen.extend(Resource.objects.filter(pk=token).values_list("status", flat=True))
        connection.close()
        return create(cloud, kind, fields, token)

    monkeypatch.setattr(LocalCloud, "create", watched)
    stacks.create(hot({"box": BOX}))
    assert seen == ["IN_PROGRESS"]


@pytest.mark.slow
@pytest.mark.parametrize("action", ["create", "update", "delete"])
def test_a_crash_at_any_commit_makes_nothing_twice_and_forgets_nothing(stacks, monkeypatch, action):
    def template(flavor):
        box = resource("OS::Nova::Server", image="debian", flavor="m1.tiny", availability_zone=flavor)
        inner = hot(
            {"box": box, "after": resource("Value", value={"get_resource": "box"})},
            {"id": {"get_resource": "box"}},
        )
        return hot({"inner": resource("inner.yaml")}, {"id": {"get_attr": ["inner", "id"]}}), {
            "inner.yaml": inner
        }

    write, countdown = LeasedStore.commit, [None]

    def crashing(store, changes):
        if changes and store.run.stack.project_id == stacks.member.project_id and countdown[0] is not None:
            countdown[0] -= 1
            if countdown[0] == -1:
                Run.objects.filter(pk=store.root_id).update(lease_expires_at=timezone.now())
                queue.advance_soon(store.root_id)
                raise OperationalError("the worker died")
        return write(store, changes)

    monkeypatch.setattr(LeasedStore, "commit", crashing)
    cloud, crashes = local_cloud(stacks.member.project_id), 0
    for survived in range(50):
        countdown[0] = survived if action == "create" else None
        stack = stacks.create(*template("one"))
        if action != "create":
            countdown[0] = survived
            stacks.update(stack, *template("two")) if action == "update" else stacks.do("delete", stack)
        crashed, countdown[0] = countdown[0] < 0, None

        assert stack.state == f"{action.upper()}_COMPLETE"
        assert [server["id"] for server in cloud.objects(kinds.SERVER)] == list(
            stacks.outputs(stack).values()
        )
        if action != "delete":
            stacks.do("delete", stack)
        if not crashed:
            break
        crashes += 1
    assert 2 <= crashes < 49


def test_a_bug_in_a_type_fails_its_resource_and_leaves_the_stack_usable(stacks, monkeypatch):
    monkeypatch.setattr(Value, "create", lambda *_: 1 / 0)
    stack = stacks.create(hot({"odd": resource("Value", value=1), "fine": resource("None")}))
    assert stacks.states(stack) == {"odd": "CREATE_FAILED", "fine": "CREATE_COMPLETE"}
    assert [(one.code, one.resource) for one in stacks.report(stack).diagnostics] == [
        ("internal-error", "odd")
    ]
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_a_bug_in_the_engine_ends_the_operation_rather_than_hanging_it(stacks, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("orchweb.engine.apply.execute.expand_root", lambda *_: 1 / 0)
        stack = stacks.create(hot())
    assert (stack.state, [one.code for one in stacks.report(stack).diagnostics]) == (
        "CREATE_FAILED",
        ["internal-error"],
    )
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"
