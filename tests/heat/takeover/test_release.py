"""Heat deletes the stack only once every policy has taken hold, wherever a release is interrupted."""

import re

import pytest

from orchweb.heat.access import connect_as_user
from orchweb.heat.client import HeatError
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.takeover.holding import Holder
from orchweb.heat.takeover.release import Release, ReleaseRefusedError
from orchweb.hot.limits import Limits
from tests import CHECKOUT
from tests.heat.support import recorded, refusal
from tests.heat.takeover.support import down


def release_of(heat, origin=None, note_deleting=lambda is_deleting: None):
    reading = Reading.from_json(recorded("ledger") | {"origin": origin or heat.url})
    return Release(connect_as_user(None), Holder.of(reading), Limits(), note_deleting)


def run(heat):
    release = release_of(heat)
    while release.step():
        pass


def test_each_stack_is_updated_from_the_root_down_and_then_the_root_is_deleted(heat):
    run(heat)
    order = [url.rpartition("/")[2] for method, url in heat.requests if method != "GET"]
    office, keys = (heat.listed(address)["physical_resource_id"] for address in ("office", "office.keys"))
    assert order == [heat.root_id, office, keys, heat.root_id]
    assert heat.writes == ["PATCH", "PATCH", "PATCH", "DELETE"]
    assert heat.harmed == []


def test_the_delete_is_noted_before_it_is_sent(heat):
    noted = []
    release = release_of(heat, note_deleting=lambda is_deleting: noted.append((is_deleting, heat.writes)))
    while release.step():
        pass
    assert noted[-1] == (True, ["PATCH"] * 3)
    assert [is_deleting for is_deleting, _ in noted].count(True) == 1


def test_a_rehearsal_counts_what_is_retained_and_only_reads(heat):
    assert release_of(heat).rehearse() == 8
    assert heat.writes == []


@pytest.mark.slow
@pytest.mark.parametrize("write", range(4))
@pytest.mark.parametrize("moment", ["unsent", "unanswered", "running", "ended"])
def test_a_release_that_is_cut_off_around_any_write_loses_nothing_and_can_be_finished(heat, write, moment):
    """Between two writes it only reads, and keeps nothing, so these are all the states that it can leave."""

    def cut(method, url):
        since = (
            heat.requests[::-1].index(next(sent for sent in heat.requests[::-1] if sent[0] != "GET"))
            if heat.writes
            else 0
        )
        is_due = len(heat.writes) > write and since >= {"running": 1, "ended": 2}.get(moment, 0)
        return down(method, url) if is_due else None

    setattr(heat, "after" if moment == "unanswered" else "before", cut)
    with pytest.raises(HeatError):
        run(heat)
    assert heat.harmed == []
    heat.before = heat.after = lambda method, url: None
    run(heat)
    assert heat.is_deleted
    assert heat.harmed == []


@pytest.mark.parametrize("outcome", ["UPDATE_FAILED", "ROLLBACK_COMPLETE"])
def test_a_template_that_says_retain_is_not_enough(heat, outcome):
    heat.outcome = outcome
    for _ in range(2):
        with pytest.raises(ReleaseRefusedError, match="has not taken hold"):
            run(heat)
    assert heat.writes == ["PATCH", "PATCH"]
    heat.outcome, heat.reading["stack"]["stack_status"] = "UPDATE_COMPLETE", "CHECK_COMPLETE"
    run(heat)
    assert heat.harmed == []


def test_a_heat_that_ignores_an_update_is_not_told_to_delete(heat):
    heat.before = lambda method, url: (202, "") if method == "PATCH" and "keys" in url else None
    with pytest.raises(ReleaseRefusedError, match="has not taken hold"):
        run(heat)
    assert "DELETE" not in heat.writes


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda heat: heat.listed("salt").update(physical_resource_id="new"),
            "since the stack was taken over",
        ),
        (
            lambda heat: heat.listed("office.safe").update(resource_status="CHECK_FAILED"),
            "office.safe is CHECK_FAILED",
        ),
        (lambda heat: heat.templates[heat.root_id]["resources"].pop("sign"), "no longer have"),
        (lambda heat: heat.snapshots.append({"id": "kept"}), "snapshots"),
        (lambda heat: heat.reading["stack"].update(stack_status="DELETE_FAILED"), "failed to delete"),
    ],
)
def test_nothing_is_written_to_a_stack_that_an_update_or_a_delete_would_harm(heat, spoil, words):
    spoil(heat)
    with pytest.raises(ReleaseRefusedError, match=words):
        run(heat)
    assert heat.writes == []


def test_only_the_heat_that_had_the_stack_can_say_that_it_is_gone(heat):
    heat.faults["/stacks/"] = refusal(404, "It could not be found.")
    assert release_of(heat).step() is None
    with pytest.raises(ReleaseRefusedError, match="does not have it"):
        release_of(heat, "http://127.0.0.1:1/v1/other").step()


def test_no_other_module_can_write_to_a_heat():
    writing = re.compile(r"_session\.(?!get\b|auth\b|timeout\b)|\b_Writer\b")
    modules = (CHECKOUT / "orchweb/heat").rglob("*.py")
    assert [path.name for path in modules if writing.search(path.read_text())] == ["release.py"]
