"""Drift and its repair in the API and the dashboard. `tests/cli/test_drift.py` has the command."""

import pytest

from orchweb.stacks.drift import schedule
from tests.api.support import Api
from tests.resources.drift.support import told
from tests.web.support import client_of, text_of, url_of

MARKUP = "<b>theirs</b>"


@pytest.fixture
def drifted(stacks, stack, rename):
    rename(MARKUP)
    return stacks.do("check", stack)


def test_the_api_lists_draws_plans_and_repairs_drift(member, drifted):
    api, path = Api(member), f"/stacks/{drifted.name}/{drifted.pk}"
    assert [stack["drifted"] for stack in api.get("/stacks")["stacks"]] == [True]
    assert [node["address"] for node in api.get(f"{path}/graph")["nodes"] if node["drifted"]] == ["site.net"]
    [drift] = api.get(f"{path}/plan", operation="repair")["changes"][1]["drift"]
    assert (drift["expected"], drift["found"], drift["repaired"]) == ("ours", MARKUP, True)
    assert api.change("POST", path, "/repair")["drifted"] is False


def test_heats_converge_repairs(stacks, member, drifted):
    api, path = Api(member), f"/stacks/{drifted.name}/{drifted.pk}"
    assert api.change("PATCH", path, body={})["drifted"] is True
    assert api.change("PATCH", path, body={"converge": True})["drifted"] is False


def test_the_api_sets_the_schedule_for_an_admin_alone(member, join, stack):
    api, other = Api(member), Api(join(member.project))
    for wrong in ({}, {"minutes": 1}, {"minutes": "soon"}, {"minutes": 10**12}):
        assert "minutes" in api.refused("PUT", "/check_schedule", wrong)
    assert "admin" in other.refused("PUT", "/check_schedule", {"minutes": 60}, expect=403)
    api.call("PUT", "/check_schedule", {"minutes": 60})
    shown = other.get("/check_schedule")["check_schedule"]
    assert (shown["minutes"], [entry["stack_name"] for entry in shown["stacks"]]) == (60, [stack.name])
    assert api.call("DELETE", "/check_schedule") == {"check_schedule": {"minutes": None, "stacks": []}}


def test_a_reader_sees_drift_as_text_in_the_list_and_on_the_graph_and_cannot_repair(member, join, drifted):
    client = client_of(join(member.project, "reader"))
    listed, page = client.get("/", {"status": "drifted"}), client.get(url_of(drifted))
    for response in (listed, page):
        assert f'name should be "ours", but is "{MARKUP}"' in text_of(response)
        assert (MARKUP in response.text, "style-drifted" in response.text) == (False, True)
    assert "Repair…" not in text_of(page)
    assert client.post(url_of(drifted, "repair/")).status_code == 403


def test_the_repair_page_shows_its_plan_and_then_repairs(stacks, member, drifted):
    client = client_of(member)
    page = client.get(url_of(drifted, "repair/"))
    assert f'put right name should be "ours", but is "{MARKUP}"' in text_of(page)
    client.post(
        url_of(drifted, "repair/"), {"after": drifted.operation_id, "confirmed": page.context["plan"].digest}
    )
    assert (stacks.wait(drifted).state, told(stacks, drifted)) == ("UPDATE_COMPLETE", [])
    assert "nothing has drifted" in text_of(client.get(url_of(drifted, "repair/")))


def test_the_schedules_page_is_for_all_to_read_and_an_admin_to_change(member, join, drifted):
    admin, other = client_of(member), client_of(join(member.project))
    assert other.post("/scheduled-checks/", {"minutes": 60}).status_code == 403
    assert admin.post("/scheduled-checks/", {"minutes": 7}).status_code == 400
    admin.post("/scheduled-checks/", {"minutes": 60})
    assert "Every hour" in (text := text_of(other.get("/scheduled-checks/")))
    assert drifted.name in text
    admin.post("/scheduled-checks/", {"minutes": ""})
    assert schedule.minutes_of(member.project_id) is None
