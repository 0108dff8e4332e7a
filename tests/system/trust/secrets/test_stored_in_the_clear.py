"""An upgrade takes the hidden values that release 0.1.0 stored out of every file, and loses nothing."""

import sqlite3
import sys
from contextlib import closing

import pytest

from tests.cli.support import Site, browser
from tests.support import eventually
from tests.system.trust.secrets.stored_in_the_clear import DUMPS, ECHOED, FOLDER, GIVEN, KEY, STACKS, UNBUILT

FORGOTTEN = "since-deleted"
SECRETS = [GIVEN["name"], GIVEN["ip"], *GIVEN["servers"], ECHOED[:40], FORGOTTEN, f"{GIVEN['pin']} "]
READER = """
from django.contrib.auth.models import User
from orchweb.accounts.models import Membership, Project, Token
user = User.objects.create_user("reader")
reader = Membership.objects.create(user=user, project=Project.objects.get(), role="reader")
print(Token.objects.issue(reader, "test")[1])
"""


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, embedded=True, ORCHWEB_SECRET_KEY=KEY)
    (site.data / "local-cloud").mkdir(parents=True)
    for dump, file in DUMPS.items():
        with closing(sqlite3.connect(site.data / file)) as database:
            database.executescript((FOLDER / dump).read_text())
            database.execute("PRAGMA secure_delete = OFF")
            database.executescript(f"CREATE TABLE freed AS SELECT '{FORGOTTEN * 90_000}'; DROP TABLE freed")
    assert in_files(site) == SECRETS
    return site


def in_files(site):
    stored = b"".join(file.read_bytes() for file in site.data.rglob("*") if file.is_file())
    return [secret for secret in SECRETS if secret.encode() in stored]


def path_of(site, name):
    return f"/stacks/{name}/{site.api('GET', f'/stacks/{name}').json()['stack']['id']}"


def settled(site):
    eventually(lambda: "PROGRESS" not in site.api("GET", "/stacks").text)
    return {
        stack["stack_name"]: stack["stack_status"] for stack in site.api("GET", "/stacks").json()["stacks"]
    }


def test_no_file_and_no_reader_has_them_once_the_server_has_started(site):
    with site.serving():
        assert in_files(site) == []
        shell = ("-m", "django", "shell", "--settings", "orchweb.settings", "-v", "0", "-c", READER)
        headers = {"X-Auth-Token": site.execute(sys.executable, *shell).stdout.strip()}
        named, refused = path_of(site, "named"), path_of(site, "refused")
        urls = [f"{named}/{part}" for part in ("template", "export", "snapshots", "events?nested_depth=3")]
        urls += [f"{refused}/{part}" for part in ("events", "resources", "diagnosis", "operations")]
        urls.append(f"{path_of(site, 'emptied')}/events?nested_depth=3")
        for url in (*urls, refused, "/software_configs", "/software_deployments"):
            answer = browser().get(site.remote()["OS_ENDPOINT"] + url, headers=headers)
            assert answer.ok
            assert [secret for secret in (*SECRETS, UNBUILT) if secret in answer.text] == [], url
        assert (
            "pin ****** in user_data. Value: [payload left out] (status 400)" in site.api("GET", refused).text
        )


@pytest.mark.parametrize("rotated", [False, True])
def test_its_stacks_go_on_as_they_were(site, rotated):
    if rotated:
        site.environ["ORCHWEB_SECRET_KEY"] = KEY.upper()
        assert site.run("rotate-key", ORCHWEB_OLD_SECRET_KEYS=KEY).returncode == 0

    def state():
        resources = site.api("GET", f"{named}/resources?nested_depth=3").json()["resources"]
        outputs = site.api("GET", named).json()["stack"]["outputs"]
        return {resource["resource_name"]: resource["resource_status"] for resource in resources}, outputs

    with site.serving():
        named = path_of(site, "named")
        before = state()
        assert list(before[1][0]["output_value"]) == ["o-heron-quartz"]
        [config] = site.api("GET", "/software_deployments/metadata/heron-quartz").json()["metadata"]
        assert config["group"] == "heron-quartz"
        plan = site.api("PUT", f"{named}/preview?show_nested=true", json=STACKS["named"]).json()
        assert [plan["resource_changes"][kind] for kind in ("added", "replaced", "deleted")] == [[], [], []]
        site.api("PUT", named, json=STACKS["named"]).raise_for_status()
        site.api("POST", "/stacks", json={"stack_name": "again", **STACKS["named"]}).raise_for_status()
        assert settled(site)["named"] == "UPDATE_COMPLETE"
        assert (state()[0].keys(), state()[1]) == (before[0].keys(), before[1])
        clashes = {diagnostic["resource"] for diagnostic in site.report("explain", "again")["diagnostics"]}
        assert clashes == {"key", "port"}
        for name in settled(site):
            site.api("DELETE", path_of(site, name)).raise_for_status()
        assert settled(site) == {}
        assert in_files(site) == []
    with closing(sqlite3.connect(site.data / DUMPS["ledger.sql"])) as ledger:
        assert ledger.execute("SELECT id FROM objects UNION SELECT address FROM addresses").fetchall() == []


def test_the_wrong_key_is_named_and_encrypts_nothing(site):
    refused = site.run("serve", "--port", 0, ORCHWEB_SECRET_KEY=KEY.upper())
    assert "written with another secret key" in refused.stderr
    with site.serving():
        assert site.api("GET", "/software_deployments/metadata/heron-quartz").json()["metadata"]
