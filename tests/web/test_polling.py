import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from orchweb.accounts.models import Membership, Role
from tests.support import hot, resource
from tests.web.support import client_of, url_of


@pytest.fixture
def stack(stacks):
    return stacks.create(hot({"a": resource("None")}))


def poller(client, path):
    headers = {"If-None-Match": client.get(path)["ETag"], "X-Live": "1", "Accept": "text/html"}
    return lambda client=client: client.get(path, headers=headers).status_code


@pytest.mark.parametrize("page", ["stack", "list"])
def test_an_unchanged_poll_costs_three_queries_in_all(stacks, stack, client, page):
    poll = poller(client, url_of(stack) if page == "stack" else "/")
    with CaptureQueriesContext(connection) as queries:
        assert poll() == 304
    assert len(queries) == 3
    stacks.do("check", stack)
    assert poll() == 200


def test_the_lists_poll_notices_a_new_stack(stacks, client):
    stacks.create(hot({"bad": resource("TestResource", fail=True)}))
    poll = poller(client, "/")
    with CaptureQueriesContext(connection) as queries:
        assert poll() == 304
    assert len(queries) == 3
    stacks.create(hot())
    assert poll() == 200


def test_a_page_carries_the_tag_for_its_first_poll(stack, client):
    response = client.get(url_of(stack))
    assert f'data-live="&quot;{response["ETag"][1:-1]}&quot;"' in response.text


def change_password(member, client):
    member.user.set_password("another one")
    member.user.save()


def disable(member, client):
    member.user.is_active = False
    member.user.save()


LOSSES = {
    "password": (change_password, 302),
    "disabled": (disable, 302),
    "removed": (lambda member, _: member.delete(), 404),
    "expired": (
        lambda _, client: Session.objects.filter(pk=client.session.session_key).update(
            expire_date=timezone.now()
        ),
        302,
    ),
    "reader": (lambda member, _: Membership.objects.filter(pk=member.pk).update(role=Role.READER), 200),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_poll_notices_a_loss_of_access(stack, member, client, loss):
    poll, (lose, status) = poller(client, url_of(stack)), LOSSES[loss]
    lose(member, client)
    assert poll() == status


def test_a_tag_is_no_use_to_anyone_else(stack, client, join):
    poll = poller(client, url_of(stack))
    assert (poll(Client()), poll(client_of(join()))) == (302, 404)
