"""The commands of docs/production.md lose nothing when a step fails, though the shell goes on."""

import re
import subprocess

import pytest

from tests import CHECKOUT

MANUAL = (CHECKOUT / "docs/production.md").read_text()
STAND_INS = """
runuser() { shift 3; "$@"; }
systemctl() { echo "$1"; }
dropdb() { echo dropdb; }
createdb() { echo createdb; }
pg_restore() { grep -q whole; }
"""


@pytest.fixture
def host(tmp_path):
    for name, text in {"env": "new key", "orchweb.env": "old key", "orchweb.dump": "whole, old"}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def follow(heading, host, pg_dump="false"):
    block = re.search(rf"## {heading}\n.*?```sh\n(.*?)```", MANUAL, re.DOTALL)[1]
    script = f"{STAND_INS}pg_dump() {{ {pg_dump}; }}\n" + re.sub("/var/backups|/etc/orchweb", ".", block)
    done = subprocess.run(["bash", "-c", script], cwd=host, capture_output=True, text=True)
    return done.returncode == 0, done.stdout.split()


def backup(host):
    return (host / "orchweb.dump").read_text(), (host / "orchweb.env").read_text()


def test_only_a_dump_that_succeeds_replaces_the_last_backup(host):
    assert follow("Back up", host, "printf half; false") == (False, [])
    assert backup(host) == ("whole, old", "old key")
    (host / "orchweb.dump.new").unlink()
    assert follow("Back up", host, "printf whole") == (True, [])
    assert backup(host) == ("whole", "new key")
    assert (host / "orchweb.dump").stat().st_mode & 0o777 == 0o600


def test_a_whole_backup_is_restored_with_its_key(host):
    assert follow("Restore", host) == (True, ["stop", "dropdb", "createdb", "start"])
    assert (host / "env").read_text() == "old key"


@pytest.mark.parametrize("spoiled", ["orchweb.dump", "orchweb.env"])
def test_the_database_is_not_dropped_for_a_backup_that_cannot_be_read(host, spoiled):
    (host / spoiled).write_text("")
    assert follow("Restore", host) == (False, [])
    assert (host / "env").read_text() == "new key"
