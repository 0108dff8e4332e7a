"""All the stacks of a cloud's Heat, kept current by a worker."""

import math
import os
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import transaction
from django.utils import timezone

from orchweb.accounts.models import Role
from orchweb.heat.inspection import listing
from orchweb.heat.inspection.reading import Reading
from orchweb.inspections import operations, turns, watches
from orchweb.inspections.models import Watch
from orchweb.stacks import operations as stack_operations
from orchweb.stacks import reports
from orchweb.webhooks.models import Delivery
from tests.heat import support
from tests.heat.support import PASSWORD, places, refusal
from tests.inspections.support import watching
from tests.inspections.test_copies import call
from tests.support import blueprint, eventually, hot, resource
from tests.web.support import client_of, text_of, url_of

FULL = "The disk is full"
REQUESTS_A_STACK = 7
COUNTED_STACKS = int(os.environ.get("TEST_WATCHED_STACKS", "20"))
"""More than one turn can read. docs/inspect.md has the counts for 200."""


@pytest.fixture
def member(join):
    return join(role=Role.ADMIN)


@pytest.fixture
def client(member):
    return client_of(member)


@pytest.fixture
def heat(heat_project):
    return heat_project


@pytest.fixture
def watcher(member, heat, monkeypatch):
    with watching(member, heat, monkeypatch) as watcher:
        yield watcher


@pytest.fixture
def told(member):
    """What the project's webhook has been told since the last call."""
    webhook, seen = member.project.webhooks.create(name="chat", url="https://not-allowed.invalid/"), set()

    def told():
        fresh = Delivery.objects.filter(webhook=webhook).exclude(pk__in=seen)
        messages = sorted((found.message for found in fresh), key=lambda message: message["timestamp"])
        seen.update(found.pk for found in fresh)
        return [
            (message["type"], data["stack"]["name"].partition("@")[0], (data["cause"] or {}).get("message"))
            for message in messages
            if (data := message["data"])
        ]

    yield told
    webhook.delete()


def test_a_new_cloud_s_stacks_are_listed_with_their_causes_and_take_no_name_of_ours(
    watcher, heat, client, stacks, member, join
):
    heat.add_recorded("shop", "shop")
    heat.add("sound")

    watcher.connect()
    stacks.wait(stack_operations.create(member, "shop", blueprint(hot())))

    assert watcher.listed() == {
        "shop": "CREATE_COMPLETE",
        "shop@": "CREATE_FAILED",
        "sound@": "CREATE_COMPLETE",
    }
    assert [place[1] for place in places(reports.report(watcher.stack("shop"), revealed=True))] == [
        "deployment-failed"
    ]
    reader = client_of(join(member.project, Role.READER))
    assert "shop@127.0.0.1 in Heat on prod The script exited with status 3." in text_of(reader.get("/"))
    page = reader.get(url_of(watcher.stack("shop")))
    assert "and kept current" in text_of(page)
    assert PASSWORD not in page.text
    assert "Stacks in Heat 2, last listed" in text_of(client.get("/clouds/"))


@pytest.mark.slow
def test_the_requests_of_a_first_pass_an_idle_one_and_one_change(watcher, heat):
    """Every stack is in the list after one request. Each turn then reads what its budget allows."""
    for number in range(COUNTED_STACKS):
        heat.add(f"stack-{number}", "CREATE_FAILED" if number == 0 else "CREATE_COMPLETE")
    watcher.connect()
    by_turn = [[path for path in heat.asked() if not path.startswith("/identity")]]
    assert len(watcher.listed()) == COUNTED_STACKS
    assert not watcher.stack("stack-0").copy.is_sketch
    while watcher.copies.filter(is_sketch=True).exists():
        by_turn.append(watcher.turn())

    idle = watcher.turn()
    heat.change("stack-5", "UPDATE_COMPLETE")
    changed = watcher.turn()
    heat.delete("stack-6")
    deleted = watcher.turn()

    assert len(by_turn) == math.ceil(COUNTED_STACKS / 15)
    assert sum(map(len, by_turn)) == len(by_turn) + COUNTED_STACKS * REQUESTS_A_STACK
    assert max(map(len, by_turn)) < turns.REQUESTS_A_TURN + REQUESTS_A_STACK
    assert list(map(len, (idle, changed, deleted, watcher.turn()))) == [1, 1 + REQUESTS_A_STACK, 2, 1]
    assert watcher.listed()["stack-5@"] == "UPDATE_COMPLETE"


