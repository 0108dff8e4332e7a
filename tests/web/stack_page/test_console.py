import pytest

from orchweb.accounts.models import Role
from orchweb.cloud.protocol import CloudError
from tests.resources.consoles import give_console, recorded
from tests.resources.infrastructure import server
from tests.support import hot, resource
from tests.web.support import client_of, text_of, url_of

SECRET = "tr0ub4dor-and-3"


@pytest.fixture
def stack(stacks):
    parameters = {"key": {"type": "string", "hidden": True, "default": SECRET}}
    main = hot({"web": resource("part.yaml"), "word": resource("Value", value=1)}, parameters=parameters)
    return stacks.create(main, {"part.yaml": hot({"box": server()})})


def test_only_a_server_has_the_tab_and_the_page_never_asks_the_cloud(stack, panel, monkeypatch):
    reads = give_console(monkeypatch, "booted")
    assert "Reading the console log" in panel(stack, "web.box", tab="console")
    assert "Console" not in panel(stack, "word")
    assert reads == []


@pytest.mark.parametrize("route", ["console.html", "console.txt"])
def test_the_log_is_masked_and_for_members_alone(stack, client, member, join, monkeypatch, route):
    give_console(monkeypatch, f"key={SECRET}\n")
    assert "key=******" in client.get(url_of(stack, route), {"of": "web.box", "reveal": 1}).text
    refused = client_of(join(member.project, Role.READER)).get(url_of(stack, route), {"of": "web.box"})
    assert "A reader cannot see" in refused.text
    assert "key=" not in refused.text
    assert client_of(join()).get(url_of(stack, route), {"of": "web.box"}).status_code == 404


def test_the_log_is_text_and_follows_cloud_inits_failure(stack, client, monkeypatch):
    give_console(monkeypatch, recorded("raw-failed").replace("install-the-shop", "<b>shop</b>"))
    response = client.get(url_of(stack, "console.html"), {"of": "web.box"})
    assert text_of(response).startswith("cloud-init failed on the server's user data: a script failed.")
    assert "<b>" not in response.text


def test_an_absent_log_is_explained(stack, client, monkeypatch):
    def shown(address):
        return text_of(client.get(url_of(stack, "console.html"), {"of": address}))

    def refuse(body):
        raise CloudError("Guest does not have a console available.")

    assert "The local cloud's servers do not boot." in shown("web.box")
    assert "word is not a server" in shown("word")
    give_console(monkeypatch, refuse)
    assert "The cloud gave no console log for web.box: Guest does not have a console" in shown("web.box")
