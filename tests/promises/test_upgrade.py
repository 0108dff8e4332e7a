"""Promise 8: this release opens the database of every release so far, and finishes its runs."""

import json
import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from orchweb.cli.errors import CannotRunError
from orchweb.cli.server.database import prepare_database
from tests.cli.support import Site, browser
from tests.promises.keep_release import DUMPS, PASSWORD, RELEASES, query
from tests.support import eventually


@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASES.iterdir()))
def test_an_earlier_releases_runs_are_finished(tmp_path, release):
    facts = json.loads((RELEASES / release / "facts.json").read_text())
    site = Site(tmp_path, embedded=True, ORCHWEB_SECRET_KEY=facts["key"])
    (site.data / "local-cloud").mkdir(parents=True)
    for dump, file in DUMPS.items():
        with closing(sqlite3.connect(site.data / file)) as database:
            database.executescript((RELEASES / release / dump).read_text())

    def states():
        return {one["stack_name"]: one["stack_status"] for one in site.api("GET", "/stacks").json()["stacks"]}

    def objects():
        return sorted(query(site, DUMPS["ledger.sql"], "SELECT kind FROM objects"))

    with site.serving():
        assert states()["waiting"] == "CREATE_IN_PROGRESS"
        browser().post(site.url + facts["signal"], json={}).raise_for_status()
        eventually(lambda: "CREATE_IN_PROGRESS" not in states().values())
        assert states() == {
            "failed": "CREATE_FAILED",
            "waiting": "CREATE_COMPLETE",
            "killed": "CREATE_COMPLETE",
        }
        assert site.report("explain", "waiting")["outputs"] == {"word": facts["word"], "password": PASSWORD}
        assert [one["resource"] for one in site.report("explain", "failed")["diagnostics"]] == ["bad"]
        assert objects() == [("port",), ("server",), ("volume",), ("volume",)]
        for one in site.api("GET", "/stacks").json()["stacks"]:
            site.api("DELETE", f"/stacks/{one['stack_name']}/{one['id']}").raise_for_status()
        eventually(lambda: not states())
        assert objects() == []


def test_a_database_of_a_later_release_is_refused(backend):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("stacks", "9999_from_the_future")
    try:
        with pytest.raises(CannotRunError, match="A later release"):
            prepare_database()
    finally:
        recorder.record_unapplied("stacks", "9999_from_the_future")
