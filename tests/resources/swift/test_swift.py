"""On the local cloud. `tests/system/openstack/services` has the real Swift."""

import pytest
from django.test import Client

from orchweb.hot.values import reveal
from orchweb.stacks import operations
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
    [{"name": "a/b"}, {"name": ".."}, {"X-Container-Meta": {"a b": 1}}, {"X-Container-Read": "a\nb"}],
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
