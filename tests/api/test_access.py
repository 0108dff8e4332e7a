"""Every route, as a member, a reader, an outsider and nobody."""

import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.test import Client

from orchweb.accounts.models import Token
from orchweb.api.urls import PROJECT, STACK, urlpatterns
from tests.api.support import AWAITING, ECHO, group, links, row_of, text, value
from tests.support import eventually, hot, resource

ROUTES = [
    (method.upper(), str(pattern.pattern))
    for pattern in urlpatterns
    if str(pattern.pattern).startswith(PROJECT)
    for method in pattern.callback.actions
    if method != "head"
]


def fill(route, project, stack):
    row = row_of(stack)
    known = {
        "project": project,
        "stack_name": row.name,
        "stack_id": row.pk,
        "name": "echo",
        "operation_id": 1,
    }
    return "http://testserver/" + re.sub(r"<\w+:(\w+)>", lambda part: str(known.get(part[1], uuid4())), route)


@pytest.mark.slow
def test_every_route_needs_a_live_token(api):
    stack, expired = api.create(ECHO), Token.objects.issue(api.member, "old", timedelta(0))[1]
    for headers in ({}, {"X-Auth-Token": "wrong"}, {"X-Auth-Token": expired}):
        stranger = Client(headers=headers)
        stranger.force_login(api.member.user)
        for method, route in ROUTES:
            response = stranger.generic(method, fill(route, api.member.project_id, stack))
            assert (response.status_code, response.json()["code"]) == (401, 401), route


def test_another_projects_stacks_are_not_found(api, outsider):
    stack = api.create(ECHO, stack_name="web")
    for method, route in ROUTES:
        outsider.refused(method, fill(route, api.member.project_id, stack), expect=404)
        if route.startswith(STACK):
            outsider.refused(method, fill(route, outsider.member.project_id, stack), expect=404)
    for name in ("web", row_of(stack).pk):
        outsider.refused("GET", f"/stacks/{name}", expect=404)
    assert outsider.get("/stacks", show_nested=True, tenant=api.member.project_id)["stacks"] == []


def test_a_reader_changes_nothing(api, reader):
    stack = api.create(ECHO)
    for method, route in ROUTES:
        url = fill(route, api.member.project_id, stack)
        if url.endswith(("/validate", "/stacks/preview")):
            reader.call(method, url, {"stack_name": "s", "template": ECHO})
        elif method != "GET":
            reader.refused(method, url, {}, expect=403)


@pytest.mark.slow
def test_a_known_path_answers_options_and_refuses_other_methods(api):
    response = api.send("OPTIONS", "/stacks")
    assert (response.status_code, response["Allow"]) == (204, "GET, POST, HEAD, OPTIONS")
    stack = api.create(ECHO)
    for _, route in ROUTES:
        url = fill(route, api.member.project_id, stack)
        api.call("OPTIONS", url, expect=204)
        for method in {"GET", "POST", "PUT", "PATCH", "DELETE"} - {
            allowed for allowed, same in ROUTES if same == route
        }:
            api.refused(method, url, expect=405)


@pytest.mark.slow
@pytest.mark.parametrize("secret", ["@1", "@long-enough-to-find"])
def test_a_reader_sees_no_secret_anywhere(api, reader, secret):
    pin = {"get_param": "pin"}
    safe = hot(outputs={"code": {"get_param": "code"}}, parameters={"code": text(f"{secret}d", hidden=True)})
    resources = {
        "echo": value(pin) | {"metadata": {"pin": pin}},
        "many": group(1, "e.yaml", word=pin),
        "safe": resource("safe.yaml", code=f"{secret}p"),
        "config": resource("SoftwareConfig", config=pin),
        "install": resource(
            "SoftwareDeployment",
            config={"get_resource": "config"},
            server="s",
            input_values={"x": pin},
            signal_transport="NO_SIGNAL",
        ),
    }
    stack = api.create(
        hot(resources, {"shown": pin}, parameters={"pin": text(f"{secret}t", hidden=True)}),
        files={"e.yaml": ECHO, "safe.yaml": safe, "env.yaml": f"parameters:\n  pin: '{secret}e'\n"},
        environment_files=["env.yaml"],
        parameters={"pin": secret},
        template_name="main.yaml",
    )
    api.call("POST", f"{stack}/snapshots", {})
    assert api.outputs(api.wait(stack)) == {"shown": secret}
    assert api.show(stack)["parameters"]["pin"] == "******"

    urls = ["/stacks/detail?show_nested=true", "/software_deployments", "/software_deployments/metadata/s"]
    for stack_links in map(links, api.get("/stacks", show_nested=True)["stacks"]):
        parts = ["template", "environment", "files", "export", "snapshots", "operations", "diagnosis"]
        parts += ["graph", "resources?with_detail=true"]
        urls += [stack_links["self"], *(f"{stack_links['self']}/{part}" for part in parts)]
    for kind in ("resources", "events", "operations"):
        urls += [links(item)["self"] for item in api.get(f"{stack}/{kind}", nested_depth=5)[kind]]
    urls += [f"{stack}/outputs/shown", f"{stack}/resources/echo/metadata"]
    assert [url for url in urls if secret in str(reader.get(url))] == []


def test_a_reader_does_not_get_a_signal_url(api, reader):
    api.start(AWAITING)
    assert "/signal/" in str(
        eventually(lambda: api.get("/software_deployments/metadata/elsewhere")["metadata"])
    )
    assert "/signal/" not in str(reader.get("/software_deployments/metadata/elsewhere"))
