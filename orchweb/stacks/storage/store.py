"""The engine's storage: a lease on one root stack, and commits that check it."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self
from uuid import UUID, uuid4

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from orchweb.database import OUTAGES
from orchweb.engine.apply import store
from orchweb.engine.apply.store import Changes, CommitResult, LeaseLostError
from orchweb.engine.state import Action, Status
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.problems import Severity
from orchweb.resources.resource import SAVED
from orchweb.stacks.models import Cause, Operation, Resource, Run, Signal, Snapshot, Stack, Worker
from orchweb.stacks.models.stacks import OBSERVING
from orchweb.stacks.storage import transitions
from orchweb.stacks.storage.intents import Intents
from orchweb.stacks.storage.software_records import BufferedRecords
from orchweb.stacks.storage.writer import Writer
from orchweb.stacks.workers.queue import advance_soon, play_guest_soon

_NOT_ROLLED_BACK = Diagnostic(
    Severity.WARNING,
    codes.NOT_ROLLED_BACK.name,
    "The update was not rolled back. It was built in full, and had already deleted some of what it replaced.",
    "Mend what stops the delete and retry, or give up on that resource.",
)
_BULKY = ("known_secrets", *(f"operation__{name}" for name in ("adopted", "spared", "changing", "policies")))


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


class LeasedStore:
    """Serves one operation for as long as the lease holds."""

    def __init__(self, run: Run, operation: Operation) -> None:
        self.run, self.operation = run, operation
        self.root_id: UUID = run.pk
        self.software = BufferedRecords(run.stack.project_id, run.pk)
        self.intents = Intents(run.stack)
        self._writer = Writer(operation)
        self._last_signal, self._cancelled = 0, False
        """What the run has been told so far."""

    @classmethod
    @transaction.atomic
    def claim(cls, root_id: UUID) -> Self | None:
        """Take the lease, if there is work and no one else has it."""
        wanted = Run.objects.unleased().filter(pk=root_id, operation__isnull=False)
        lease = {"lease": uuid4(), "lease_expires_at": _lease_end(), "worker": Worker.own_name()}
        if not wanted.update(**lease, wake_at=timezone.now()):
            return None
        run = Run.objects.select_related("stack", "operation__revision").get(pk=root_id)
        operation = run.operation
        assert operation
        operation.stack = run.stack
        if operation.started_at is None:
            transitions.store_policies(operation.policies)
            operation.started_at = timezone.now()
            operation.save(update_fields=["started_at"])
            # What the last operation left behind no longer describes the stack.
            if not operation.is_quiet and operation.action != Action.CREATE:
                marked = Resource.objects.filter(root_id=root_id).exclude(role="", waiting_for="")
                if operation.action in OBSERVING:
                    marked = marked.filter(action__in=OBSERVING)
                marked.update(role="", paused_at="", waiting_for="")
                if run.stack.cleaning_up:
                    Stack.objects.filter(pk=root_id).update(cleaning_up=False)
        return cls(run, operation)

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease for the length of the block, however long the engine goes between commits."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(settings.LEASE_SECONDS / 4):
                with suppress(*OUTAGES), closing(connection):
                    Run.objects.filter(pk=self.root_id, lease=self.run.lease).update(
                        lease_expires_at=_lease_end()
                    )

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _held(self, *, lock: bool) -> Run:
        if lock:
            transitions.lock_run(self.root_id)
        runs = Run.objects.select_related("operation").filter(pk=self.root_id, lease=self.run.lease)
        for run in runs.defer(*_BULKY):
            return run
        raise LeaseLostError

    def commit(self, changes: Changes) -> CommitResult:
        if changes or self.software:
            with transaction.atomic():
                run = self._held(lock=True)
                self._write(run, changes)
        else:
            run = self._held(lock=False)
        inbox = Signal.objects.filter(root_id=self.root_id).values_list(
            "pk", "resource_id", "payload", "nudge"
        )
        signals = [store.InboxSignal(*row) for row in inbox]
        self._last_signal = max([self._last_signal, *(signal.id for signal in signals)])
        result = replace(self._notice(run), signals=signals)
        self._cancelled = result.cancelled
        return result

    def _notice(self, run: Run) -> CommitResult:
        if run.operation is None or run.operation.pk != self.operation.pk:
            return CommitResult(superseded=True)
        return CommitResult(cancelled=run.operation.cancelled)

    @transaction.atomic
    def release(self, wake_at: datetime | None) -> None:
        """Give the lease up, and see that a worker comes back for whatever has arrived meanwhile."""
        run = self._held(lock=True)
        inbox = list(Signal.objects.filter(root_id=self.root_id).values_list("pk", flat=True))
        unseen = max(inbox, default=0) > self._last_signal
        unseen |= self._notice(run) != CommitResult(cancelled=self._cancelled)
        if run.operation is None and inbox and run.stack.deleted_at is None:
            transitions.begin(run, Action.SIGNAL, None)
        elif wake_at and not unseen:
            run.wake_at = wake_at
        elif run.operation:
            advance_soon(self.root_id)
        run.lease = run.lease_expires_at = None
        run.save()

    @transaction.atomic
    def give_up(self, message: str) -> None:
        """End an operation that the engine cannot go on with, since trying again would end the same way."""
        run = self._held(lock=True)
        if run.operation_id != self.operation.pk:
            return
        Cause.of(self.operation, Diagnostic(Severity.ERROR, codes.INTERNAL_ERROR.name, message)).save()
        if self.operation.is_quiet:
            Signal.objects.filter(root_id=self.root_id).delete()
        else:
            transitions.announce(run.stack, Action(self.operation.action), Status.FAILED, message)
        transitions.end(run, Status.FAILED, message)
        run.version += 1
        run.save()

    def _write(self, run: Run, changes: Changes) -> None:
        current = run.operation if run.operation_id == self.operation.pk else None
        # The root's status belongs to whoever began the latest operation, until that operation ends.
        speaks_for_root = bool(changes.outcome and current and not current.cancelled and not current.is_quiet)
        self._writer.write(changes, speaks_for_root=speaks_for_root)
        self.intents.record(changes.resources.values())
        if changes.handled_signals:
            Signal.objects.filter(pk__in=changes.handled_signals).delete()
        for server_id in self.software.flush():
            play_guest_soon(server_id)
        if changes.failed_at:
            Operation.objects.filter(pk=self.operation.pk).update(failed_at=changes.failed_at)
        if changes.built and current and not current.cancelled:
            Operation.objects.filter(pk=current.pk).update(built=True)
        if changes.irreversible and current and not current.irreversible:
            current.irreversible = True
            current.save(update_fields=["irreversible"])
        if self.operation.action == Action.SNAPSHOT:
            self._note_copies(changes)
        if changes.secrets:
            run.learn(changes.secrets, self.operation.revision_id)
        if changes.outcome and current:
            self._conclude(run, current, changes)
        run.version += bool(changes)
        run.lease_expires_at = _lease_end()
        run.save()

    def _note_copies(self, changes: Changes) -> None:
        """At once, so that deleting even a snapshot that failed or was overtaken deletes them."""
        ours = (one for one in changes.resources.values() if one.operation_id == self.operation.pk)
        if copies := {one.address.path: one.data[SAVED] for one in ours if SAVED in one.data}:
            for snapshot in Snapshot.objects.filter(operation=self.operation).only("saved"):
                snapshot.saved |= copies
                snapshot.save(update_fields=["saved"])

    def _conclude(self, run: Run, operation: Operation, changes: Changes) -> None:
        """End the operation. A rollback begins in the same commit, so no one sees the stack as failed."""
        outcome = (
            Status.COMPLETE
            if changes.outcome is Status.COMPLETE and not operation.cancelled
            else Status.FAILED
        )
        root = None if operation.cancelled else changes.stacks.get(self.root_id)
        transitions.end(run, outcome, "" if operation.is_quiet else (root or run.stack).reason)
        if outcome is Status.FAILED and operation.built and not operation.irreversible:
            Operation.objects.filter(pk=operation.pk).update(built=False)  # All can still be taken back.
        if outcome is not Status.FAILED or not operation.rollback or operation.cancelled:
            return
        if operation.irreversible:
            Cause.of(operation, _NOT_ROLLED_BACK).save()
        else:  # Nobody confirms this rollback, so it is held to the plan of what it undoes.
            transitions.roll_back(run, operation, operation.user, self.operation.spared)
