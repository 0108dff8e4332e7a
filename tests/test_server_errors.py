"""What a request gets while the database is down."""

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, connection

from tests.web.support import client_of


@pytest.fixture
def during_an_outage(member, caplog):
    User.objects.filter(pk=member.user_id).update(is_staff=True)
    client = client_of(member)
    client.raise_request_exception = False

    def refuse(*query):
        raise OperationalError("connection refused")

    def get(path, **headers):
        with connection.execute_wrapper(refuse):
            response = client.get(path.format(project=member.project_id), headers=headers)
        assert (response.status_code, response["Retry-After"]) == (503, "5")
        assert "out of service: connection refused" in caplog.text
        assert "Traceback" not in caplog.text
        return response

    return get


@pytest.mark.parametrize("path", ["/", "/tokens/", "/admin/", "/sign-in/", "/no-such-page/"])
def test_a_browser_gets_a_page(during_an_outage, path):
    assert "<h1>orchweb cannot use its database</h1>" in during_an_outage(path, accept="text/html").text


@pytest.mark.parametrize("path", ["/v1/{project}/stacks", "/api/openapi.json", "/metrics"])
def test_other_clients_get_heats_error(during_an_outage, path):
    body = during_an_outage(path, x_auth_token="ow_any").json()
    assert (body["code"], body["error"]["type"]) == (503, "HTTPServiceUnavailable")
    assert "database is down" in body["error"]["message"]
