"""Looks for the world's secrets behind every route and link, in the log, and on disk."""

import html
import logging
import re
import subprocess
from collections import deque
from urllib.parse import parse_qsl, urljoin, urlsplit

from django.conf import settings
from django.contrib import admin
from django.db import connection
from django.urls import reverse

from orchweb.accounts.models import Role
from tests.trust.routes import all_routes
from tests.trust.visitors import Visitor
from tests.trust.world import PLANTED, SECRETS, new_member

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


def crawl(world, visitor, also=""):
    """Yield each URL with its text: every route, and one of each kind of link that those lead to."""
    paths = [route.path(world.ids) for route in all_routes() if not route.is_admin]
    paths += [f"{path}?{query}{also}" for path in paths for query in QUERIES.get(path.rpartition("/")[2], ())]
    pending, kinds = deque(paths), set()
    while pending:
        yield (url := pending.popleft()), (text := visitor.send("GET", url).text)
        for link in _LINK.findall(text):
            parts = urlsplit(urljoin(url, html.unescape(link)))
            target = parts._replace(scheme="", netloc="").geturl()
            query = dict(parse_qsl(parts.query, keep_blank_values=True))
            kind = re.sub(r"events/.*", "", parts.path), *(query.get(key) for key in ("node", "tab", "file"))
            is_ours = parts.netloc in ("", "testserver") and "stacks/" in parts.path
            if is_ours and "reveal" not in query and kind not in kinds:
                kinds.add(kind)
                pending.append(target)


def test_the_secrets_are_there_to_be_found(world):
    owner = Visitor(world.owner)
    base = "/v1/{project}/stacks/{stack_name}/{stack_id}".format(**world.ids)
    shown = "".join(owner.send("GET", f"{base}/{part}").text for part in ("export", "snapshots"))
    assert [way for way, secret in SECRETS.items() if secret not in shown] == ["cloud"]
    assert SECRETS["new"] in world.stack.deployments.get().output_values["deploy_stderr"]


def test_a_reader_finds_none_even_by_asking(world):
    reader = Visitor(new_member(world.owner.project, Role.READER))
    found = dict(crawl(world, reader, "&reveal=true"))
    pages = [url for url in found if "node=" in url and "tab=" not in url]
    found |= {url: reader.send("GET", f"{url}&reveal").text for url in pages}
    assert [url for url, text in found.items() if PLANTED in text] == []
    assert any("with ******" in found[url] for url in pages)


def test_a_member_finds_them_only_where_heat_gives_them_too(world):
    holding = [url for url, text in crawl(world, Visitor(world.owner)) if PLANTED in text]
    assert [url for url in holding if not FOR_MEMBERS.fullmatch(urlsplit(url).path)] == []
    assert holding


def test_no_page_of_the_admin_console_has_one(world):
    console, urls = Visitor(new_member(is_staff=True, is_superuser=True)), []
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        urls.append(reverse(f"{name}_changelist"))
        rows = world.rows(model)
        failed = [] if rows is None else [row for row in rows if getattr(row, "status", "") == "FAILED"]
        chosen = rows if model.__name__ in ("Stack", "Resource") else failed or (rows or [])[:1]
        urls += [reverse(f"{name}_change", args=[row.pk]) for row in chosen]
    answers = {url: console.send("GET", url) for url in urls}
    assert [url for url, one in answers.items() if PLANTED in one.text or one.status != 200] == []
    assert any("with ******" in one.text for one in answers.values())


def test_the_log_has_none(world, log):
    assert log
    assert [
        line for one in log if PLANTED in (line := f"{logging.Formatter().format(one)} {vars(one)}")
    ] == []


def test_no_file_in_the_data_directory_has_one(world):
    def files_with(text):
        # Another process reads them: closing a file here would drop this process's SQLite locks on it.
        command = ["grep", "--recursive", "--files-with-matches", "--fixed-strings", text, settings.DATA_DIR]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()

    if connection.vendor == "sqlite":
        assert any("orchweb.sqlite3" in name for name in files_with(world.stack.name))
    assert files_with(f"{PLANTED}-") == []
