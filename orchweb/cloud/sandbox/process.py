"""Starting the launcher, collecting what the script prints, and ending it at its limits."""

import json
import os
import select
import selectors
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct, field

from orchweb.cloud.sandbox.launcher.plan import LaunchPlan, stage_command
from orchweb.cloud.sandbox.limits import ScriptLimits
from orchweb.cloud.sandbox.script import STARTED

KILLED = 128 + signal.SIGKILL
_POLL_SECONDS = 0.1
_CLEAN_UP_SECONDS = 10
_EXCESSES = {
    "seconds": "running too long",
    "output_bytes": "printing too much",
    "memory_bytes": "using too much memory",
    "processes": "starting too many processes",
    "file_bytes": "writing too large a file",
    "disk_bytes": "having too much on its server's disk",
}


class StartError(Exception):
    """The script never began. The text is what the sandbox said."""


class CancelledError(Exception):
    """The script was killed because the caller asked."""


class Result(Struct, frozen=True):
    status: int
    stdout: bytes
    stderr: bytes
    stopped: str | None = None
    outputs: Mapping[str, bytes] = field(default_factory=dict)


def execute(plan: LaunchPlan, loader: bytes, limits: ScriptLimits, cancelled: Callable[[], bool]) -> Result:
    """Run `loader` in a shell, as planned. None of its processes is left when this returns."""
    with _launched(plan) as (process, lifeline), _Pipes(process, loader) as pipes:
        passed = _watch(process, pipes, limits, cancelled) or _reported(lifeline)
    stdout, stderr = bytes(pipes.stdout), bytes(pipes.stderr)
    if not passed and not stdout.startswith(STARTED):
        last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise StartError(last_line or f"exit status {process.returncode}")

    status = KILLED if passed else process.returncode
    if status == 128 + signal.SIGXFSZ:
        passed = "file_bytes"
    stopped = passed and f"The script was stopped for {_EXCESSES[passed]} ({limits.describe(passed)})."
    stdout = stdout.removeprefix(STARTED)
    return Result(status, stdout[: limits.output_bytes], stderr[: limits.output_bytes], stopped or None)


@contextmanager
def _launched(plan: LaunchPlan) -> Iterator[tuple[subprocess.Popen[bytes], socket.socket]]:
    """Start the supervisor, which kills the script when the lifeline closes, as it does if we die."""
    theirs, lifeline = socket.socketpair()
    with theirs, lifeline:
        process = subprocess.Popen(
            stage_command("supervisor", json.dumps(plan), str(theirs.fileno())),
            cwd=Path(__file__).parent,
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        with process:
            try:
                yield process, lifeline
            finally:
                lifeline.close()
                try:
                    process.wait(_CLEAN_UP_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()


def _reported(lifeline: socket.socket) -> str | None:
    """The first limit that the supervisor saw passed. Since the supervisor has ended, nothing is to come."""
    with suppress(BlockingIOError):
        return lifeline.recv(1024, socket.MSG_DONTWAIT).decode().partition(" ")[0]
    return None


class _Pipes(selectors.PollSelector):
    """Feeds a process's stdin and gathers its stdout and stderr, never blocking on any of them."""

    def __init__(self, process: subprocess.Popen[bytes], stdin: bytes) -> None:
        super().__init__()
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self.stdout, self.stderr = bytearray(), bytearray()
        self._unsent = memoryview(stdin)
        self.register(process.stdin, selectors.EVENT_WRITE)
        self.register(process.stdout, selectors.EVENT_READ, self.stdout)
        self.register(process.stderr, selectors.EVENT_READ, self.stderr)

    def pump(self, timeout: float) -> bool:
        """Move what is ready to move, and say whether anything was."""
        ready = self.select(timeout)
        for key, _ in ready:
            more = self._send(key.fd) if key.data is None else self._receive(key.fd, key.data)
            if not more:
                self.unregister(key.fileobj)
        return bool(ready)

    def _send(self, fd: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(fd, self._unsent[: select.PIPE_BUF]) :]
        except BrokenPipeError:
            return False
        return bool(self._unsent)

    def _receive(self, fd: int, received: bytearray) -> bool:
        chunk = os.read(fd, 65536)
        received += chunk
        return bool(chunk)


def _watch(
    process: subprocess.Popen[bytes], pipes: _Pipes, limits: ScriptLimits, cancelled: Callable[[], bool]
) -> str | None:
    """Wait until the script ends, or return the name of a limit that it has passed."""
    # The supervisor keeps the time, unless an unconfined script has stopped it.
    deadline = time.monotonic() + limits.seconds + _CLEAN_UP_SECONDS
    next_check = time.monotonic() + _POLL_SECONDS
    while True:
        ended = process.poll() is not None
        # The supervisor holds the pipes open, so once they have all closed it is about to be reaped.
        moved = pipes.pump(_POLL_SECONDS if pipes.get_map() and not ended else 0.001)
        if max(len(pipes.stdout) - len(STARTED), len(pipes.stderr)) > limits.output_bytes:
            return "output_bytes"
        if ended and not moved:
            return None
        if (now := time.monotonic()) >= next_check:
            next_check = now + _POLL_SECONDS
            if cancelled():
                raise CancelledError
            if now >= deadline:
                return "seconds"
