"""What a stack asks of its cloud, and of the database on the way there."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction
from django.db.backends.signals import connection_created

from orchweb.cloud.openstack.transport import HttpTransport
from orchweb.database import bulk, shared_threads
from orchweb.stacks.clouds import cloud_of
from orchweb.stacks.models import Intent, Run
from orchweb.stacks.storage.store import LeasedStore
from tests.cloud import kinds
from tests.resources.infrastructure import server
from tests.resources.support import ref
from tests.support import PATIENCE, eventually, hot, resource

COUNT = 10


def many(definition):
    return hot({f"r{number}": definition for number in range(COUNT)})


def reads_of_networks(stand_in):
    return sum(verb == "GET" and "/networks/" in path for verb, path, _ in stand_in.seen)


def test_a_new_object_costs_one_create_and_no_read_or_list(stacks, stand_in, far):
    assert stacks.create(many(resource("OS::Neutron::Net")), options=far).state == "CREATE_COMPLETE"
    assert stand_in.count("POST", "/networks") == COUNT
    assert stand_in.count("GET", "/networks") == reads_of_networks(stand_in) == 0


def test_the_servers_of_a_stack_share_one_look_up_of_their_flavor_and_image(stacks, stand_in, far):
    stand_in.add("flavors", name="m1.tiny")
    stand_in.add("images", name="debian")

    def look_ups(template):
        stand_in.seen.clear()
        assert stacks.create(template, options=far).state == "CREATE_COMPLETE"
        return sorted(path for _, path, _ in stand_in.seen if "/flavors" in path or "/images" in path)

    look_ups(hot({"first": server()}))  # This one also finds the services.
    assert look_ups(many(server())) == look_ups(hot({"vm": server()})) != []


def test_the_id_of_an_object_that_the_run_has_built_is_not_looked_up(stacks, stand_in, far):
    subnet = resource("OS::Neutron::Subnet", network=ref("net"), cidr="10.9.0.0/24")
    stack = stacks.create(hot({"net": resource("OS::Neutron::Net"), "subnet": subnet}), options=far)
    assert (stack.state, reads_of_networks(stand_in)) == ("CREATE_COMPLETE", 0)


def test_servers_that_are_being_built_are_watched_in_one_list(stacks, stand_in, far, monkeypatch):
    monkeypatch.setattr("orchweb.resources.cloud_types.builds.LIST_SECONDS", 0.1)
    monkeypatch.setattr("orchweb.resources.cloud_types.step.LONGEST_POLL", 0.05)
    stand_in.add("flavors", name="m1.tiny")
    stand_in.add("images", name="debian")
    stand_in.build_seconds = PATIENCE
    stack = stacks.start(many(server()), options=far)
    eventually(lambda: stand_in.count("POST", "/servers") == COUNT)
    lists = stand_in.count("GET", "/servers/detail")
    eventually(lambda: stand_in.count("GET", "/servers/detail") > lists + 3 * COUNT)
    stand_in.seen.clear()
    eventually(lambda: stand_in.count("GET", "/servers/detail") > 3 * COUNT)
    assert {path.rpartition("/")[2] for _, path, _ in stand_in.seen} == {"detail"}
    stand_in.finish_builds()
    assert stacks.wait(stack).state == "CREATE_COMPLETE"


def test_an_object_that_its_create_shows_as_busy_is_left_alone_for_a_while(
    stacks, stand_in, far, monkeypatch
):
    monkeypatch.setattr("orchweb.resources.cloud_types.step.LONGEST_POLL", PATIENCE)
    monkeypatch.setattr("orchweb.resources.cloud_types.objects.FIRST_POLL", PATIENCE)
    stand_in.build_seconds = PATIENCE
    stack = stacks.start(hot({"net": resource("OS::Neutron::Net")}), options=far)
    assert stacks.until(stack, "net", waiting_for="the network to be ready").physical_id
    assert reads_of_networks(stand_in) == 0
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_a_server_whose_create_is_answered_with_an_id_alone_is_waited_for(stacks, stand_in, far, monkeypatch):
    monkeypatch.setattr("orchweb.resources.cloud_types.step.LONGEST_POLL", 0)
    stand_in.add("flavors", name="m1.tiny")
    stand_in.add("images", name="debian")
    stand_in.add("servers", id="vm-1", addresses={})
    stand_in.fail("POST", "/servers", 202, body={"server": {"id": "vm-1"}})
    stack = stacks.create(hot({"vm": server()}), options=far)
    assert (stack.state, stacks.ids(stack)) == ("CREATE_COMPLETE", {"vm": "vm-1"})
    assert stand_in.count("GET", "/servers/vm-1") == 1


def test_intents_that_arrive_during_a_commit_share_the_next_and_no_create_goes_before_its_own(
    stacks, stand_in, far, monkeypatch
):
    with transaction.atomic():
        stack = stacks.start(hot(), options=far)
        store = LeasedStore.claim(stack.pk)
    cloud = store.intents.watching(cloud_of(stack), store.run.lease)
    batches, insert, may_commit = [], bulk.insert, threading.Event()

    def held_insert(model, rows, *more):
        if model is Intent:
            batches.append(len(rows))
            may_commit.wait(PATIENCE)
        insert(model, rows, *more)

    monkeypatch.setattr(bulk, "insert", held_insert)
    with ThreadPoolExecutor(COUNT) as pool:
        creates = [pool.submit(cloud.create, kinds.NETWORK, {}, f"{stack.pk}/first")]
        eventually(lambda: batches)
        creates += [pool.submit(cloud.create, kinds.NETWORK, {}, f"{stack.pk}/{n}") for n in range(1, COUNT)]
        eventually(lambda: all(create.running() for create in creates))
        sent_early = stand_in.count("POST", "/networks")
        may_commit.set()
    assert len({create.result()["id"] for create in creates}) == stack.intents.count() == COUNT
    assert sent_early == 0
    assert len(batches) < sum(batches) == COUNT
    stack.intents.all().delete()
    store.release(None)


def test_the_threads_that_call_a_cloud_open_no_connection_to_the_database(stacks):
    booted = server(user_data_format="RAW", user_data={"get_resource": "config"})
    threads = []

    def note(**_):
        threads.append(threading.current_thread().name)

    connection_created.connect(note)
    stack = stacks.create(hot({"config": resource("SoftwareConfig", config="text"), "server": booted}))
    assert stack.state == "CREATE_COMPLETE"
    assert [name for name in threads if name.startswith("cloud")] == []


def test_a_resource_that_was_stored_before_it_started_looks_for_its_token(stacks, stand_in, far):
    """The database may have been restored to that moment, from a later one."""
    held = {"resource_registry": {"resources": {"net": {"hooks": "pre-create"}}}}
    stack = stacks.start(hot({"net": resource("OS::Neutron::Net")}), env=held, options=far)
    stacks.until(stack, "net", paused_at="pre-create")
    eventually(Run.objects.filter(pk=stack.pk, lease=None).exists)
    stacks.signal(stack, "net", {"unset_hook": "pre-create"})
    assert stacks.wait(stack).state == "CREATE_COMPLETE"
    assert stand_in.count("GET", "/networks") == 1


def test_an_operator_can_bound_the_calls_in_flight(stacks, stand_in, far, settings, monkeypatch):
    settings.CLOUD_CALLS, threads, send = 2, set(), HttpTransport.send

    def noted(*arguments, **options):
        threads.add(threading.current_thread().name)
        return send(*arguments, **options)

    monkeypatch.setattr(HttpTransport, "send", noted)
    assert stacks.create(many(resource("OS::Neutron::Net")), options=far).state == "CREATE_COMPLETE"
    assert {name for name in threads if name.startswith("cloud")} == {"cloud_0", "cloud_1"}


def test_a_database_that_fails_before_the_commit_fails_the_call_and_no_later_one(stacks, far, monkeypatch):
    with transaction.atomic():
        stack = stacks.start(hot(), options=far)
        store = LeasedStore.claim(stack.pk)
    cloud = store.intents.watching(cloud_of(stack), store.run.lease)
    with monkeypatch.context() as patch:
        patch.setattr(shared_threads, "close_old_connections", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cloud.create(kinds.NETWORK, {}, f"{stack.pk}/first")
    assert cloud.create(kinds.NETWORK, {}, f"{stack.pk}/second")["id"]
    stack.intents.all().delete()
    store.release(None)
