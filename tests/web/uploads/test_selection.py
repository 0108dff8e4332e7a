"""A file that a stack does not use refuses nothing, in any form. One that it does use is named."""

import json
import stat
import zipfile

import pytest
from msgspec.structs import replace

from orchweb.web.uploads import selection
from tests.support import hot, resource
from tests.web.forms.support import FilesPage
from tests.web.forms.zips import zipped
from tests.web.support import text_of

MAIN = hot({"note": resource("Value", value={"get_file": "note.txt"})})
SITE = {"site/main.yaml": MAIN, "site/note.txt": "x" * 900}


def link(path):
    entry = zipfile.ZipInfo(path)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.fixture(autouse=True)
def little_room(settings):
    settings.LIMITS = replace(settings.LIMITS, bundle_bytes=2000)


BURDENS = {
    "a large image": lambda name: {"folder": SITE | {f"site/{name}": b"\x89" * 5000}},
    "a large image in a zip": lambda name: {"files": {"a.zip": zipped(SITE | {f"site/{name}": bytes(5000)})}},
    "a link": lambda name: {
        "files": {
            "a.zip": zipped(
                {
                    **{path: text for path, text in SITE.items() if name not in path},
                    link(f"site/{name}"): "x",
                    link("site/.venv/bin/python"): "x",
                }
            )
        }
    },
    "unreadable": lambda name: {
        "folder": {path: text for path, text in SITE.items() if name not in path},
        "unsent": json.dumps({f"site/{name}": None}),
    },
}


@pytest.mark.parametrize("url", ["/stacks/new/", "/inspect/", "/locate/"])
@pytest.mark.parametrize("burden", BURDENS)
def test_an_unused_file_is_left_out_by_name(client, url, burden):
    form = FilesPage(client, url).attach(**BURDENS[burden]("logo.png"))

    assert form.files == SITE
    assert "site/logo.png" in form.text


@pytest.mark.parametrize("burden", BURDENS)
def test_a_used_file_that_was_left_out_says_why(client, burden):
    refused = FilesPage(client).attach(**BURDENS[burden]("note.txt")).send(name="mine")

    assert refused.status_code == 400
    assert "site/note.txt was left out, because it" in text_of(refused)


def test_smaller_files_that_nothing_names_do_not_crowd_out_one_that_is_used(client, monkeypatch):
    monkeypatch.setattr(selection, "MAX_FILES", 3)
    form = FilesPage(client).attach(folder={f"site/{number}.bin": "x" * 400 for number in range(9)} | SITE)

    assert SITE.items() <= form.files.items()


def test_an_earlier_file_that_nothing_names_makes_room_for_one_that_is_used(client):
    form = FilesPage(client).attach({"logo.png": "x" * 1500}).attach(folder=SITE)

    assert form.files == SITE
    assert "There is no room for logo.png." in form.text
