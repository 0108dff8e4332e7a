"""A repair is an update: it has a plan, and what it destroys needs consent."""

from itertools import count

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import CloudAction, CloudError, PassingError
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.drift.support import checked, open_port, told
from tests.resources.infrastructure import held, neutron, server, volume
from tests.resources.support import ROLLBACK, failing_after, ref
from tests.support import blueprint, hot, resource
from tests.system.promises.faults import FAULTS, Saboteur

NET = {"net": neutron("Net", name="ours")}
RENAMED = ['net has drifted: name should be "ours", but is "theirs".']


@pytest.fixture
def renamed(stacks, cloud):
    stack = stacks.create(hot(NET))
    cloud.update(kinds.NETWORK, stacks.ids(stack)["net"], {"name": "theirs"})
    return stack


def refuse(*args, **kwargs):
    raise CloudError("Not now.")


def test_a_plain_update_leaves_drift_and_goes_on_saying_so(stacks, renamed, writes):
    stacks.do("check", renamed)
    [change] = preview(operations.plan_update(stacks.member, renamed, blueprint(hot(NET)))).changes
    assert (change.action, [drift.repaired for drift in change.drift]) == ("keep", [False])
    assert told(stacks, stacks.update(renamed, blueprint(hot(NET), strict=True))) == RENAMED
    assert (renamed.state, writes) == ("UPDATE_COMPLETE", [])


def test_drift_ends_when_the_template_says_the_same(stacks, renamed):
    assert checked(stacks, renamed) == RENAMED
    assert told(stacks, stacks.update(renamed, hot({"net": neutron("Net", name="theirs")}))) == []


def test_an_update_can_repair_beside_its_own_changes(stacks, cloud, renamed):
    stacks.update(
        renamed,
        hot({"net": neutron("Net", name="ours", tags=["a"])}),
        options=operations.Options(repair=True),
    )
    found = cloud.get(kinds.NETWORK, stacks.ids(renamed)["net"])
    assert (found["name"], found["tags"]) == ("ours", ["a"])


def test_drift_that_is_turned_off_on_its_line_is_neither_told_nor_repaired(stacks, cloud):
    main = hot({"net": neutron("Net", name="ours", shared=False)}).replace(
        "ours", "ours  # orchweb: ignore[drift]"
    )
    net_id = stacks.ids(stack := stacks.create(main))["net"]
    cloud.update(kinds.NETWORK, net_id, {"name": "theirs", "shared": True})
    assert checked(stacks, stack) == ["net has drifted: shared should be false, but is true."]
    stacks.do("repair", stack)
    assert [cloud.get(kinds.NETWORK, net_id)[key] for key in ("name", "shared")] == ["theirs", False]


def _lose_the_volume(cloud, ids):
    cloud.delete(kinds.VOLUME, ids["it"])


def _rebuild(cloud, ids):
    cloud.act(kinds.SERVER, ids["it"], CloudAction.REBUILD, {"imageRef": "theirs"})


@pytest.mark.parametrize(("definition", "tamper"), [(volume(), _lose_the_volume), (server(), _rebuild)])
def test_what_a_repair_replaces_or_erases_needs_consent_and_no_protection(
    stacks, cloud, writes, definition, tamper
):
    stack = stacks.create(hot({"it": definition}))
    tamper(cloud, stacks.ids(stack))
    writes.clear()
    with pytest.raises(operations.UnconfirmedError) as unconfirmed:
        operations.repair(stacks.member, stack, confirmed="none")
    operations.protect(stacks.member, stack)
    with pytest.raises(operations.ProtectedError):
        operations.repair(stacks.member, stack)
    assert writes == []
    operations.unprotect(stacks.member, stack)
    assert checked(stacks, stacks.do("repair", stack, confirmed=unconfirmed.value.plan.digest)) == []


def test_protection_lets_a_repair_in_place_through(stacks, renamed):
    operations.protect(stacks.member, renamed)
    assert checked(stacks, stacks.do("repair", renamed, confirmed="none")) == []


@pytest.mark.parametrize(("definition", "tamper"), [(volume(), _lose_the_volume), (server(), _rebuild)])
def test_a_loss_that_comes_after_the_plan_is_not_acted_on(
    stacks, cloud, writes, monkeypatch, definition, tamper
):
    def plan_and_tamper(*args):
        plan = preview(*args)
        tamper(cloud, ids)
        writes.clear()
        return plan

    ids = stacks.ids(stack := stacks.create(hot({"it": definition})))
    monkeypatch.setattr("orchweb.stacks.operations.deploy.preview", plan_and_tamper)
    stacks.do("repair", stack)
    assert [found.code for found in stacks.report(stack).diagnostics if found.is_error] == ["unplanned"]
    assert (writes, stacks.ids(stack)) == ([], ids)


def test_what_only_a_replacement_could_undo_stays_and_says_so(stacks, cloud):
    ids = stacks.ids(stack := stacks.create(hot({"box": server(flavor_update_policy="REPLACE")})))
    cloud.act(kinds.SERVER, ids["box"], CloudAction.RESIZE, {"flavorRef": "2"})
    cloud.act(kinds.SERVER, ids["box"], CloudAction.CONFIRM_RESIZE)
    [drift] = stacks.report(stacks.do("repair", stack)).diagnostics
    assert drift.message == 'box has drifted: flavor should be "m1.tiny", but is "m1.small".'
    assert (drift.hint.startswith("No update in place"), stacks.ids(stack)) == (True, ids)


