"""Really runs a rehearsal's scripts, in the sandbox. This module needs POSIX, and is loaded only for that."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from orchweb import config, examples
from orchweb.cloud.local import kinds
from orchweb.cloud.local.guest import Guest, stop_scripts
from orchweb.cloud.local.hook import Job, Outcome
from orchweb.cloud.local.memory import MemoryCloud
from orchweb.cloud.local.policy import ScriptPolicy
from orchweb.cloud.sandbox import ScriptLimits
from orchweb.engine.apply.memory import MemoryStore
from orchweb.hot.values import reveal
from orchweb.resources.software import Config, Deployment

MAX_SERVERS = 8
"""How many servers run a script at one time."""


class ScriptPlayer:
    """Plays the guests of a stack in memory, whenever its operation has nothing else to do."""

    def __init__(self, cloud: MemoryCloud, store: MemoryStore) -> None:
        policy = ScriptPolicy(
            config.limits(ScriptLimits, below=ScriptLimits.CEILING),
            allow_unconfined=bool(config.flag("ORCHWEB_ALLOW_UNCONFINED_SCRIPTS")),
            trusted=examples.scripts(),
            hidden=(config.data_dir(), Path.home()),
            enabled=config.flag("ORCHWEB_RUN_SCRIPTS") is not False,
        )
        self._cloud, self._store, self._guest = cloud, store, Guest(cloud, policy)
        self._pending: list[tuple[Deployment, Config]] = []
        self._is_stopped = False

    def take(self, deployment: Deployment) -> bool:
        """See `Context.play`. A server that the stack does not build is assumed, so that it has a disk."""
        sent = self._store.software.config(deployment.config_id)
        if sent is None or reveal(sent.group) != "script":
            return False
        self._cloud.make_room_for_disks()
        self._cloud.assume(kinds.SERVER, deployment.server_id)
        self._pending.append((deployment, sent))
        return True

    def play(self) -> bool:
        """Run all that is pending, on each server in the order of the names. Return whether any was."""
        pending, self._pending = self._pending, []
        by_server = defaultdict(list)
        for deployment, sent in sorted(pending, key=lambda pair: str(reveal(pair[1].name))):
            if self._store.software.config(sent.id):  # A rollback may have withdrawn it.
                by_server[deployment.server_id].append((deployment, sent))
        pool = ThreadPoolExecutor(MAX_SERVERS)
        try:
            answers = [answer for found in pool.map(self._run, by_server.values()) for answer in found]
        except BaseException:  # Such as Ctrl-C. No script may outlive its disk.
            self._is_stopped = True
            stop_scripts()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        for deployment, outcome in answers:
            self._deliver(deployment, outcome)
        return bool(pending)

    def _run(self, queue: list[tuple[Deployment, Config]]) -> list[tuple[Deployment, Outcome]]:
        outcomes: list[Outcome] = []
        for deployment, sent in queue:
            parts = reveal([sent.config, sent.inputs, sent.outputs])
            if not self._is_stopped:
                self._guest.run(Job.of_config(sent.id, deployment.server_id, *parts), outcomes.append)
        return [(deployment, outcome) for (deployment, _), outcome in zip(queue, outcomes, strict=False)]

    def _deliver(self, deployment: Deployment, outcome: Outcome) -> None:
        if deployment.status != "IN_PROGRESS" or not self._store.running:
            return
        if outcome.refusal:
            deployment.status, deployment.status_reason = "FAILED", outcome.refusal
            self._store.signal(deployment.resource_id, nudge=True)
        else:
            self._store.signal(deployment.resource_id, outcome.answer_to(deployment.config_id))
