"""Shorthand for creating servers and deploying scripts to them."""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.local.guest import Guest
from orchweb.cloud.local.hook import Job, Outcome
from orchweb.cloud.local.policy import ScriptPolicy
from orchweb.cloud.protocol import CloudObject
from tests.cloud import kinds

_KEY_START = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"


def public_key(seed: int = 1) -> str:
    """A whole key, since Nova takes no other."""
    return f"ssh-ed25519 {b64encode(_KEY_START + bytes([seed]) * 32).decode()}"


def boot(cloud: LocalCloud, token: str = "token", **fields: Any) -> CloudObject:
    return cloud.create(
        kinds.SERVER, {"name": "web", "flavorRef": "1", "imageRef": "debian", **fields}, token
    )


class Server:
    def __init__(self, cloud: LocalCloud, name: str = "web") -> None:
        self.cloud = cloud
        self.id: str = boot(cloud, name=name)["id"]
        self.disk = cloud.disk(self.id).path

    def job(self, script: str, inputs: dict[str, Any] | None = None, outputs: Sequence[str] = ()) -> Job:
        return Job(str(uuid4()), self.id, script, inputs or {}, outputs)

    def deliveries(self, job: Job, **policy: Any) -> list[Outcome]:
        delivered: list[Outcome] = []
        Guest(self.cloud, ScriptPolicy(**policy)).run(job, delivered.append)
        return delivered

    def run(
        self, script: str, inputs: dict[str, Any] | None = None, outputs: Sequence[str] = (), **policy: Any
    ) -> Outcome:
        (outcome,) = self.deliveries(self.job(script, inputs, outputs), **policy)
        return outcome

    def stdout(self, script: str, inputs: dict[str, Any] | None = None, **policy: Any) -> str:
        """Run a script that should succeed."""
        outcome = self.run(script, inputs, **policy)
        assert outcome.signal.get("deploy_status_code") == 0, (outcome, outcome.signal)
        return str(outcome.signal["deploy_stdout"])


class Sleeper:
    """A command that idles for a minute, and that the host can tell from every other process."""

    def __init__(self) -> None:
        self.duration = f"60.{uuid4().int % 10**12}"

    def __str__(self) -> str:
        return f"sleep {self.duration}"

    def processes(self) -> list[Path]:
        wanted = f"sleep\0{self.duration}\0".encode()
        return [entry for entry in Path("/proc").glob("[0-9]*") if read(entry / "cmdline") == wanted]


def read(path: Path) -> bytes:
    """Read a file of a process that may have ended."""
    with suppress(OSError):
        return path.read_bytes()
    return b""
