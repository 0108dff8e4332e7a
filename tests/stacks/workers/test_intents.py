"""A create that lands late leaves nothing behind."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import PassingError
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.workers import orphans
from tests.cloud import kinds
from tests.support import eventually, hot, resource
from tests.system.trust.secrets.test_secret_uses import PUBLIC_KEY

NET = resource("OS::Neutron::Net", name="mine")


@pytest.fixture
def networks(member):
    return lambda: [
        network["id"] for network in local_cloud(member.project_id).objects(kinds.NETWORK, name="mine")
    ]


@pytest.fixture
def land(monkeypatch):
    """The first create is not answered, and takes effect only when this is called."""
    create, held = LocalCloud.create, []

    def unanswered(cloud, kind, *args, **kwargs):
        if held or kind is not kinds.NETWORK:
            return create(cloud, kind, *args, **kwargs)
        held.append(lambda: create(cloud, kind, *args, **kwargs))
        raise PassingError("The connection was dropped.")

    monkeypatch.setattr(LocalCloud, "create", unanswered)
    return lambda: held[0]()


def test_a_create_that_is_answered_leaves_nothing_to_watch(stacks):
    assert not stacks.create(hot({"net": NET})).intents.exists()


def test_a_second_object_is_deleted_and_the_resources_own_is_kept(stacks, land, networks):
    stack = stacks.create(hot({"net": NET}))
    land()
    assert len(networks()) == 2
    stack.intents.update(sweep_at=timezone.now())
    eventually(lambda: networks() == [stacks.ids(stack)["net"]])


@pytest.mark.parametrize("policy", ["Delete", "Retain"])
def test_an_object_that_lands_after_its_stack_is_gone_is_deleted(stacks, land, networks, policy):
    stack = stacks.create(hot({"net": NET | {"deletion_policy": policy}}))
    own = stacks.ids(stack)["net"]
    stacks.do("delete", stack)
    land()
    orphans.sweep(stack.intents.get().pk)
    assert networks() == ([own] if policy == "Retain" else [])


def test_the_watch_ends_after_a_day(stacks, land):
    stack = stacks.create(hot({"net": NET}))
    orphans.sweep(stack.intents.get().pk)
    assert stack.intents.update(created_at=timezone.now() - timedelta(hours=25)) == 1
    orphans.sweep(stack.intents.get().pk)
    assert not stack.intents.exists()


def test_a_sweep_spares_a_later_key_pair_whose_name_is_hidden(stacks, member):
    key = {"name": "heron-quartz", "public_key": PUBLIC_KEY}
    pair = resource("OS::Nova::KeyPair", **key | {"name": {"get_param": "name"}})
    main = hot({"key": pair}, parameters={"name": {"type": "string", "hidden": True}})
    earlier = stacks.create(hot())
    stacks.create(main, parameters={"name": key["name"]})
    later = timezone.now() + timedelta(days=1)
    intent = earlier.intents.create(resource_id=uuid4(), kind=kinds.KEY_PAIR, likeness=key, sweep_at=later)
    orphans.sweep(intent.pk)
    assert local_cloud(member.project_id).get(kinds.KEY_PAIR, key["name"])
