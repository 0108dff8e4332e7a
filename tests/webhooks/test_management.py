"""Adding, testing and removing webhooks: in the dashboard, the API and the admin console."""

import html

import pytest

from orchweb.accounts.models import Role
from orchweb.webhooks import couriers, operations
from orchweb.webhooks.models import HOSTS
from tests.api.support import Api
from tests.support import eventually
from tests.web.support import client_of, text_of
from tests.webhooks.support import CREDENTIAL

CONSOLE = "/admin/webhooks/webhook/"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "url", "fault"),
    [
        ("chat", "http://{host}/", "of this name already"),
        ("a\tb", "http://{host}/", "control characters"),
        ("new", "http://localhost:{port}/", "may not call localhost:{port}. Its operator"),
        ("new", "{host}/hook", "starts with https://"),
        ("new", "ftp://{host}/", "starts with https://"),
        ("new", "http://me:pw@{host}/", "no user name"),
        ("new", "http://[{host}/", "starts with https://"),
        ("new", "http://{host}/a b", "Percent-encode"),
        ("new", "http://{host}/é", "Percent-encode"),
    ],
)
def test_each_way_in_refuses_alike(join, member, webhook, receiver, name, url, fault):
    url, fault = (text.format(host=receiver.host, port=receiver.server_port) for text in (url, fault))
    page = client_of(member).post("/webhooks/", {"name": name, "url": url})
    console = client_of(join(is_staff=True, is_superuser=True)).post(
        f"{CONSOLE}add/", {"project": member.project_id, "name": name, "receiver": url}
    )
    assert (page.status_code, page.context["form"]["url"].value()) == (400, url)
    assert fault in text_of(page)
    assert fault in text_of(console)
    assert fault in Api(member).refused("POST", "/webhooks", {"name": name, "url": url})
    assert member.project.webhooks.get() == webhook


def test_with_no_allowed_host_the_page_says_whom_to_ask(member):
    page = client_of(member).get("/webhooks/")
    assert f"operator to list its host in {HOSTS}" in text_of(page)
    assert "Add the webhook" not in page.text


def test_a_project_has_only_so_many(member, webhook, receiver, monkeypatch):
    monkeypatch.setattr(operations, "MAX_WEBHOOKS", 1)
    assert "Remove one first" in Api(member).refused("POST", "/webhooks", {"name": "b", "url": receiver.url})


@pytest.mark.parametrize("role", [Role.READER, Role.MEMBER])
def test_only_an_admin_sees_them(join, member, webhook, role):
    other = join(member.project, role)
    client = client_of(other)
    assert "Webhooks" not in text_of(client.get("/"))
    for url in ("/webhooks/", f"/webhooks/{webhook.pk}/", f"/webhooks/{webhook.pk}/remove/"):
        assert client.get(url).status_code == 403
    assert "Only an admin" in Api(other).refused("GET", "/webhooks", expect=403)


def test_the_api_adds_tests_lists_and_removes(member, receiver):
    api = Api(member)
    added = api.call("POST", "/webhooks", {"name": "ci", "url": receiver.url}, expect=201)["webhook"]
    secret, path = added.pop("secret"), f"/webhooks/{added['id']}"
    assert (api.get("/webhooks"), added["origin"]) == ({"webhooks": [added]}, f"http://{receiver.host}")

    sent = api.call("POST", f"{path}/test", expect=202)["delivery"]
    eventually(lambda: couriers.dispatch() or api.get(f"{path}/deliveries")["deliveries"][0]["answer"])
    [delivery], [request] = api.get(f"{path}/deliveries")["deliveries"], receiver.received
    assert delivery == sent | {
        "status": "delivered",
        "tries": 1,
        "answer": "The answer was 204 No Content.",
        "next_try_time": None,
    }
    assert request.verified(secret) == delivery["body"]

    api.call("DELETE", path, expect=204)
    api.refused("DELETE", path, expect=404)
    assert [(entry.deed, entry.subject) for entry in member.project.audit_entries.all()] == [
        (deed, f"ci, to http://{receiver.host}") for deed in ("removed-webhook", "added-webhook")
    ]


def test_the_admin_console_adds_tests_lists_and_removes(join, member, receiver):
    client = client_of(join(is_staff=True, is_superuser=True))
    fields = {"project": member.project_id, "name": "ci", "receiver": receiver.url}
    answer = client.post(f"{CONSOLE}add/", fields, follow=True)
    webhook = member.project.webhooks.get()
    assert webhook.secret in html.unescape(answer.text)

    client.post(CONSOLE, {"action": "send_test", "_selected_action": webhook.pk})
    delivery = eventually(lambda: couriers.dispatch() or webhook.deliveries.exclude(answer="").first())
    pages = [f"{CONSOLE}{webhook.pk}/change/", f"/admin/webhooks/delivery/{delivery.pk}/change/"]
    shown = " ".join(text_of(client.get(url)) for url in pages)
    assert f"http://{receiver.host}" in shown
    assert "204 No Content" in shown
    assert [word for word in (webhook.secret, CREDENTIAL) if word in shown] == []

    client.post(f"{CONSOLE}{webhook.pk}/delete/", {"post": "yes"})
    assert not member.project.webhooks.exists()
    assert member.project.audit_entries.first().deed == "removed-webhook"