def test_a_stack_that_is_only_listed_so_far_has_its_pages_and_no_reason_that_might_hold_a_secret(
    watcher, heat, client, member, monkeypatch
):
    monkeypatch.setattr(turns, "REQUESTS_A_TURN", 1)
    for name in ("shop", "twin"):
        heat.add_recorded(name, "shop")["stack"]["stack_status_reason"] = f"{PASSWORD} was refused"
    watcher.connect()
    stack, page = watcher.stack("shop"), text_of(client.get("/"))

    assert "the failed ones first: 2 of 2 to go" in page
    assert "same cause" not in page
    assert PASSWORD not in page + stack.reason + stack.operation.reason
    assert "Only Heat's list of stacks has been read" in text_of(client.get(url_of(stack), {"causes": "all"}))
    for part in ("", "/resources", "/template", "/events", "/diagnosis"):
        assert call(client, member, "GET", f"/stacks/{stack.name}/{stack.pk}{part}").status_code == 200


def test_a_change_in_a_nested_stack_alone_is_noticed(watcher, heat, told):
    reading = heat.add_recorded("shop", "shop")
    watcher.connect()
    assert len(watcher.turn()) == 1

    reading["nested"][0]["updated_time"] = "2031-01-01T00:00:00Z"

    assert len(watcher.turn()) > REQUESTS_A_STACK
    assert (len(watcher.turn()), told()) == (1, [])


def test_a_stack_in_progress_is_read_again_only_when_it_has_moved_on(watcher, heat):
    heat.add("slow", "CREATE_IN_PROGRESS")
    watcher.connect()

    still = watcher.turn()
    heat.add_event("slow", "CREATE_IN_PROGRESS")

    assert (len(still), len(watcher.turn())) == (2, 2 + REQUESTS_A_STACK)
    assert watcher.stack("slow").all_events.count() == 2


def test_webhooks_hear_of_each_end_once_but_not_of_the_past(watcher, heat, told):
    heat.add("old", "CREATE_FAILED", FULL)
    heat.change("old", "ROLLBACK_COMPLETE")
    heat.add("busy")
    heat.change("busy", "UPDATE_IN_PROGRESS")
    watcher.connect()
    assert told() == []

    heat.change("busy", "UPDATE_FAILED", FULL)
    heat.add("new")
    heat.change("new", "CHECK_COMPLETE")
    watcher.turn()
    assert told() == [
        ("stack.update.failed", "busy", FULL),
        ("stack.create.complete", "new", None),
        ("stack.check.complete", "new", None),
    ]

    operations.refresh(watcher.admin, watcher.stack("busy"))
    watcher.settle()
    heat.delete("old")
    watcher.turn()
    watcher.turn()
    assert told() == [("stack.delete.complete", "old", None)]


def test_a_failure_that_was_rolled_back_at_once_is_told_with_its_cause(watcher, heat, told):
    watcher.connect()
    heat.add_recorded("undone", "rolled-back")

    watcher.turn()

    causes = {event_type: cause for event_type, _, cause in told()}
    assert causes["stack.rollback.complete"]
    assert causes["stack.create.failed"] == causes["stack.rollback.complete"]


@pytest.mark.parametrize("is_purged", [False, True])
def test_a_deleted_stack_leaves_the_list_and_its_name_to_one_that_is_made_again(
    watcher, heat, client, is_purged
):
    heat.add_recorded("shop", "shop")
    watcher.connect()
    first = watcher.stack("shop")

    heat.delete("shop", is_purged=is_purged)
    heat.add("shop")
    watcher.turn()

    assert watcher.listed() == {"shop@": "CREATE_COMPLETE"}
    page = text_of(client.get(url_of(first)))
    assert "DELETE_COMPLETE" in page
    assert "The script exited" not in page
    assert len(watcher.turn()) == 1


def test_a_stack_that_is_deleted_while_it_is_read_just_goes(watcher, heat):
    heat.add("brief")
    heat.faults["/resources"] = lambda: "brief" in heat.stacks and heat.delete("brief")

    watcher.connect()
    watcher.turn()

    assert (watcher.listed(), watcher.watches.get().problem) == ({}, "")


def test_a_stack_that_a_listing_misses_is_not_taken_for_deleted(watcher, heat, told):
    heat.add("shy")
    watcher.connect()

    heat.faults[r"/stacks\?"] = 200, {"stacks": []}
    watcher.turn()
    heat.faults.clear()
    watcher.turn()

    assert (list(watcher.listed()), watcher.stack("shy").copy.problem, told()) == (["shy@"], "", [])


