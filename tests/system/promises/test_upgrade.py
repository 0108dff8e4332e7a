"""Promise 8: this release opens the data directory of every release so far, and finishes its runs."""

import json
import sqlite3
from contextlib import closing
from uuid import UUID

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from orchweb.cli.errors import CannotRunError
from orchweb.cli.server.database import prepare_database
from tests.cli.support import browser
from tests.cloud import kinds
from tests.support import eventually
from tests.system.promises.keep_release import DUMPS, RELEASES, finish, links, path_of, query, shown, states
from tests.system.promises.kept_stacks import AT_REST, HIDDEN, PASSWORD, groups, replaced
from tests.system.safety.site import ProgramSite


@pytest.fixture(params=sorted(folder.name for folder in RELEASES.iterdir()))
def release(request):
    return RELEASES / request.param


@pytest.fixture
def facts(release):
    return json.loads((release / "facts.json").read_text())


@pytest.fixture
def kept(tmp_path, release, facts):
    """The data directory as that release left it. Its events are kept, however old they have become."""
    site = ProgramSite(tmp_path, embedded=True, ORCHWEB_SECRET_KEY=facts["key"], ORCHWEB_KEEP_EVENTS_DAYS="0")
    (site.data / "local-cloud").mkdir(parents=True)
    for dump, file in DUMPS.items():
        with closing(sqlite3.connect(site.data / file)) as database:
            database.executescript((release / dump).read_text())
    return site


def test_an_earlier_releases_stacks_open_whole_finish_and_are_deleted(kept, facts):
    with kept.serving(), kept.local_cloud() as cloud:
        assert {name: shown(kept, name) for name in AT_REST} == facts["stacks"]
        assert links(cloud) == facts["links"]
        for name in states(kept):
            for rest in ("template", "environment", "files", "graph", "export", "snapshots"):
                answer = kept.api("GET", f"{path_of(kept, name)}/{rest}")
                assert answer.ok, (name, rest, answer.text)

        assert states(kept)["waiting"] == "CREATE_IN_PROGRESS"
        browser().post(kept.url + facts["signal"], json={}).raise_for_status()
        eventually(lambda: "CREATE_IN_PROGRESS" not in states(kept).values())
        assert states(kept) == {
            "failed": "CREATE_FAILED",
            "replaced": "UPDATE_FAILED",
            "rolled-back": "ROLLBACK_COMPLETE",
            "groups": "UPDATE_COMPLETE",
            "undeleted": "DELETE_FAILED",
            "saved": "SNAPSHOT_COMPLETE",
            "hidden": "CREATE_COMPLETE",
            "waiting": "CREATE_COMPLETE",
            "killed": "CREATE_COMPLETE",
        }
        assert kept.report("explain", "waiting")["outputs"] == {"word": facts["word"], "password": PASSWORD}
        for name in ("waiting-disk", "killed-disk"):
            assert len(cloud.objects(kinds.VOLUME, name=name)) == 1

        [snapshot] = cloud.objects(kinds.VOLUME_SNAPSHOT)
        cloud.delete(kinds.VOLUME_SNAPSHOT, snapshot["id"])
        assert {name: finish(kept, name, "DELETE") for name in states(kept)} == dict.fromkeys(
            [*AT_REST, "waiting", "killed"]
        )
    for table in ("objects", "addresses"):
        assert query(kept, DUMPS["ledger.sql"], f"SELECT * FROM {table}") == []


def test_the_last_good_files_deploy_again_with_their_ids_and_links(kept, facts):
    with kept.serving(), kept.local_cloud() as cloud:
        before = links(cloud)
        assert (len(before["servers"]), len(before["volumes"])) == (2, 2)
        assert finish(kept, "replaced", "PUT", json=replaced(changed=False)) == "UPDATE_COMPLETE"
        assert {"links": links(cloud), "outputs": shown(kept, "replaced")["outputs"]} == facts["good"]

        for name, files in {"groups": groups(), "rolled-back": AT_REST["rolled-back"][0]}.items():
            assert finish(kept, name, "PUT", json=files) == "UPDATE_COMPLETE"
            now, then = shown(kept, name), facts["stacks"][name]
            assert [listed[::2] for listed in now["resources"]] == [
                listed[::2] for listed in then["resources"]
            ]
            assert now["outputs"] == then["outputs"]


