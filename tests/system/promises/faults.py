"""Plays the worker in the test's own thread, and fails one chosen write or cloud call."""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import CloudError, PassingError
from orchweb.resources.cloud_types.base import CloudType
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import Run
from orchweb.stacks.storage.store import LeasedStore
from orchweb.stacks.workers import orphans, sweeper, tasks
from tests.support import eventually

CHANGES = ("create", "update", "delete", "act")
READS = ("resolve", "find", "get", "objects")


@dataclass(frozen=True)
class Fault:
    at: tuple[str, ...]
    """The calls that are counted. `commit` is a write to the database."""
    error: type[Exception]
    effect: str
    """When the call takes effect: `never`, `first` and then fails, or `late`, when the test lands it."""


# A run that meets an OperationalError commits nothing more, just as if its process had been killed.
FAULTS = {
    "write-lost": Fault(("commit",), OperationalError, "never"),
    "write-unconfirmed": Fault(("commit",), OperationalError, "first"),
    "killed-before-call": Fault(CHANGES + READS, OperationalError, "never"),
    "killed-after-call": Fault(CHANGES, OperationalError, "first"),
    "call-lost": Fault(CHANGES + READS, PassingError, "never"),
    "answer-lost": Fault(CHANGES, PassingError, "first"),
    "call-refused": Fault(CHANGES, CloudError, "never"),
    "paused-in-create": Fault(("create",), OperationalError, "late"),
}


class Saboteur:
    def __init__(self, monkeypatch, project_id):
        self.cloud, self.made, self.struck = local_cloud(project_id), Counter(), False
        self._fault, self._countdown, self._late, self._working, self._steps = None, 0, [], False, []
        claim, attempt, tester = LeasedStore.claim, CloudType.attempt, threading.current_thread()

        def claim_here_only(root_id):
            return claim(root_id) if threading.current_thread() is tester else None

        def counted(*arguments):
            self._steps.append(None)
            try:
                return attempt(*arguments)
            finally:
                self._steps.pop()

        def is_workers(_):
            thread = threading.current_thread()
            return thread is tester or thread.name.startswith("database")

        monkeypatch.setattr(LeasedStore, "claim", claim_here_only)
        monkeypatch.setattr(CloudType, "attempt", counted)
        # With one thread, the Nth call is always the same.
        monkeypatch.setattr(settings, "CLOUD_CALLS", 1)
        monkeypatch.setattr("orchweb.resources.cloud_types.base.PAUSES", (0,))
        self._wrap(monkeypatch, BaseDatabaseWrapper, "commit", is_workers)
        for name in CHANGES + READS:
            self._wrap(monkeypatch, LocalCloud, name, lambda cloud: cloud.project_id == project_id)

    def _wrap(self, monkeypatch, owner, name, is_ours):
        real = getattr(owner, name)

        def wrapped(target, *args, **kwargs):
            def call():
                answer = real(target, *args, **kwargs)
                if name == "create":
                    self.made[args[0]] += 1
                return answer

            fault = self._fault
            if not (fault and self._working and name in fault.at and is_ours(target)):
                return call()
            self._countdown -= 1
            if self._countdown != 0:
                return call()
            self.struck = True
            if fault.effect == "first":
                call()
            elif fault.effect == "late":
                self._late.append(call)
            raise fault.error("It was made to fail.")

        monkeypatch.setattr(owner, name, wrapped)

    def arm(self, fault, nth):
        self._fault, self._countdown = fault, nth

    def disarm(self):
        self._fault = None

    def work(self, stack):
        """One worker's turn. If it dies, its lease is taken away once its calls have ended."""
        self._working = True
        tasks.advance(str(stack.pk))
        eventually(lambda: not self._steps)
        self._working = False
        sweeper.revoke(Run.objects.filter(pk=stack.pk))

    def finish(self, stack):
        def ended():
            self.work(stack)
            return Run.objects.filter(pk=stack.pk, operation=None).exists()

        eventually(ended)
        stack.refresh_from_db()
        return stack

    def land_and_sweep(self, stack):
        while self._late:
            with suppress(CloudError):  # It refuses one that clashes, or has lost its parent.
                self._late.pop()()
        for intent in stack.intents.all():
            orphans.sweep(intent.pk)

    def held(self):
        """The kind and id of each object, from the cloud's own table."""
        with self.cloud.ledger.transaction() as records:
            return set(records.db.execute("SELECT kind, id FROM objects WHERE scope = ?", [records.scope]))

    def census(self):
        return Counter(kind for kind, _ in self.held())
