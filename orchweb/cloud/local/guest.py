"""The local cloud playing the guest: it runs each deployment's script once, and reports as a guest would."""

import threading
from collections.abc import Callable

from orchweb.cloud.local import kinds
from orchweb.cloud.local.cloud import LocalCloud
from orchweb.cloud.local.hook import Job, Outcome, script_for
from orchweb.cloud.local.ledger import JobState
from orchweb.cloud.local.policy import ScriptPolicy
from orchweb.cloud.sandbox import (
    UNCONFINED,
    CancelledError,
    InputError,
    NoSandboxError,
    Runner,
    StartError,
    find_sandbox,
)

_NO_SERVER = "The script was not run, because its server has been deleted."
_SERVER_DELETED = "The server was deleted while the script was running."
_SHUT_DOWN = "The script was interrupted because orchweb shut down. Its outcome is unknown."
_INTERRUPTED = (
    "The script was interrupted before it reported. Its outcome is unknown, and it was not run again."
)
_SWITCHED_OFF = (
    "The script was not run, because scripts are switched off on this server. "
    "Rehearse the stack instead, or have its operator set ORCHWEB_RUN_SCRIPTS=1."
)
_NO_SANDBOX = (
    "The script was not run, because no sandbox works on this host ({problems}). Install bubblewrap, "
    "allow user namespaces for unshare, or set ORCHWEB_ALLOW_UNCONFINED_SCRIPTS=1 "
    "to run scripts with no sandbox."
)

_stop = threading.Event()  # Shared by the runs that began since the last call of `stop_scripts`.


def stop_scripts() -> None:
    """Interrupt every `Guest.run` that is under way in this process, without waiting for it.

    A running script is killed, and its refusal delivered. A script that is still waiting for its turn
    is left for a later call to run.
    """
    global _stop
    under_way, _stop = _stop, threading.Event()
    under_way.set()


class Guest:
    def __init__(self, cloud: LocalCloud, policy: ScriptPolicy) -> None:
        self.cloud, self.policy = cloud, policy

    def owns(self, server_id: str) -> bool:
        return self.cloud.get(kinds.SERVER, server_id) is not None

    def run(self, job: Job, deliver: Callable[[Outcome], None]) -> None:
        """Run a job's script and hand over the outcome, unless another call has done so or is doing so.

        The outcome is never stored. If `deliver` raises or the process dies, the next call delivers
        a refusal in its place.
        """
        stop = _stop
        with self.cloud.job_lock(job.id) as ours:
            if not ours or (state := self._state(job)) == "delivered":
                return
            with self.cloud.server_lock(job.server_id):
                if stop.is_set():
                    return
                outcome = self._abandon(job) if state == "started" else self._attempt(job, stop)
            deliver(outcome)
            self._record(job, "delivered")

    def _abandon(self, job: Job) -> Outcome:
        self.cloud.disk(job.server_id).clear_job()
        return Outcome.refused(_INTERRUPTED)

    def _attempt(self, job: Job, stop: threading.Event) -> Outcome:
        server = self.cloud.get(kinds.SERVER, job.server_id)
        if server is None:
            return Outcome.refused(_NO_SERVER)
        if not self.policy.enabled:
            return Outcome.refused(_SWITCHED_OFF)
        try:
            runner, confinement = self._choose_runner(job)
            script = script_for(job, distrust_inputs=confinement == "bundled")
            self._record(job, "started")
            result = runner.run(
                script,
                self.cloud.disk(job.server_id),
                self.policy.limits,
                hostname=server["name"],
                hidden=[self.cloud.directory, *self.policy.hidden],
                cancelled=lambda: stop.is_set() or not self.owns(job.server_id),
            )
        except NoSandboxError as problems:
            return Outcome.refused(_NO_SANDBOX.format(problems=problems))
        except InputError as error:
            return Outcome.refused(f"The script was not run. {error}")
        except StartError as error:
            return Outcome.refused(f"The script was not run, because its shell did not start: {error}")
        except CancelledError:
            return Outcome.refused(_SHUT_DOWN if stop.is_set() else _SERVER_DELETED)
        except OSError as error:
            return Outcome.refused(f"The script's outcome is unknown, because the host failed: {error}")
        return Outcome.of(result, confinement)

    def _choose_runner(self, job: Job) -> tuple[Runner, str]:
        try:
            sandbox = find_sandbox()
        except NoSandboxError:
            if self.policy.allow_unconfined:
                return UNCONFINED, "unconfined"
            if job.script in self.policy.trusted:
                return UNCONFINED, "bundled"
            raise
        return sandbox, sandbox.tool

    def _state(self, job: Job) -> JobState | None:
        with self.cloud.ledger.transaction() as records:
            return records.job_state(job.id)

    def _record(self, job: Job, state: JobState) -> None:
        with self.cloud.ledger.transaction(write=True) as records:
            records.set_job_state(job.id, state)