def test_an_object_that_is_made_again_is_given_to_those_that_used_it(stacks, cloud):
    parts = {"port": neutron("Port", network="private"), "box": server(networks=[{"port": ref("port")}])}
    ids = stacks.ids(stack := stacks.create(hot(parts)))
    cloud.delete(kinds.PORT, ids["port"])
    assert checked(stacks, stacks.do("repair", stack)) == []
    assert cloud.get(kinds.PORT, stacks.ids(stack)["port"])["device_id"] == ids["box"]


def test_a_refused_repair_can_be_retried(stacks, renamed, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(LocalCloud, "update", refuse)
        assert stacks.do("repair", renamed).state == "UPDATE_FAILED"
    assert checked(stacks, stacks.do("retry", renamed)) == []


def test_a_refused_repair_fails_neither_its_rollback_nor_a_later_update(stacks, renamed, monkeypatch):
    stacks.update(renamed, hot(NET), options=ROLLBACK)
    monkeypatch.setattr(LocalCloud, "update", refuse)
    assert stacks.do("repair", renamed).state == "ROLLBACK_COMPLETE"
    assert stacks.update(renamed, hot(NET)).state == "UPDATE_COMPLETE"
    assert checked(stacks, renamed) == RENAMED


def test_a_cloud_that_cannot_be_read_refuses_a_repair_and_leaves_what_was_known(stacks, renamed, monkeypatch):
    stacks.do("check", renamed)
    monkeypatch.setattr(LocalCloud, "get", refuse)
    with pytest.raises(operations.UnsupportedError, match=r"Nothing was repaired\. net could not be read"):
        operations.repair(stacks.member, renamed)
    assert told(stacks, renamed) == RENAMED


def test_a_repair_neither_resizes_a_scaled_group_nor_replaces_what_every_update_does(stacks, cloud):
    change = {"adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
    parts = {
        "fleet": resource("AutoScalingGroup", min_size=1, max_size=3, desired_capacity=1, resource=volume()),
        "grow": resource("ScalingPolicy", auto_scaling_group_id=ref("fleet"), **change),
        "port": neutron("Port", network="private", replacement_policy="REPLACE_ALWAYS"),
    }
    stacks.signal(stack := stacks.create(hot(parts)), "grow")
    stacks.wait(stack)
    before = held(cloud)
    cloud.update(kinds.PORT, stacks.ids(stack)["port"], {"name": "theirs"})
    assert checked(stacks, stacks.do("repair", stack, confirmed="none")) == []
    assert (held(cloud), len(before[kinds.VOLUME])) == (before, 2)


@pytest.mark.parametrize("repair", [False, True])
def test_a_repair_does_not_finish_an_update_that_failed(stacks, renamed, repair):
    stacks.update(renamed, hot(failing_after(NET)), options=operations.Options(repair=repair))
    with pytest.raises(operations.UnsupportedError, match="Retry it first"):
        operations.repair(stacks.member, renamed)


WIRED = NET | {
    "firewall": neutron("SecurityGroup", rules=[{"protocol": "icmp"}]),
    "box": server(networks=[{"network": "private"}], security_groups=[ref("firewall")]),
    "disk": volume(),
}


def _tamper_with_all(cloud, ids):
    cloud.update(kinds.NETWORK, ids["net"], {"name": "theirs"})
    open_port(cloud, ids["firewall"])
    cloud.act(kinds.SERVER, ids["box"], CloudAction.ATTACH_INTERFACE, {})
    cloud.update(kinds.SERVER, ids["box"], {"status": "SHUTOFF"})
    cloud.delete(kinds.VOLUME, ids["disk"])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["write-lost", "killed-after-call"])
def test_a_repair_ends_the_same_wherever_its_worker_dies(stacks, cloud, monkeypatch, fault):
    stack = stacks.create(hot(WIRED))
    saboteur = Saboteur(monkeypatch, stack.project_id)
    census = saboteur.census()
    for nth in count(1):
        _tamper_with_all(cloud, stacks.ids(stack))
        operations.repair(stacks.member, stack)
        saboteur.struck = False
        saboteur.arm(FAULTS[fault], nth)
        saboteur.finish(stack)
        saboteur.disarm()
        assert (stack.state, told(stacks, stack), saboteur.census()) == ("UPDATE_COMPLETE", [], census)
        if not saboteur.struck:
            break
    assert nth > 3


@pytest.mark.parametrize("rollback", [False, True])
def test_a_cancelled_repair_hides_no_drift_and_the_next_one_finishes(stacks, cloud, monkeypatch, rollback):
    def cancel_and_delete(*args, **kwargs):
        monkeypatch.setattr(LocalCloud, "delete", delete)
        operations.cancel(stacks.member, stack, rollback=rollback)
        raise PassingError("Not now.")

    stack, delete = stacks.create(hot(WIRED)), LocalCloud.delete
    census = {kind: len(ids) for kind, ids in held(cloud).items()}
    _tamper_with_all(cloud, stacks.ids(stack))
    monkeypatch.setattr(LocalCloud, "delete", cancel_and_delete)
    assert stacks.do("repair", stack).state == ("ROLLBACK_COMPLETE" if rollback else "UPDATE_FAILED")
    plan = operations.plan_repair(stacks.member, stack)
    assert {str(change.address) for change in plan.changes if change.drift} >= {"box"}
    assert checked(stacks, stacks.do("repair", stack)) == []
    assert {kind: len(ids) for kind, ids in held(cloud).items()} == census
