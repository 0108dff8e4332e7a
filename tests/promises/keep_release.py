"""Keeps a small database of this release, with runs in progress, for every later release to open.

Run `python -m tests.promises.keep_release` at each release, and commit the new folder. Never remake an old one.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.cli.support import Site
from tests.resources.infrastructure import server, volume
from tests.resources.support import attr, ref
from tests.support import eventually, hot, resource

RELEASES = Path(__file__).parent / "releases"
DUMPS = {"database.sql": "orchweb.sqlite3", "ledger.sql": "local-cloud/ledger.sqlite3"}
PASSWORD = "made-up-heron-waltz"

NODE = hot({"box": server(), "word": resource("RandomString")}, {"word": attr("word", "value")})
STACKS = {
    "failed": {"template": hot({"bad": resource("TestResource", fail=True)})},
    "waiting": {
        "template": hot(
            {
                "node": resource("node.yaml"),
                "handle": resource("WaitConditionHandle"),
                "wait": resource("WaitCondition", "node", handle=ref("handle"), timeout=43200),
                "disk": volume() | {"depends_on": "wait"},
            },
            {"word": attr("node", "word"), "password": {"get_param": "password"}},
            parameters={"password": {"type": "string", "hidden": True}},
        ),
        "files": {"node.yaml": NODE},
        "parameters": {"password": PASSWORD},
    },
    "killed": {
        "template": hot({"wait": resource("Delay", min_wait=0.9), "disk": volume() | {"depends_on": "wait"}})
    },
}


def main(target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), embedded=True)

        def shown(path):
            return site.api("GET", f"/stacks/{path}").json().get("resource", {})

        with site.serving() as process:
            for name, body in STACKS.items():
                site.api("POST", "/stacks", json={"stack_name": name, **body}).raise_for_status()
                if name != "failed":
                    eventually(
                        lambda name=name: (
                            shown(f"{name}/resources/wait").get("resource_status") == "CREATE_IN_PROGRESS"
                        )
                    )
                if name == "waiting":
                    url = shown("waiting/resources/handle")["attributes"]["endpoint"]
                    facts = {
                        "signal": url.removeprefix(site.url),
                        "word": shown("waiting/resources/node")["attributes"]["word"],
                    }
            process.kill()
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
                        "UPDATE stacks_resource SET started_at = '2200-01-01 00:00:00' WHERE kind LIKE '%WaitCondition'"
                    )
                (target / dump).write_text("\n".join(database.iterdump()) + "\n")
        facts["key"] = (site.data / "secret.key").read_text()
        (target / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    main(RELEASES / version("orchweb"))