def test_a_forgotten_copy_stays_away_until_it_is_asked_for(watcher, heat, client, told):
    readings = [heat.add(name) for name in ("first", "second")]
    watcher.connect()
    watcher.connect("twin")
    assert "stays out of the list" in text_of(client.get(url_of(watcher.stack("first"), "forget/")))
    for name in ("first", "second"):
        client.post(url_of(watcher.stack(name), "forget/"))

    watcher.turn()
    assert watcher.listed() == {}
    operations.save(watcher.admin, Reading(heat.url, readings[0]["stack"]))
    assert "and 1 forgotten" in text_of(client.get("/clouds/"))
    client.post("/clouds/prod/", {"watch": "forgotten"})
    watcher.settle()

    assert (sorted(watcher.listed()), told()) == (["first@", "second@"], [])


def test_two_clouds_for_one_project_list_each_stack_once_and_either_can_go(watcher, heat, told):
    heat.add("shop")
    watcher.connect()
    watcher.connect("twin")
    stack = watcher.stack("shop")
    heat.change("shop", "UPDATE_COMPLETE")
    assert len(watcher.turn()) == 2 + REQUESTS_A_STACK

    stack_operations.remove_cloud(watcher.admin, "prod")
    watcher.settle()

    assert (watcher.stack("shop").pk, watcher.stack("shop").copy.cloud) == (stack.pk, "twin")
    assert (len(watcher.turn()), told()) == (1, [("stack.update.complete", "shop", None)])


def test_a_copy_from_another_address_is_taken_up_and_outlasts_the_watch(watcher, heat, client, told):
    reading = heat.add("mine")
    mine = operations.save(watcher.admin, Reading("http://127.0.0.1:1/v1/admin", dict(reading["stack"])))
    heat.change("mine", "UPDATE_FAILED")
    heat.add("other")
    watcher.connect()
    assert (watcher.stack("mine").pk, watcher.stack("mine").origin, told()) == (mine.pk, heat.url, [])

    client.post("/clouds/prod/", {"unwatch": ""})
    watcher.settle()
    watcher.connect(replace=True)

    assert watcher.listed() == {"mine@": "UPDATE_FAILED"}
    assert "Stacks in Heat Not listed here." in text_of(client.get("/clouds/"))


def test_a_cloud_that_is_pointed_at_another_project_starts_afresh_and_tells_nothing(watcher, heat, told):
    heat.add("before")
    watcher.connect()
    watcher.admin.project.clouds.update(tenant_id="another")
    heat.delete("before", is_purged=True)
    heat.add("after")

    watcher.connect(replace=True)

    assert (list(watcher.listed()), told()) == (["after@"], [])


def test_an_upgrade_watches_the_clouds_that_are_there(member):
    migration = import_module("orchweb.inspections.migrations.0003_watch_added_clouds")
    with transaction.atomic():
        cloud = member.project.clouds.create(name="old")
        migration.watch_added_clouds(apps, None)
        assert Watch.objects.due().filter(cloud=cloud).exists()
        transaction.set_rollback(True)


def test_the_api_shows_starts_and_stops_a_watch_for_an_admin_alone(watcher, heat, client, member, join):
    heat.add("shop")
    watcher.connect()
    other = join(member.project)

    def watch():
        watcher.settle()
        return call(client, other, "GET", "/clouds").json()["clouds"][1]["watch"]

    assert call(client, other, "GET", "/stacks").json()["stacks"][0]["origin"] == heat.url
    assert call(client, other, "DELETE", "/clouds/prod/watch").status_code == 403
    assert call(client, member, "DELETE", "/clouds/prod/watch").status_code == 204
    assert (watch(), watcher.listed()) == (None, {})
    assert call(client, member, "POST", "/clouds/prod/watch").status_code == 204
    assert watch()["stacks"] == 1


def test_a_cloud_with_no_heat_is_not_asked_and_shows_no_error(watcher, heat, client):
    heat.service = "compute"

    watcher.connect()
    assert watcher.watches.get().listed_at is None
    asked = watcher.turn()

    assert [path for path in asked if not path.startswith("/identity")] == []
    assert "Heat of the cloud" not in text_of(client.get("/"))
    assert "This cloud has no Heat." in text_of(client.get("/clouds/"))


