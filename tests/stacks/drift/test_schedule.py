from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from orchweb.stacks import clouds, operations
from orchweb.stacks.drift import schedule
from orchweb.stacks.models import ScheduledCheck
from tests.resources.drift.support import told
from tests.resources.infrastructure import neutron
from tests.support import eventually, hot, resource


def next_check(stack):
    """Have the stack's check fall due, and wait for it."""
    start, checks = timezone.now(), ScheduledCheck.objects.filter(stack=stack)
    checks.update(due_at=start)

    def has_run():
        schedule.call_for_due()
        return checks.filter(is_called=False, due_at__gt=start).first()

    return eventually(has_run)


def announced(webhook):
    deliveries = webhook.deliveries.filter(type__startswith="stack.drift").order_by("created_at")
    return [delivery.message for delivery in deliveries]


def test_the_sweeper_has_drift_found_and_leaves_status_and_history_alone(stacks, member, stack, rename):
    rename("theirs")
    events = stack.all_events.count()
    schedule.set_schedule(member, 60)
    check = eventually(ScheduledCheck.objects.filter(stack=stack).exclude(checked_at=None).first)
    [drift] = stacks.report(stacks.wait(stack)).diagnostics
    assert (drift.resource, drift.file, drift.snippet.strip()) == ("site.net", "site.yaml", "name: ours")
    assert (stack.state, stack.all_events.count(), stack.operations.count()) == ("CREATE_COMPLETE", events, 1)
    assert check.due_at - check.checked_at >= timedelta(minutes=60)


def test_a_webhook_hears_of_drift_once_and_of_its_end(stacks, member, stack, rename, webhook):
    schedule.set_schedule(member, 60)
    for name in ("ours", "theirs", "theirs", "another", "ours", "ours"):
        rename(name)
        next_check(stack)
    found, cleared = announced(webhook)
    assert (found["type"], cleared["type"]) == ("stack.drift.found", "stack.drift.cleared")
    assert [(drift["resource"], drift["file"]) for drift in found["data"]["drift"]] == [
        ("site.net", "site.yaml")
    ]
    assert (told(stacks, stack), webhook.deliveries.count()) == ([], 2)


def test_an_object_that_is_gone_is_drift_and_fails_nothing(stacks, member, cloud, stack):
    cloud.delete("network", stacks.ids(stack)["site.net"])
    schedule.set_schedule(member, 60)
    next_check(stack)
    assert told(stacks, stack) == ["site.net has drifted: it no longer exists."]
    assert set(stacks.states(stack).values()) == {"CREATE_COMPLETE"}


def test_a_busy_stack_waits_and_a_rehearsal_is_left_out(stacks, member):
    stacks.create(hot({"net": neutron("Net")}), options=operations.Options(rehearse=True))
    busy = stacks.start(hot({"pause": resource("Delay", min_wait=3600)}))
    schedule.set_schedule(member, 60)
    assert next_check(busy).checked_at is None
    assert list(schedule.results_in(member)) == [busy]
    stacks.do("delete", busy)


def test_what_is_read_while_the_stack_changes_is_not_believed(stacks, member, stack, rename, monkeypatch):
    def compare_and_update(root, resources):
        comparison = compare(root, resources)
        if root == stack:
            operations.protect(member, stack)
        return comparison

    compare = schedule.compare
    monkeypatch.setattr(schedule, "compare", compare_and_update)
    rename("theirs")
    schedule.set_schedule(member, 60)
    assert (next_check(stack).checked_at, told(stacks, stack)) == (None, [])


def test_a_refused_password_is_told_and_not_tried_for_each_stack(
    stacks, member, stand_in, far, webhook, monkeypatch
):
    made = [stacks.create(hot({"net": neutron("Net")}), options=far) for _ in range(3)]
    stand_in.password, before = "another", stand_in.count("POST", "/tokens")
    clouds._connection.cache_clear()
    monkeypatch.setattr(schedule, "MAX_AT_ONCE", 1)
    schedule.set_schedule(member, 60)
    checks = ScheduledCheck.objects.filter(stack__in=made, failure__contains="authentication")
    eventually(lambda: schedule.call_for_due() or checks.count() == len(made))
    assert stand_in.count("POST", "/tokens") - before < len(made)
    assert announced(webhook) == []


def test_only_an_admin_sets_the_schedule(member, join):
    with pytest.raises(PermissionDenied):
        schedule.set_schedule(join(member.project), 60)
