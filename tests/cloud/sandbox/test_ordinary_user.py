"""Root and other users enter a sandbox by different roads. Where the suite is root, this takes the other."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import pytest

import orchweb.cloud
from tests.cloud.conftest import HOST_PROGRAMS, PROGRAMS
from tests.support import PATIENCE

NOBODY = 65534
AS_USER: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

SCENARIO = """
import json
from pathlib import Path
from msgspec.structs import asdict
from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.guest import Guest
from orchweb.cloud.local.hook import Job
from orchweb.cloud.local.policy import ScriptPolicy
from orchweb.cloud.sandbox import ScriptLimits
from orchweb.cloud.protocol import ObjectKind, Route, Service

SERVER = ObjectKind("server", Route(Service("compute"), "servers", "server"))
cloud = LocalCloud(Path("data"), "alpha")
fields = {"name": "web", "flavorRef": "1", "imageRef": "debian"}
server = cloud.create(SERVER, fields, "token")["id"]
guest = Guest(cloud, ScriptPolicy(ScriptLimits(processes=4, disk_bytes=8 << 20)))
outcomes = []
for script in (
    "echo kept > /etc/note; mkdir -p /opt/a/b; chmod 000 /opt/a/b /opt/a /",
    "cat /etc/note; whoami; grep CapEff /proc/self/status",
    "for n in 1 2 3 4 5 6 7 8 9; do sleep 5 & echo $n; done",
    "for n in 0 4; do mkdir /$n; head -c 4M /dev/zero > /$n/f; chmod ${n}00 /$n; done",
):
    guest.run(Job(script, server, script, {}, []), outcomes.append)
cloud.delete(SERVER, server)
print(json.dumps([asdict(outcome) for outcome in outcomes]))
"""


def usable_python(home: Path) -> str:
    """The suite's own interpreter may lie in root's home."""
    for python in (sys.executable, "/usr/local/bin/python3", "/usr/bin/python3"):
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([python, "-c", "import msgspec"], check=True, cwd=home, **AS_USER)
            return python
    pytest.skip("No sandbox can start as nobody, who may run no Python of the suite's version.")


@pytest.mark.slow
def test_an_ordinary_user_gets_the_same_sandbox(sandbox: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        shutil.copytree(Path(orchweb.cloud.__file__).parent, home / "orchweb/cloud")
        shutil.copytree(Path(msgspec.__file__).parent, home / "msgspec")
        (home / PROGRAMS[sandbox]).symlink_to(str(HOST_PROGRAMS[sandbox]))
        if AS_USER:
            os.chown(home, NOBODY, NOBODY)
        command = [usable_python(home), "-c", SCENARIO]
        printed = subprocess.check_output(
            command, cwd=home, env={"PATH": scratch}, timeout=PATIENCE, **AS_USER
        )
        first, second, third, fourth = json.loads(printed)
        if "no sandbox works" in str(first["refusal"]):
            pytest.skip(f"{sandbox} cannot start as an ordinary user: {first['refusal']}")

        assert (first["confinement"], first["signal"]["deploy_status_code"]) == (sandbox, 0)
        assert second["signal"]["deploy_stdout"].split() == ["kept", "root", "CapEff:", "0" * 16]
        assert third["signal"]["deploy_stdout"].split() == ["1", "2", "3"]
        assert "ORCHWEB_SCRIPT_DISK_BYTES" in fourth["stopped"]
        assert list((home / "data/disks").iterdir()) == []
