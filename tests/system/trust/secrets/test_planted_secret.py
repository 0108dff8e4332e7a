"""Looks for the world's secrets behind every route and link, in the log, and on disk."""

import html
import re
import subprocess
from urllib.parse import parse_qsl, urljoin, urlsplit

import pytest
from django.conf import settings
from django.contrib import admin
from django.db import connection
from django.urls import reverse

from orchweb.accounts.models import Role
from orchweb.resources.catalogue import find_type
from tests.support import hot, new_member, resource
from tests.system.trust.routes import all_routes
from tests.system.trust.visitors import Visitor
from tests.system.trust.world import PLANTED, SECRETS

QUERIES = {
    "graph": ["as=dot", "as=svg"],
    "resources": ["nested_depth=5&with_detail=true"],
    "events": ["nested_depth=5"],
    "detail": ["show_nested=true"],
    "provenance": ["path=outputs.url", "path=node.parameters.pin", "path=node.job.attributes.deploy_stderr"],
}
FOR_MEMBERS = re.compile(
    r"/v1/\w+/(stacks/detail|software_\w+.*|stacks/[^/]+/[^/]+"
    r"(|/(outputs/.*|template|environment|files|export|snapshots.*|operations/\d+|diagnosis|resources(/[^/]+(/metadata)?)?)))"
)
"""Where Heat's API gives a member true values too."""
_LINK = re.compile(r'(?:href="|"href":"|data-src=")([^"#]+)')


def kind_of(url):
    """Of links that differ only in a detail, such as the node selected beside a file, one is followed."""
    query, path = dict(parse_qsl(url.query)), re.sub(r"events/.*", "", url.path)
    if "value" in query:  # The server is given no secret, so one of its many values stands for the rest.
        return path, re.sub(r"(\.box\.\w+)\..*", r"\1", query["value"])
    telling = (key for key in ("file", "operation", "of", "view", "tab", "node") if key in query)
    return path, query.get(next(telling, ""))


@pytest.fixture(scope="module")
def seen_by_owner(world):
    """The text at every route, for our own stack and for the copy, and at each kind of link from there."""
    copy = {"stack_id": world.copy.pk, "stack_name": world.copy.name, "resources/name": "echo"}
    routes = [route for route in all_routes() if not route.is_admin]
    paths = list({route.path(ids): None for ids in (world.ids, world.ids | copy) for route in routes})
    paths += [f"{path}?{query}" for path in paths for query in QUERIES.get(path.rpartition("/")[2], ())]
    owner, texts, kinds = Visitor(world.owner), {}, set()
    for path in paths:
        texts[path] = owner.send("GET", path).text
        for link in _LINK.findall(texts[path]):
            url = urlsplit(urljoin(path, html.unescape(link)))
            is_ours = url.netloc in ("", "testserver") and "stacks/" in url.path
            if is_ours and "reveal" not in url.query and kind_of(url) not in kinds:
                kinds.add(kind_of(url))
                paths.append(url._replace(scheme="", netloc="").geturl())
    return texts


def test_the_secrets_are_there_to_be_found(world):
    owner = Visitor(world.owner)
    base = "/v1/{project}/stacks/{stack_name}/{stack_id}".format(**world.ids)
    shown = "".join(owner.send("GET", f"{base}/{part}").text for part in ("export", "snapshots"))
    assert [way for way, secret in SECRETS.items() if secret not in shown] == [
        "cloud",
        "draft",
        "foreign",
        "webhook",
    ]
    assert SECRETS["draft"] in owner.send("GET", f"/stacks/{world.stack.pk}/edit/preview/?reveal").text
    assert SECRETS["foreign"] in str(world.copy.revision.load().files)
    assert SECRETS["new"] in world.stack.deployments.get().output_values["deploy_stderr"]


def test_a_member_finds_them_only_where_heat_gives_them_too(seen_by_owner):
    holding = [url for url, text in seen_by_owner.items() if PLANTED in text]
    assert [url for url in holding if not FOR_MEMBERS.fullmatch(urlsplit(url).path)] == []
    assert holding
    assert any("with ******" in text for url, text in seen_by_owner.items() if "output.txt" in url)


def test_a_reader_finds_none_even_by_asking(world, seen_by_owner):
    reader = Visitor(new_member(world.owner.project, Role.READER))
    asking = {url: f"{url}{'&' if '?' in url else '?'}reveal=true" for url in seen_by_owner}
    # Some of the API's routes refuse a parameter that they do not know.
    asking |= {url: url for url in seen_by_owner if url.startswith("/v1/") and "/provenance" not in url}
    found = {url: reader.send("GET", url).text for url in asking.values()}
    assert [url for url, text in found.items() if PLANTED in text] == []
    assert any("with ******" in text for text in found.values())


def test_no_page_of_the_admin_console_has_one(world):
    console, urls = Visitor(new_member(role="admin", is_staff=True, is_superuser=True)), []
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        urls.append(reverse(f"{name}_changelist"))
        rows = world.rows(model)
        failed = [] if rows is None else [row for row in rows if getattr(row, "status", "") == "FAILED"]
        chosen = rows if model.__name__ in ("Stack", "Resource") else failed or (rows or [])[:1]
        urls += [reverse(f"{name}_change", args=[row.pk]) for row in chosen]
    answers = {url: console.send("GET", url) for url in urls}
    assert [url for url, answer in answers.items() if PLANTED in answer.text or answer.status >= 400] == []
    assert any("with ******" in answer.text for answer in answers.values())


def test_the_log_has_none_even_from_a_bug_that_quotes_one(world, log, stacks, monkeypatch):
    def break_down(self, resource, context):
        raise RuntimeError(f"Could not store {resource['value']}")

    monkeypatch.setattr(type(find_type("OS::Heat::TestResource")), "create", break_down)
    main = hot(
        {"buggy": resource("TestResource", value={"get_param": "password"})},
        parameters={"password": {"type": "string", "hidden": True}},
    )
    stack = stacks.create(main, parameters={"password": SECRETS["new"]})
    assert PLANTED not in f"{stack.reason} {stacks.report(stack).to_json()}"
    assert "Could not store ******" in log.getvalue()
    assert [line for line in log.getvalue().splitlines() if f"{PLANTED}-" in line] == []


def test_no_file_in_the_data_directory_has_one(world):
    def files_with(text):
        # Another process reads them: closing a file here would drop this process's SQLite locks on it.
        command = ["grep", "--recursive", "--files-with-matches", "--fixed-strings", text, settings.DATA_DIR]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()

    if connection.vendor == "sqlite":
        assert any("orchweb.sqlite3" in name for name in files_with(world.stack.name))
    assert files_with(f"{PLANTED}-") == []
