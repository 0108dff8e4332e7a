"""On the local cloud. `tests/system/openstack/services` has the real Swift."""

from urllib.parse import urlsplit

import pytest
from django.test import Client

from orchweb.hot.values import reveal
from orchweb.resources.swift.mailboxes import Mailbox
from orchweb.stacks import operations
from orchweb.stacks.models import Run
from orchweb.stacks.workers import tasks
from tests.resources.infrastructure import cause
from tests.resources.support import ROLLBACK, attr, diagnostics, failing_after, ref
from tests.support import hot, resource

SIGNALLED = {
    "handle": resource("SwiftSignalHandle"),
    "wait": resource("SwiftSignal", handle=ref("handle"), timeout=60),
}


def container(**properties):
    return resource("OS::Swift::Container", **properties)


@pytest.mark.parametrize(
    "properties",
    [
        {"name": "a/b"},
        {"name": ".."},
        {"X-Container-Meta": {"a b": 1}},
        {"X-Container-Read": "a\nb"},
        {"X-Container-Meta": {"Orchweb": "x"}},
    ],
)
def test_what_no_url_or_header_can_hold_is_refused(properties):
    [found] = diagnostics(hot({"box": container(**properties)}))
    assert (found.code, found.path) == ("constraint", f"resources.box.properties.{next(iter(properties))}")


def test_a_name_belongs_to_one_stack(stacks, cloud):
    first, second = (stacks.create(hot({"box": container(name="site")})) for _ in range(2))
    assert cause(stacks, second).code == "name-taken"
    stacks.do("delete", second)
    assert stacks.do("check", first).state == "CHECK_COMPLETE"


def test_a_container_outlasts_a_rename_of_its_resource_that_is_rolled_back(stacks, cloud, writes):
    stack = stacks.create(hot({"box": container(name="site", PurgeOnDelete=True)}))
    renamed = {"other": container(name="site", PurgeOnDelete=True, **{"X-Container-Read": ".r:*"})}
    assert stacks.update(stack, hot(failing_after(renamed)), options=ROLLBACK).state == "ROLLBACK_COMPLETE"
    assert set(writes) == {"create container", "update container"}
    assert "x-container-read" not in cloud.get("container", "site")["headers"]


def test_orchwebs_own_url_stands_in_for_a_temporary_one(stacks):
    stack = stacks.start(hot(SIGNALLED, {"data": attr("wait", "data"), "url": ref("handle")}))
    url = reveal(stacks.until(stack, "handle", status="COMPLETE").attributes["endpoint"])
    assert Client().put(url, '{"data": "up", "more": 1}', HTTP_HOST="127.0.0.1").status_code == 200
    assert stacks.outputs(stacks.wait(stack)) == {"data": '{"1": "up"}', "url": url}


def test_a_rehearsal_assumes_the_signal(stacks):
    assert stacks.create(hot(SIGNALLED), options=operations.Options(rehearse=True)).state == "CREATE_COMPLETE"


def test_a_console_that_quotes_part_of_the_url_to_poll_does_not_give_its_signature_away(stacks, monkeypatch):
    """An agent that cannot reach Swift logs the URL without its host."""
    url = f"https://swift.invalid/v1/AUTH_p/c/o?temp_url_sig={'5e' * 32}&temp_url_expires=1"
    monkeypatch.setattr(tasks, "LOCAL", "another")
    monkeypatch.setattr(Mailbox, "url", lambda *arguments: url)
    stack = stacks.create(hot({"box": resource("DeployedServer", software_config_transport="POLL_TEMP_URL")}))
    assert url in str(reveal(stacks.resource(stack, "box").attributes))
    logged = f"Max retries exceeded with url: /v1/AUTH_p/c/o?{urlsplit(url).query}"
    assert "5e5e" not in Run.objects.get(pk=stack.pk).secrets.mask(logged)
