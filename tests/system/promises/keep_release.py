"""Keeps a small data directory of this release, with runs in progress, for every later release to open.

Run `python -m tests.system.promises.keep_release` at each release, and commit the new folder.
`TEST_ORCHWEB` names another release's program. Never remake the folder of a release.
"""

import json
import re
import socket
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.cloud import kinds
from tests.support import eventually
from tests.system.promises.kept_stacks import AT_REST, RUNNING
from tests.system.safety.site import ProgramSite

RELEASES = Path(__file__).parent / "releases"
DUMPS = {"database.sql": "orchweb.sqlite3", "ledger.sql": "local-cloud/ledger.sqlite3"}

WAITS = """
SELECT 1 FROM stacks_resource JOIN stacks_stack ON stacks_stack.id = stack_id
WHERE stacks_stack.name = ? AND stacks_resource.name = 'wait' AND stacks_resource.status = 'IN_PROGRESS'
"""


def query(site, file, statement, *values):
    with closing(sqlite3.connect(site.data / file)) as database:
        return database.execute(statement, values).fetchall()


def states(site):
    return {
        stack["stack_name"]: stack["stack_status"] for stack in site.api("GET", "/stacks").json()["stacks"]
    }


def path_of(site, name):
    return f"/stacks/{name}/{site.api('GET', f'/stacks/{name}').json()['stack']['id']}"


def finish(site, name, method, rest="", **options):
    """Start an operation on a stack, and give the state in which it ends."""
    answer = site.api(method, "/stacks" if rest is None else path_of(site, name) + rest, **options)
    assert answer.ok, answer.text
    eventually(lambda: "PROGRESS" not in states(site).get(name, ""))
    return states(site).get(name)


def shown(site, name):
    """What the API says of a stack."""
    path = path_of(site, name)

    def read(rest, key):
        return site.api("GET", path + rest).json()[key]

    return {
        "state": states(site)[name],
        "resources": sorted(
            [listed["resource_name"], listed["resource_status"], listed["physical_resource_id"] or ""]
            for listed in read("/resources?nested_depth=3", "resources")
        ),
        "outputs": read("/diagnosis", "outputs"),
        "causes": [
            diagnostic["resource"]
            for diagnostic in read("/diagnosis", "diagnostics")
            if diagnostic["severity"] == "error"
        ],
        "events": len(read("/events?nested_depth=3", "events")),
        "operations": len(read("/operations", "operations")),
    }


def links(cloud):
    """The objects of the stack `replaced`, each with what it is joined to."""

    def named(kind, name):
        return cloud.objects(kind, name=f"replaced-{name}")

    return {
        "servers": [server["id"] for server in named(kinds.SERVER, "box")],
        "ports": {port["id"]: [port["device_id"], port["fixed_ips"]] for port in named(kinds.PORT, "port")},
        "floating IPs": {
            floating_ip["id"]: floating_ip["port_id"] for floating_ip in cloud.objects(kinds.FLOATING_IP)
        },
        "volumes": {
            volume["id"]: [link["server_id"] for link in volume["attachments"]]
            for volume in named(kinds.VOLUME, "disk")
        },
    }


def _make_stacks_at_rest(site, cloud):
    for name, (first, *_) in AT_REST.items():
        finish(site, name, "POST", None, json={"stack_name": name, **first})
    facts = {"good": {"links": links(cloud), "outputs": shown(site, "replaced")["outputs"]}}
    for name, (_, *updates) in AT_REST.items():
        for update in updates:
            finish(site, name, "PUT", json=update)
    finish(site, "saved", "POST", "/snapshots", json={})
    [disk] = cloud.objects(kinds.VOLUME, name="undeleted-disk")
    cloud.create(kinds.VOLUME_SNAPSHOT, {"volume_id": disk["id"]}, "")
    finish(site, "undeleted", "DELETE")
    return facts | {"links": links(cloud), "stacks": {name: shown(site, name) for name in AT_REST}}


def _start_runs(site):
    def start(name):
        site.api("POST", "/stacks", json={"stack_name": name, **RUNNING[name]}).raise_for_status()
        eventually(lambda: query(site, DUMPS["database.sql"], WAITS, name))

    def attribute(resource, name):
        answer = site.api("GET", f"{path_of(site, 'waiting')}/resources/{resource}")
        return answer.json()["resource"]["attributes"][name]

    start("waiting")
    facts = {
        "signal": attribute("handle", "endpoint").removeprefix(site.url),
        "word": attribute("node", "word"),
    }
    start("killed")
    return facts


def _dump(site, file):
    with closing(sqlite3.connect(site.data / file)) as database:
        if file == DUMPS["database.sql"]:
            leased = database.execute("SELECT count(*) FROM stacks_run WHERE lease NOT NULL").fetchone()
            assert leased > (0,), "The server was killed too late. Try again."
            # No time limit may run out, however late the release that opens it.
            database.execute("UPDATE stacks_operation SET deadline = '2200-01-01 00:00:00'")
            database.execute(
                "UPDATE stacks_resource SET started_at = '2200-01-01 00:00:00' "
                "WHERE kind LIKE '%WaitCondition'"
            )
        [version] = database.execute("PRAGMA user_version").fetchone()
        text = "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};", ""])
    for folder in (site.folder, site.program.parents[2]):
        assert str(folder) not in text, f"{file} names {folder}."
    return re.sub(rf"(?<![\w-]){re.escape(socket.gethostname())}(?=[:'])", "host", text)


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = ProgramSite(Path(folder), embedded=True)
        target = RELEASES / site.run("--version").stdout.split()[-1]
        with site.serving() as process, site.local_cloud() as cloud:
            facts = _make_stacks_at_rest(site, cloud) | _start_runs(site)
            process.kill()
        facts["key"] = (site.data / "secret.key").read_text()
        files = {dump: _dump(site, file) for dump, file in DUMPS.items()}
    target.mkdir(parents=True)
    for name, text in (files | {"facts.json": json.dumps(facts, indent=2) + "\n"}).items():
        (target / name).write_text(text)


if __name__ == "__main__":
    main()
