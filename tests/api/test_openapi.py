"""The OpenAPI document, and its page."""

import os
import subprocess
import sys

import pytest
from django.core.management import call_command
from django.test import Client
from jsonschema import Draft4Validator

from tests.api.support import Api
from tests.support import new_member
from tests.system.trust.routes import all_routes
from tests.system.trust.world import World


@pytest.fixture
def document(api):
    return api.get("http://testserver/api/openapi.json")


def strictly(schema):
    """As JSON Schema, which has no `nullable`, and with no keys allowed but those that are described."""
    if not isinstance(schema, dict):
        return schema
    strict = {key: strictly(part) for key, part in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        strict["additionalProperties"] = False
    return {"anyOf": [strict, {"type": "null"}]} if schema.get("nullable") else strict


def test_the_document_is_valid(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")


def test_it_has_every_action_but_the_redirect_and_the_catch_all(document):
    described = {
        operation["operationId"] for path in document["paths"].values() for operation in path.values()
    }
    routed = {
        f"{route.view.cls.__name__.removesuffix('ViewSet')}.{action}.{method}"
        for route in all_routes()
        for method, action in getattr(route.view, "actions", {}).items()
        if method != "head" and action not in ("look_up", "unknown")
    }
    assert described == routed


def test_every_read_answers_as_the_document_says(document):
    world, components = World(new_member(role="admin")), strictly(document["components"])
    owner, answered = Api(world.owner), set()
    reads = {path.rstrip("/"): operations.get("get") for path, operations in document["paths"].items()}
    for route in all_routes():
        path = str(route).replace("<", "{").replace(">", "}")
        if operation := reads.get(path):
            response = owner.send("GET", f"http://testserver{route.path(world.ids)}")
            answered.add(status := "4XX" if response.status_code // 100 == 4 else str(response.status_code))
            schema = operation["responses"][status]["content"]["application/json"]["schema"]
            Draft4Validator(strictly(schema) | {"components": components}).validate(response.json())
    assert answered == {"200", "300", "4XX"}


def test_both_need_a_sign_in_and_the_page_loads_nothing_from_elsewhere(member):
    browser = Client()
    assert browser.get("/api/openapi.json").status_code == 401
    assert browser.get("/api/").status_code == 302
    browser.force_login(member.user)
    page = browser.get("/api/").content.decode()
    assert "/static/drf_spectacular_sidecar/" in page
    assert "https://" not in page
    assert browser.get("/api/openapi.json").status_code == 200


@pytest.mark.slow
def test_an_idle_server_does_not_load_the_generator(tmp_path):
    script = "import sys, orchweb.wsgi, orchweb.urls; print(*sys.modules)"
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "orchweb.settings",
        "ORCHWEB_DATA_DIR": str(tmp_path),
    }
    loaded = set(subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split())
    assert "rest_framework.views" in loaded
    assert "drf_spectacular.openapi" not in loaded