def test_an_earlier_releases_stacks_have_no_drift_until_someone_changes_them(kept):
    def drift(name):
        changes = kept.api("GET", f"{path_of(kept, name)}/plan", params={"operation": "repair"}).json()[
            "changes"
        ]
        return [found["property"] for change in changes for found in change["drift"]]

    with kept.serving(), kept.local_cloud() as cloud:
        assert finish(kept, "replaced", "PUT", json=replaced(changed=False)) == "UPDATE_COMPLETE"
        for name in ("replaced", "rolled-back", "groups", "saved", "hidden"):
            assert (name, drift(name)) == (name, [])
        [port] = cloud.objects(kinds.PORT, name="hidden-port")
        cloud.update(kinds.PORT, port["id"], {"security_groups": []})
        assert drift("hidden") == ["security_groups"]
        assert kept.run("check", "hidden", "--repair").returncode == 0
        assert cloud.get(kinds.PORT, port["id"])["security_groups"] == port["security_groups"]


def test_an_earlier_releases_stacks_have_a_base_for_patches_and_say_who_cancelled(kept):
    with closing(sqlite3.connect(kept.data / DUMPS["database.sql"])) as database, database:
        [(undone, key)] = database.execute("SELECT undoes_id, stack_id FROM stacks_operation WHERE undoes_id")
        database.execute("UPDATE stacks_operation SET cancelled = 1 WHERE id = ?", [undone])
        database.execute(
            "UPDATE accounts_auditentry SET subject = ?, time = '2999-01-01 00:00:00' "
            "WHERE id = (SELECT max(id) FROM accounts_auditentry)",
            [f"CANCEL rolled-back ({UUID(key)})"],
        )
    with kept.serving(), browser() as user:
        user.get(kept.link)
        page = user.get(f"{kept.url}/stacks/{UUID(key)}/history/").text
        assert "Cancelled by <b>admin</b>" in page
        assert f'name="base" value="{undone}"' in page
        assert "An earlier release did not record" in page


def test_a_snapshot_that_saved_no_data_is_not_restored(kept, facts):
    with kept.serving():
        path = path_of(kept, "saved")
        [snapshot] = kept.api("GET", f"{path}/snapshots").json()["snapshots"]
        answer = kept.api("POST", f"{path}/snapshots/{snapshot['id']}/restore")
        assert 400 <= answer.status_code < 500
        message = answer.json()["error"]["message"]
        assert "saved_disk" in message
        assert "saved_box" in message
        assert shown(kept, "saved") == facts["stacks"]["saved"]


def test_hidden_values_that_were_stored_in_the_clear_no_longer_are(kept):
    def in_the_clear():
        files = {path.name: path.read_bytes() for path in kept.data.rglob("*") if path.is_file()}
        return {
            (use, name) for use, value in HIDDEN.items() for name in files if value.encode() in files[name]
        }

    assert {use for use, _ in in_the_clear()} == set(HIDDEN)
    with kept.serving():
        assert in_the_clear() == set()
        with kept.local_cloud() as cloud:
            assert finish(kept, "hidden", "PUT", json=AT_REST["hidden"][0]) == "UPDATE_COMPLETE"
            [port] = cloud.objects(kinds.PORT, name="hidden-port")
            assert [fixed_ip["ip_address"] for fixed_ip in port["fixed_ips"]] == [HIDDEN["address"]]
            assert cloud.get(kinds.KEY_PAIR, HIDDEN["key_name"])
    assert in_the_clear() == set()


def test_a_database_of_a_later_release_is_refused(backend):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("stacks", "9999_from_the_future")
    try:
        with pytest.raises(CannotRunError, match="A later release"):
            prepare_database()
    finally:
        recorder.record_unapplied("stacks", "9999_from_the_future")
