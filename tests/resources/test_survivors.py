"""An object that still exists, and has held data, outlives a failed action on it."""

import pytest

from orchweb.cloud.local.services.servers import Servers
from orchweb.cloud.local.services.volumes import Volumes
from orchweb.cloud.protocol import ConflictError
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.infrastructure import NETWORK, cause, held, neutron, server, volume, wiring
from tests.resources.support import ROLLBACK, failing_after, ref
from tests.support import blueprint, hot


def test_a_volume_whose_delete_was_refused_is_taken_back_and_the_plan_knows(stacks, cloud):
    stack = stacks.create(hot({"disk": volume()}))
    cloud.create(kinds.VOLUME_SNAPSHOT, {"volume_id": stacks.ids(stack)["disk"]}, "")
    before = stacks.ids(stack)
    assert stacks.update(stack, hot()).state == "UPDATE_FAILED"
    again = blueprint(hot({"disk": volume()}))
    assert preview(operations.plan_update(stacks.member, stack, again)).losses == []
    assert (stacks.update(stack, again).state, stacks.ids(stack)) == ("UPDATE_COMPLETE", before)


@pytest.fixture
def unextendable(monkeypatch):
    show = Volumes.show
    monkeypatch.setattr(Volumes, "extend", lambda self, body, fields: self.update(body, {"stuck": True}))
    monkeypatch.setattr(
        Volumes,
        "show",
        lambda self, body: show(self, body) | ({"status": "error_extending"} if "stuck" in body else {}),
    )


def test_a_volume_that_was_not_extended_is_kept_by_a_rollback_and_by_a_retry(stacks, cloud, unextendable):
    stack = stacks.create(hot({"disk": volume()}))
    before = held(cloud)
    stacks.update(stack, hot({"disk": volume(size=2)}), options=ROLLBACK)
    assert (stack.state, held(cloud)) == ("ROLLBACK_COMPLETE", before)
    stacks.update(stack, hot({"disk": volume(size=2)}), options=operations.Options(disable_rollback=True))
    assert (stacks.do("retry", stack).state, held(cloud)) == ("UPDATE_FAILED", before)


@pytest.mark.parametrize("options", [None, ROLLBACK])
def test_the_last_good_files_deploy_although_a_failed_update_grew_a_volume(stacks, cloud, options):
    stack = stacks.create(hot({"disk": volume()}))
    before = held(cloud)
    assert (
        stacks.update(stack, hot(failing_after({"disk": volume(size=2)})), options=options).state
        != "ROLLBACK_FAILED"
    )
    assert (stacks.update(stack, hot({"disk": volume()})).state, held(cloud)) == ("UPDATE_COMPLETE", before)


@pytest.mark.parametrize("entry", [{"network": "private", "floating_ip": ref("ip")}, {"port": ref("port")}])
def test_a_locked_server_is_taken_back(stacks, cloud, monkeypatch, entry):
    def template(data):
        parts = {
            "ip": neutron("FloatingIP", floating_network="public"),
            "port": neutron("Port", network="private"),
        }
        return hot(parts | {"box": server(user_data=data, networks=[entry])})

    def locking(real):
        def guarded(self, body, *fields):
            if body["id"] == locked:
                raise ConflictError("The instance is locked.")
            return real(self, body, *fields)

        return guarded

    stack = stacks.create(template("one"))
    before, locked = wiring(cloud), stacks.ids(stack)["box"]
    for name in ("delete", "detach_interface"):
        monkeypatch.setattr(Servers, name, locking(getattr(Servers, name)))
    stacks.update(stack, template("two"), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)


def test_a_server_that_an_update_left_in_error_is_kept_until_it_is_marked_unhealthy(
    stacks, cloud, monkeypatch
):
    monkeypatch.setattr(Servers, "resize", lambda self, body, fields: self.update(body, {"status": "ERROR"}))
    stack = stacks.create(hot({"box": server()}))
    before = stacks.ids(stack)
    stacks.update(stack, hot({"box": server(flavor="m1.small")}))
    assert (stacks.do("retry", stack).state, stacks.ids(stack)) == ("UPDATE_FAILED", before)
    assert "unhealthy" in cause(stacks, stack).hint
    operations.mark_health(stacks.member, stacks.resource(stack, "box"), unhealthy=True)
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"


def test_a_soft_deleted_server_is_deleted_for_good_so_that_its_subnet_can_go(stacks, cloud, monkeypatch):
    delete = Servers.delete
    monkeypatch.setattr(Servers, "delete", lambda self, body: self.update(body, {"status": "SOFT_DELETED"}))
    monkeypatch.setattr(Servers, "force_delete", lambda self, body, fields: delete(self, body), raising=False)
    stack = stacks.create(hot(NETWORK | {"box": server(networks=[{"network": ref("net")}])}))
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})
