"""Keeps a small database of this release, with runs in progress, for every later release to open.

Run `python -m tests.promises.keep_release` at each release, and commit the new folder.
Never remake an old one.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.cli.support import Site
from tests.support import eventually, hot, resource

RELEASES = Path(__file__).parent / "releases"
DUMPS = {"database.sql": "orchweb.sqlite3", "ledger.sql": "local-cloud/ledger.sqlite3"}
PASSWORD = "made-up-heron-waltz"

NODE = hot(
    {"box": resource("OS::Nova::Server", image="debian", flavor="m1.tiny"), "word": resource("RandomString")},
    {"word": {"get_attr": ["word", "value"]}},
)
STACKS = {
    "failed": {"template": hot({"bad": resource("TestResource", fail=True)})},
    "waiting": {
        "template": hot(
            {
                "node": resource("node.yaml"),
                "handle": resource("WaitConditionHandle"),
                "wait": resource("WaitCondition", "node", handle={"get_resource": "handle"}, timeout=43200),
                "disk": resource("OS::Cinder::Volume", size=1) | {"depends_on": "wait"},
            },
            {"word": {"get_attr": ["node", "word"]}, "password": {"get_param": "password"}},
            parameters={"password": {"type": "string", "hidden": True}},
        ),
        "files": {"node.yaml": NODE},
        "parameters": {"password": PASSWORD},
    },
    "killed": {
        "template": hot(
            {
                "wait": resource("Delay", min_wait=0.9),
                "disk": resource("OS::Cinder::Volume", size=1) | {"depends_on": "wait"},
            }
        )
    },
}


WAITS = """
SELECT 1 FROM stacks_resource JOIN stacks_stack ON stacks_stack.id = stack_id
WHERE stacks_stack.name = ? AND stacks_resource.name = 'wait' AND stacks_resource.status = 'IN_PROGRESS'
"""


def query(site, file, statement, *values):
    with closing(sqlite3.connect(site.data / file)) as database:
        return database.execute(statement, values).fetchall()


def main(target):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), embedded=True)

        def start(name):
            site.api("POST", "/stacks", json={"stack_name": name, **STACKS[name]}).raise_for_status()

        def is_waiting(name):
            return query(site, "orchweb.sqlite3", WAITS, name)

        def attribute(resource, name):
            stack_id = site.api("GET", "/stacks/waiting").json()["stack"]["id"]
            shown = site.api("GET", f"/stacks/waiting/{stack_id}/resources/{resource}").json()
            return shown["resource"]["attributes"][name]

        with site.serving() as process:
            start("failed")
            start("waiting")
            eventually(lambda: is_waiting("waiting"))
            signal = attribute("handle", "endpoint").removeprefix(site.url)
            facts = {"signal": signal, "word": attribute("node", "word")}
            start("killed")
            eventually(lambda: is_waiting("killed"))
            process.kill()
        target.mkdir(parents=True)
        for dump, file in DUMPS.items():
            with closing(sqlite3.connect(site.data / file)) as database:
                if dump == "database.sql":
                    leased = database.execute(
                        "SELECT count(*) FROM stacks_run WHERE lease NOT NULL"
                    ).fetchone()
                    assert leased > (0,), "The server was killed too late. Try again."
                    # No time limit may run out, however late the release that opens it.
                    database.execute("UPDATE stacks_operation SET deadline = '2200-01-01 00:00:00'")
                    database.execute(
                        "UPDATE stacks_resource SET started_at = '2200-01-01 00:00:00' "
                        "WHERE kind LIKE '%WaitCondition'"
                    )
                (target / dump).write_text("\n".join(database.iterdump()) + "\n")
        facts["key"] = (site.data / "secret.key").read_text()
        (target / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    main(RELEASES / version("orchweb"))