def test_a_refused_password_is_said_and_not_tried_again_until_it_is_renewed(
    watcher, heat, client, monkeypatch
):
    heat.add("shop")
    watcher.connect()
    poll = {"If-None-Match": client.get("/")["ETag"]}
    monkeypatch.setattr(support, "PASSWORD", "changed")
    heat.token = "another"

    watcher.turn()

    page = text_of(client.get("/", headers=poll))
    assert "prod cannot be read. Keystone refused the credentials (status 401). It is not tried again" in page
    assert "may be out of date. Keystone refused" in text_of(client.get(url_of(watcher.stack("shop"))))
    assert watcher.watches.get().due_at is None
    heat.token = None
    stack_operations.add_cloud(watcher.admin, heat.clouds_yaml("changed"), replace=True)
    watcher.settle()
    assert "cannot be read" not in text_of(client.get("/"))


@pytest.mark.parametrize("fault", [refusal(503, "Down."), refusal(404, "No route.")])
def test_a_heat_that_is_gone_leaves_the_copies_and_is_caught_up_with(watcher, heat, client, told, fault):
    heat.add("shop")
    watcher.connect()
    heat.change("shop", "UPDATE_FAILED", FULL)
    heat.faults["/v1/"] = fault

    watcher.turn()
    assert "It is being tried again. Its stacks are shown as they were" in text_of(client.get("/"))
    assert watcher.listed() == {"shop@": "CREATE_COMPLETE"}
    heat.faults.clear()
    watcher.turn()

    assert (watcher.watches.get().problem, told()) == ("", [("stack.update.failed", "shop", FULL)])


def test_a_reading_that_heat_breaks_off_does_not_replace_a_whole_one_at_once(watcher, heat, client):
    for name in ("shop", "other"):
        heat.add(name)
    watcher.connect()
    for name in ("shop", "other"):
        heat.change(name, "UPDATE_COMPLETE")
    heat.faults["shop/.*/template"] = refusal(500, "Broken.")

    watcher.turn()
    assert watcher.listed() == {"shop@": "CREATE_COMPLETE", "other@": "UPDATE_COMPLETE"}
    assert client.get("/").text.count("<br>may be out of date") == 1
    for _ in range(turns.WHOLE_TRIES):
        watcher.turn()

    assert [place[1] for place in places(reports.report(watcher.stack("shop"), revealed=True))] == ["unread"]
    assert len(watcher.turn()) == 1


def test_no_page_waits_for_a_heat_that_hangs_and_a_stop_holds(watcher, heat, client):
    heat.add("shop")
    watcher.connect()
    stack = watcher.stack("shop")
    heat.add("late")
    heat.asked()
    heat.faults[r"/stacks\?"] = lambda: heat.closing.wait() and None

    page = client.post(url_of(stack, "refresh/"), follow=True)
    eventually(heat.asked)
    watches.stop(watcher.admin, "prod")
    heat.closing.set()
    watcher.settle()

    assert "and being read again" in text_of(page)
    assert watcher.listed() == {}


def test_a_turn_whose_worker_was_lost_is_taken_again(watcher, heat):
    watcher.connect()
    heat.add("shop")

    watcher.watches.update(due_at=None, leased_until=timezone.now() - timedelta(seconds=1))
    watcher.settle()

    assert list(watcher.listed()) == ["shop@"]


def test_an_orchweb_s_own_copies_are_not_copied_again(watcher, heat, monkeypatch):
    monkeypatch.setattr(listing, "STACKS_A_PAGE", 1)
    for name in ("shop", "shop@elsewhere"):
        heat.add(name)

    watcher.connect()

    assert list(watcher.listed()) == ["shop@"]


def test_failures_with_one_cause_are_grouped_and_can_be_listed_alone(watcher, heat, client, member, stacks):
    for name, cores in (("east", 4), ("west", 16)):
        heat.add(name, "CREATE_FAILED", f"Quota exceeded for cores: Requested {cores}")
    heat.add("lonely", "CREATE_FAILED", FULL)
    watcher.connect()
    ours = [stacks.create(hot({"bad": resource("TestResource", fail=True)})) for _ in range(3)]

    page = client.get("/")
    alone = client.get("/", {"cause": page.context["shared_causes"][1].likeness.key})
    causes = call(client, member, "GET", "/causes").json()["causes"]

    assert "2 stacks Quota exceeded for cores: Requested 16" in text_of(page)
    assert [row.stack.name for row in alone.context["rows"]] == ["west@127.0.0.1", "east@127.0.0.1"]
    assert [len(cause["stacks"]) for cause in causes] == [3, 2]
    assert {stack["stack_name"] for stack in causes[0]["stacks"]} == {stack.name for stack in ours}
