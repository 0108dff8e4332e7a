import json
import logging
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, transaction
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from orchweb import logs
from orchweb.stacks.models import Worker
from orchweb.stacks.storage.store import LeasedStore
from tests.support import hot, resource


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO, "orchweb")
    caplog.handler.setFormatter(logs.JsonFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


def samples(response):
    families = text_string_to_metric_families(response.content.decode())
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


def test_with_no_database_the_server_is_alive_but_not_ready(backend, monkeypatch):
    def down():
        raise OperationalError("connection refused")

    assert Client().get("/readyz").json() == {"status": "ok", "worker": True}
    monkeypatch.setattr(Worker, "living", down)
    client = Client(raise_request_exception=False)
    assert [client.get(path).status_code for path in ("/livez", "/readyz", "/metrics")] == [200, 503, 503]


def test_metrics_count_stacks_workers_and_requests(stacks):
    failed = ("orchweb_stacks", "CREATE", "FAILED")
    before = samples(Client().get("/metrics")).get(failed, 0)
    stacks.create(hot({"bad": resource("TestResource", fail=True)}))
    after = samples(Client().get("/metrics"))
    assert after[failed] > before
    assert after[("orchweb_workers",)] == 1
    assert after["orchweb_request_seconds_count", "GET", "/metrics", "200"] >= 1


@pytest.mark.parametrize(
    ("exposed", "token", "given", "status"),
    [
        (True, "", "", 401),
        (False, "right", "wrong", 401),
        (True, "right", "é", 401),
        (True, "right", "right", 200),
    ],
)
def test_beyond_loopback_metrics_need_their_token(backend, settings, exposed, token, given, status):
    settings.EXPOSED, settings.METRICS_TOKEN = exposed, token
    assert Client().get("/metrics", headers={"Authorization": f"Bearer {given}"}).status_code == status


@pytest.mark.parametrize(("given", "kept"), [("from-the-proxy", True), ('" forged="1', False), ("", False)])
def test_a_request_is_logged_by_its_id_and_route_and_not_by_its_path(backend, logged, given, kept):
    request_id = Client().post("/signal/planted.secret", headers={"X-Request-ID": given})["X-Request-ID"]
    [line] = [line for line in logged() if line.get("request_id") == request_id and "status" in line]
    assert (request_id == given, line["message"]) == (kept, "POST /signal/<str:credential>")
    assert "planted" not in str(logged())


def test_a_workers_traceback_names_its_stack_and_no_secret(stacks, logged, monkeypatch):
    def leak(kind, resource, context):
        raise KeyError(resource["value"])

    monkeypatch.setattr("orchweb.resources.heat.value.Value.create", leak)
    hidden = {"word": {"type": "string", "hidden": True}}
    template = hot({"one": resource("Value", value={"get_param": "word"})}, parameters=hidden)
    stack = stacks.create(template, parameters={"word": "planted-heron"})
    [line] = [line for line in logged() if "exception" in line]
    assert (line["stack_id"], "KeyError" in line["exception"]) == (str(stack.pk), True)
    assert "planted-heron" not in line["exception"]


def test_the_console_shows_workers_and_their_leases(stacks):
    console = Client()
    console.force_login(User.objects.create_superuser(f"root-{uuid4().hex[:8]}"))
    with transaction.atomic():
        stack = stacks.start(hot())
        store = LeasedStore.claim(stack.pk)
    assert Worker.own_name() in console.get("/admin/stacks/worker/").text
    page = console.get("/admin/stacks/run/", {"q": stack.name, "lease": "held"}).text
    assert f"Leased to {Worker.own_name()}" in page
    assert console.get(f"/admin/stacks/run/{stack.pk}/change/").status_code == 200
    assert console.get("/admin/stacks/intent/").status_code == 200
    store.release(None)
