"""On a real cloud, drift shows without anyone having asked for a check."""

from collections import Counter
from threading import Barrier

import pytest

from orchweb.cloud.openstack.cloud import OpenStackCloud
from orchweb.engine.drift.batches import BATCH
from orchweb.engine.plan.planner import preview
from orchweb.stacks import clouds, operations
from tests.resources.drift.support import told
from tests.resources.infrastructure import neutron
from tests.resources.support import ref
from tests.support import PATIENCE, blueprint, hot

NETS = hot({name: neutron("Net", name=name) for name in "abc"})


@pytest.fixture
def stack(stacks, stand_in, far):
    stack = stacks.create(NETS, options=far)
    stand_in.things["networks"][stacks.ids(stack)["a"]]["name"] = "theirs"
    return stack


def test_what_no_list_shows_is_read_by_itself_and_all_at_once(stacks, stack, monkeypatch):
    def get(*args, **kwargs):
        together.wait(PATIENCE)
        return real_get(*args, **kwargs)

    together, real_get = Barrier(3), OpenStackCloud.get
    monkeypatch.setattr(OpenStackCloud, "get", get)
    monkeypatch.setattr(OpenStackCloud, "among", lambda *args: [])
    changes = preview(operations.plan_update(stacks.member, stack, blueprint(NETS))).changes
    assert [[drift.kind for drift in change.drift] for change in changes] == [["changed"], [], []]


@pytest.mark.parametrize(("count", "lists"), [(10, 1), (BATCH + 2, 2)])
def test_a_plan_reads_objects_and_looks_their_ids_up_by_the_batch(
    stacks, stand_in, far, monkeypatch, count, lists
):
    monkeypatch.setattr("tests.cloud.openstack.stand_in.PAGE", 1000)
    nets = {f"net{n}": neutron("Net") for n in range(count)}
    subnets = {f"sub{n}": neutron("Subnet", network=ref(f"net{n}"), cidr="10.9.0.0/24") for n in range(count)}
    stack = stacks.create(template := hot(nets | subnets), options=far)
    stand_in.seen.clear()
    assert operations.plan_update(stacks.member, stack, blueprint(template)).diagnostics == []
    read = Counter(path.rpartition("/")[2] for _, path, _ in stand_in.seen)
    assert read == {"networks": 2 * lists, "subnets": lists}
    stand_in.seen.clear()
    assert stacks.update(stack, template).state == "UPDATE_COMPLETE"
    assert Counter(path.rpartition("/")[2] for _, path, _ in stand_in.seen) == read


def test_a_plan_shows_drift_beside_what_it_keeps(stacks, stand_in, stack):
    del stand_in.things["networks"][stacks.ids(stack)["b"]]
    validation = operations.plan_update(stacks.member, stack, blueprint(NETS))
    assert [
        (change.action, [drift.kind for drift in change.drift]) for change in preview(validation).changes
    ] == [
        ("keep", ["changed"]),
        ("keep", ["gone"]),
        ("keep", []),
    ]
    assert [(found.code, found.line) for found in validation.diagnostics] == [("drift", 6), ("drift", 7)]


def test_an_update_that_changes_nothing_still_warns(stacks, stack):
    assert told(stacks, stacks.update(stack, NETS)) == ['a has drifted: name should be "a", but is "theirs".']


def test_a_refused_password_marks_nothing_as_failed_and_a_plan_says_that_it_is_blind(stacks, stand_in, stack):
    stand_in.password = "another"
    clouds._connection.cache_clear()
    for operation in (operations.check, operations.repair):
        with pytest.raises(operations.UnsupportedError, match="authentication"):
            operation(stacks.member, stack)
    assert stacks.wait(stack).state == "CREATE_COMPLETE"
    [warning] = operations.plan_update(stacks.member, stack, blueprint(NETS)).diagnostics
    assert warning.message.startswith("This plan may not show all drift.")


def test_an_answer_that_cannot_be_compared_fails_no_plan_and_no_update(stacks, stack, monkeypatch):
    monkeypatch.setattr(OpenStackCloud, "among", lambda *args: ["no object"])
    [warning] = operations.plan_update(stacks.member, stack, blueprint(NETS)).diagnostics
    assert (warning.severity, warning.code) == ("warning", "internal-error")
    assert stacks.update(stack, NETS).state == "UPDATE_COMPLETE"
