"""An allowed Heat or Keystone cannot send the server on to a host that is not allowed."""

import threading

import pytest

from tests.heat.support import PASSWORD, Replay
from tests.web.support import answer_to, client_of, text_of


@pytest.fixture
def servers(monkeypatch):
    with Replay() as allowed, Replay() as other:
        monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", allowed.root.removeprefix("http://"))
        for server in (allowed, other):
            server.play("shop")
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield allowed, other
        allowed.shutdown()
        other.shutdown()


def test_a_heat_in_the_catalogue_must_be_allowed_too(servers, member):
    keystone, other = servers
    keystone.url = other.url
    auth = f"auth_url: '{keystone.root}/identity', username: ann, password: {PASSWORD}, project_id: admin"
    form = {"stack": other.name, "clouds_yaml": f"clouds: {{prod: {{auth: {{{auth}}}}}}}"}

    response = answer_to(client_of(member).post("/inspect/", form))

    assert f"may not call {other.root.removeprefix('http://')}" in text_of(response)
    assert other.requests == []


@pytest.mark.parametrize("redirected", ["/stacks/", "/(template|files|events|resources)"])
def test_a_heat_s_redirect_is_not_followed(servers, member, redirected):
    heat, other = servers
    heat.faults[redirected] = 302, {}, {"Location": f"{other.url}/stacks/{heat.name}/elsewhere"}

    client = client_of(member)
    response = answer_to(client.post("/inspect/", {"stack": heat.name, "endpoint": heat.url}))
    response = client.get(response.url) if response.status_code == 302 else response

    assert "is not one of Heat's (status 302)" in text_of(response)
    assert other.requests == []
