"""A plan, a take-over and a release that start from a copy, in the dashboard and in the API."""

import json
import re

import pytest

from orchweb.accounts.models import Role
from orchweb.inspections import releasing
from orchweb.inspections.models import FreshReading
from orchweb.stacks.models import HeatOwner
from tests.heat.support import PASSWORD, recorded, refusal
from tests.heat.takeover.support import LEDGER, SAFE_CODE, down
from tests.inspections.test_copies import call, uploads
from tests.support import eventually, hot
from tests.web.support import client_of, stack_at, text_of, url_of

FIELDS = {"name": "ledger", "cloud": "local", "parameters": f"password={PASSWORD}\r\nsafe_code={SAFE_CODE}"}


def answered(send, *arguments):
    """Send a request again once a worker has read Heat for it."""
    while (answer := send(*arguments)).status_code == 202:
        eventually(lambda: not FreshReading.objects.exclude(due_at=None).exists())
    return answer


@pytest.fixture
def client(member):
    return client_of(member)


@pytest.fixture
def copy(client, heat):
    return stack_at(client.post("/inspect/", {"stack": heat.name, "endpoint": heat.url}))


@pytest.fixture
def taken(client, copy, stacks):
    shown = answered(client.post, url_of(copy, "take-over/"), FIELDS)
    assert "This takes over 11 resources" in text_of(shown)
    assert PASSWORD not in shown.text
    confirmed = re.search(r'name="confirmed" value="(.*?)"', shown.text)[1]
    return stacks.wait(
        stack_at(answered(client.post, url_of(copy, "take-over/"), FIELDS | {"confirmed": confirmed}))
    )


def step_until(stack, condition):
    """Each step is taken at once, whether by this thread or by the worker."""

    def step():
        releasing.take_step(str(stack.pk))
        return condition(HeatOwner.objects.filter(pk=stack.pk).first())

    eventually(step)


@pytest.fixture(autouse=True)
def _no_pause(monkeypatch):
    monkeypatch.setattr(releasing, "PAUSE", releasing.PAUSE * 0)


def test_a_copys_page_leads_to_what_heat_would_do(client, copy, heat):
    assert url_of(copy, "plan/") in client.get(url_of(copy)).text
    fields = {"parameters": "salt_length=9\ntitle=<b>x"}
    answer = answered(lambda: client.post(url_of(copy, "plan/"), fields | uploads(LEDGER)))
    assert "salt replaced, as length changes its data is lost" in text_of(answer)
    assert "With env.yaml, over the settings" in text_of(answer)
    assert "<b>x" not in answer.text
    assert heat.listed("salt")["attributes"]["value"] not in answer.text
    assert heat.writes == []


def test_the_api_plans_and_takes_over_from_a_copy(client, member, copy, heat):
    planned = answered(
        call, client, member, "POST", f"/inspections/{copy.pk}/plan", {"template": hot()}
    ).json()
    assert {change["change"] for change in planned["changes"]} == {"delete"}
    body = {"copy": str(copy.pk), "parameters": {"password": PASSWORD, "safe_code": SAFE_CODE}}
    assert len(answered(call, client, member, "POST", "/takeovers/preview", body).json()["resources"]) == 11
    assert answered(call, client, member, "POST", "/takeovers", body).status_code == 201
    assert heat.writes == []


@pytest.mark.parametrize("reading", [{"stack": 5}, {"stack": {"id": "x", "stack_status": "CREATE_COMPLETE"}}])
def test_a_reading_that_is_not_whole_is_refused(client, member, reading):
    assert call(client, member, "POST", "/takeovers", {"reading": reading}).status_code == 400


def test_a_heat_that_is_gone_is_said_on_the_form(client, copy, heat):
    heat.before = down
    answer = answered(client.post, url_of(copy, "take-over/"), FIELDS)
    assert answer.status_code == 400
    assert "Heat is down" in text_of(answer)


def test_the_page_says_who_else_owns_the_stack_and_shows_a_reader_no_secret(taken, member, join, heat):
    reader = join(member.project, Role.READER)
    page = (client := client_of(reader)).get(url_of(taken))
    assert "Heat still owns these resources" in text_of(page)
    assert "Release it" not in text_of(page)
    parts = ("", "/environment", "/files", "/export", "/diagnosis")
    shown = page.text + "".join(
        call(client, reader, "GET", f"/stacks/ledger/{taken.pk}{part}").text for part in parts
    )
    for secret in (PASSWORD, SAFE_CODE, heat.listed("salt")["attributes"]["value"]):
        assert secret not in shown


def test_a_worker_releases_the_stack_once_that_is_confirmed_and_says_why_it_stopped(client, taken, heat):
    assert "cannot be undone" in text_of(client.get(url_of(taken, "release/")))
    assert heat.writes == []
    heat.before = lambda method, url: refusal(400, f"{PASSWORD} is bad.") if len(heat.writes) > 1 else None
    client.post(url_of(taken, "release/"))
    step_until(taken, lambda owner: owner.problem)
    assert "The release has stopped." in text_of(page := client.get(url_of(taken)))
    assert PASSWORD not in page.text

    heat.before = lambda method, url: None
    client.post(url_of(taken, "release/"))
    step_until(taken, lambda owner: owner is None)
    taken.refresh_from_db()
    assert taken.protected == []
    assert (heat.is_deleted, heat.harmed) == (True, [])


def test_a_stack_is_given_back_after_a_question(client, taken, stacks, heat):
    assert "forgotten here" in text_of(client.get(url_of(taken, "give-back/")))
    client.post(url_of(taken, "give-back/"))
    assert stacks.wait(taken).deleted_at
    assert heat.writes == []


def test_no_request_waits_for_heat(client, copy, heat):
    heat.faults[""] = heat.hang
    assert client.post(url_of(copy, "take-over/"), FIELDS).status_code == 202
    heat.closing.set()


def test_another_stack_of_the_same_files_is_taken_over_too_but_no_object_twice(client, member, taken):
    def preview(reading):
        body = {"reading": reading, "stack_name": "twin", "parameters": {"password": "a", "safe_code": "b"}}
        return call(client, member, "POST", "/takeovers/preview", body)

    twin = json.loads(json.dumps(first := recorded("ledger")).replace(first["stack"]["id"], "twin"))
    assert "holds it already" in preview(twin).text
    for body in twin["resources"]:
        body["physical_resource_id"] = body["physical_resource_id"] and f"twin-{body['physical_resource_id']}"
    assert preview(twin).status_code == 200
